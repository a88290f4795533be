"""The poses that aligned demonstrations share, each tied to the frame in which they agree best.

A hand is at work near one of the task's things, or low over the table. Its path there is kept
closely. On the way between, only what the demonstrations agree on is kept, so detours drop out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from mpact_core import g1
from mpact_core.arrays import Flags, Floats, Ints
from mpact_core.errors import InputError
from mpact_core.scene import depth_inside_m
from mpact_planner.manipulation.contact import lengths
from mpact_planner.manipulation.grasps import fingertips_m
from mpact_planner.taught.task_file import (
    MAX_KEY_POSES,
    MAX_TURN_SLACK_RAD,
    MAX_WAIT_S,
    Anchor,
    HandPose,
    KeyPose,
)
from mpact_training.teaching.alignment import hand_of, path_of
from mpact_training.teaching.roles import CastDemonstration, anchors_among, distance_cost_m

_NEAR_M, _LOW_M = 0.035, 0.06
_FIRM_SQUEEZE_M = 0.04
_AT_WORK_TOLERANCE_M, _CARRYING_TOLERANCE_M = 0.008, 0.025
_AGREED_M = 0.02  # the spread under which a pose on the way is kept
_TURN_COST_M = 0.06  # of a radian of spread
_CHANGE_COST_M = 0.008  # of another anchor than the last, which may twist the hand a little
_SLACK_IN_MEDIANS = 3  # two standard deviations, which a few wild demonstrations do not widen
_SAME_MOMENT, _PASSING_S = 4, 1.0


@dataclass(frozen=True)
class _Fit:
    """One hand at one moment, in one anchor's frame."""

    anchor: Anchor
    fingertips_m: Floats
    rotation: Rotation
    spread_m: float

    @property
    def cost_m(self) -> float:
        return self.spread_m + distance_cost_m(self.anchor, self.fingertips_m)


class _Hand:
    """One of the task's hands in all demonstrations. Arrays are (demonstrations, moments, ...)."""

    def __init__(self, side: g1.Side, complete: Sequence[CastDemonstration], frames: Ints) -> None:
        self._side, self._complete = side, complete
        pairs = list(zip(complete, frames, strict=True))
        hands = [hand_of(one, side)[own] for one, own in pairs]
        self._tips_m = np.array([fingertips_m(hand, side) for hand in hands])
        self._rotations = np.array([hand.rotation for hand in hands])
        self._aperture_m = np.median([hand.aperture_m[:, 0] for hand in hands], axis=0)
        squeezes_m = [
            one.shown.squeeze_m[one.layout.frame.side_for(side)][own] for one, own in pairs
        ]
        self.grips: Flags = _steady(np.median(squeezes_m, axis=0) > _FIRM_SQUEEZE_M)
        works = list(map(_is_at_work, complete, self._tips_m))
        self.works: Flags = _steady(np.mean(works, axis=0) >= 0.5)

    def fits(self, moment: int) -> list[_Fit]:
        """How the demonstrations agree at a moment, in each anchor."""
        fits = []
        for anchor in anchors_among(len(self._complete[0].ends), for_a_hand=True):
            places = [one.layout.place_of(anchor, self._side) for one in self._complete]
            origins_m, turns = map(np.array, zip(*places, strict=True))
            tips_m = np.einsum("nji,nj->ni", turns, self._tips_m[:, moment] - origins_m)
            rotations = Rotation.from_matrix(turns.mT @ self._rotations[:, moment])
            middle_m, mean = np.median(tips_m, axis=0), rotations.mean()
            misses_m = (
                lengths(tips_m - middle_m) + _TURN_COST_M * (mean.inv() * rotations).magnitude()
            )
            fits.append(_Fit(anchor, middle_m, mean, float(misses_m.mean())))
        return fits

    def is_busy(self, moment: int) -> bool:
        """Whether it grips, or is at work at or about a moment."""
        around = self.works[max(moment - _SAME_MOMENT, 0) : moment + _SAME_MOMENT + 1]
        return bool(around.any() or self.grips[moment])

    def pose(self, moment: int, fit: _Fit, earlier: int | None) -> HandPose:
        """Its pose at a moment, to which it comes from an earlier one."""
        x_m, y_m, z_m = fit.fingertips_m.round(4).tolist()
        w, x, y, z = fit.rotation.as_quat(scalar_first=True).round(5).tolist()
        is_stroke = earlier is not None and self.works[(earlier + moment) // 2]
        aperture_m = round(float(self._aperture_m[moment]), 4)
        grips = bool(self.grips[moment])
        return HandPose(
            fit.anchor, (x_m, y_m, z_m), (w, x, y, z), aperture_m, bool(is_stroke), grips
        )


def find_key_poses(
    complete: Sequence[CastDemonstration], sides: Sequence[g1.Side], frames: Ints
) -> dict[int, KeyPose]:
    """By their moments, which are columns of the aligned `frames`."""
    hands = {side: _Hand(side, complete, frames) for side in sides}
    paths_m = [path_of(one, sides)[own] for one, own in zip(complete, frames, strict=True)]
    moments = _key_moments(np.mean(paths_m, axis=0), list(hands.values()))
    poses = _anchored_poses(hands, moments)
    key_poses = {
        moment: KeyPose(at, _wait_s(complete, frames, moment))
        for moment in moments
        if (at := {side: own[moment] for side, own in poses.items() if moment in own})
    }
    if not key_poses:
        raise InputError("the episodes do not agree on when a hand is at the things")
    if len(key_poses) > MAX_KEY_POSES:
        raise InputError(f"the task has over {MAX_KEY_POSES} key poses; teach it in parts")
    return key_poses


def turn_slack_rad(
    complete: Sequence[CastDemonstration],
    frames: Ints,
    key_poses: dict[int, KeyPose],
    side: g1.Side,
) -> float:
    """How far a hand's rotation varies at the key pose where the demonstrations agree best."""
    hands = [hand_of(one, side)[own] for one, own in zip(complete, frames, strict=True)]
    medians_rad = []
    for moment, key_pose in key_poses.items():
        if pose := key_pose.hands.get(side):
            turns = np.array([one.layout.place_of(pose.anchor, side)[1] for one in complete])
            shown = Rotation.from_matrix(turns.mT @ [hand.rotation[moment] for hand in hands])
            medians_rad.append(float(np.median((shown.mean().inv() * shown).magnitude())))
    return round(min(_SLACK_IN_MEDIANS * min(medians_rad, default=0.0), MAX_TURN_SLACK_RAD), 3)


def corners(path_m: Floats, first: int, last: int, tolerance_m: float) -> list[int]:
    """Douglas and Peucker's: the rows between two that lines through them need to keep so near."""
    if last - first < 2:
        return []
    line_m, offsets_m = path_m[last] - path_m[first], path_m[first:last] - path_m[first]
    shares = (offsets_m @ line_m / max(line_m @ line_m, 1e-12)).clip(0, 1)
    misses_m = lengths(offsets_m - shares[:, None] * line_m)
    if misses_m.max() <= tolerance_m:
        return []
    worst = first + int(misses_m.argmax())
    before, after = ((first, worst), (worst, last))
    return [*corners(path_m, *before, tolerance_m), worst, *corners(path_m, *after, tolerance_m)]


def _anchored_poses(
    hands: dict[g1.Side, _Hand], moments: list[int]
) -> dict[g1.Side, dict[int, HandPose]]:
    """Two hands that both grip share an anchor, or they would pull apart what they carry."""
    fits = {
        side: {moment: hand.fits(moment) for moment in moments if hand.is_busy(moment)}
        for side, hand in hands.items()
    }
    shared = [m for m in moments if sum(hand.grips[m] for hand in hands.values()) > 1]
    earlier = dict(zip(moments[1:], moments, strict=False))
    agreed: dict[int, int] = {}
    poses: dict[g1.Side, dict[int, HandPose]] = {}
    for side, own in fits.items():
        costs_m = {moment: [fit.cost_m for fit in row] for moment, row in own.items()}
        for moment in shared:
            costs_m[moment] = [
                (left.cost_m + right.cost_m) / 2
                if left.anchor.heading != "reach" and agreed.get(moment, index) == index
                else np.inf
                for index, (left, right) in enumerate(
                    zip(fits["left"][moment], fits["right"][moment], strict=True)
                )
            ]
        chosen = _cheapest_run(np.array(list(costs_m.values()))) if own else []
        agreed = dict(zip(own, chosen, strict=True))
        poses[side] = {
            moment: hands[side].pose(
                moment, own[moment][index], earlier[moment] if earlier.get(moment) in own else None
            )
            for moment, index in agreed.items()
        }
    return poses


def _key_moments(mean_path_m: Floats, hands: list[_Hand]) -> list[int]:
    last = len(mean_path_m) - 1
    edges = {
        min(int(edge), last)
        for hand in hands
        for edge in np.flatnonzero(np.diff(hand.works, prepend=False, append=False))
    }
    if any(hand.grips[last] for hand in hands):
        edges.add(last)
    ends: list[int] = []
    for edge in sorted(edges):
        if not ends or edge - ends[-1] > _SAME_MOMENT:
            ends.append(edge)
    moments = list(ends)
    for first, final in pairwise(ends):
        middle = (first + final) // 2
        if any(hand.works[middle] for hand in hands):
            moments += corners(mean_path_m, first, final, _AT_WORK_TOLERANCE_M)
        elif carrying := [hand for hand in hands if hand.grips[first] or hand.grips[middle]]:
            moments += [
                moment
                for moment in corners(mean_path_m, first, final, _CARRYING_TOLERANCE_M)
                if all(min(fit.spread_m for fit in h.fits(moment)) < _AGREED_M for h in carrying)
            ]
    # A grip that is let go in the air, as over a bin, is a part of the task wherever it happens.
    for hand in hands:
        for moment in np.flatnonzero(hand.grips[:-1] & ~hand.grips[1:] & ~hand.works[1:]).tolist():
            hand.works[moment - _SAME_MOMENT : moment + 4 * _SAME_MOMENT] = True
            moments += [max(moment - 2 * _SAME_MOMENT, 0), min(moment + 4 * _SAME_MOMENT, last)]
    return sorted(set(map(int, moments)))


def _is_at_work(one: CastDemonstration, tips_m: Floats) -> Flags:
    in_odom_m = one.layout.frame.to_odom(tips_m)
    things = [*one.layout.things, *filter(None, one.ends)]
    tree = KDTree(np.concatenate([thing.seen.points_m[::3] for thing in things]))
    works: Flags = tree.query(in_odom_m, distance_upper_bound=_NEAR_M)[0] < _NEAR_M
    for table in one.shown.tables:
        is_low = np.abs(in_odom_m[:, 2] - table.height_m) < _LOW_M
        works |= is_low & (depth_inside_m(table.outline_m, in_odom_m) > 0)
    return works


def _steady(flags: Flags) -> Flags:
    steady: Flags = median_filter(flags, 2 * _SAME_MOMENT + 1, mode="nearest")
    return steady


def _cheapest_run(costs_m: Floats) -> list[int]:
    """Viterbi's: a column for each row, where each change of column costs too."""
    changes_m = _CHANGE_COST_M * (1 - np.eye(costs_m.shape[1]))
    totals_m, origins = costs_m[0], []
    for row_m in costs_m[1:]:
        origins.append((totals_m + changes_m).argmin(axis=1))
        totals_m = (totals_m + changes_m).min(axis=1) + row_m
    columns = [int(totals_m.argmin())]
    for origin in reversed(origins):
        columns.append(int(origin[columns[-1]]))
    return columns[::-1]


def _wait_s(complete: Sequence[CastDemonstration], frames: Ints, moment: int) -> float:
    """A pause that three quarters of the demonstrations make is a part of the task."""
    around = frames[:, max(moment - _SAME_MOMENT, 0) : moment + _SAME_MOMENT + 1]
    spent_s = np.ptp(around, axis=1) / [one.shown.fps for one in complete]
    return round(float(np.clip(np.quantile(spent_s, 0.25) - _PASSING_S, 0, MAX_WAIT_S)), 1)
