"""The ways to pinch or touch an object, from the points that the camera saw of it.

The Dex3 pinches between its thumb and two fingers that lie side by side. Its own axes here are:
closing (from the thumb to the fingers), approach (out of the palm) and across (finger to finger).
"""

from dataclasses import replace

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import UnreachableError
from mpact_core.hand import PINCH_IN_WRIST_M, HandState
from mpact_core.rotations import matrix_from_rotvec
from mpact_core.scene import SeenObject
from mpact_planner.manipulation.contact import (
    OPEN_M,
    UP,
    Contact,
    Options,
    Stance,
    about_vertical,
    combinations,
    lengths,
)

WIDEST_M, FLATTEST_M = 0.105, 0.012
POINTING_M = 0.02  # the aperture for a touch
PRESS_M = 0.012  # a touch aims this far into the object, since the arm is soft

_PINCH_ANGLE_RAD = np.radians(25)  # between the wrist's x and the closing axis
_PINCH_AXES = matrix_from_rotvec(-_PINCH_ANGLE_RAD * UP)  # columns, in the right wrist's frame
_TIPS_IN_WRIST_M = PINCH_IN_WRIST_M + _PINCH_AXES @ [-0.007, 0.022, 0]  # between their very ends
_PALM_DOWN = matrix_from_rotvec(np.array([-np.pi / 2, 0, 0])) @ _PINCH_AXES.T
_MIRROR = np.array([1.0, -1.0, 1.0])
_HALF_SPAN_M = 0.041  # across both fingers
_THUMB_FROM_TIPS_M = 0.02  # of a pointing hand, along the closing axis

_TURNS_RAD = np.radians(np.arange(-90, 91, 15))  # from the easy heading
_EASY_TURN_RAD, _EASY_TILT_RAD = np.radians(50), np.radians(15)
_DEEPEST_M, _OVER_THE_BASE_M = 0.055, 0.003  # of the fingertips, under the top and over the base
_ROOM_M = (0.05, 0.025)  # how much wider than the object the hand opens: freely, and in clutter
_CLEAR_OF_TOP_M, _LIFT_M, _HIGHEST_LIFT_M = 0.035, 0.065, 0.13
_LONG_M = 0.10  # anything longer may be gripped at several places
_TALL_M, _LOWEST_SIDE_GRASP_M = 0.125, 0.06
_PAST_THE_MIDDLE_M = 0.02  # fingertips that close beyond a round thing's middle keep it in
_CELL_M, _SUMMIT_M = 0.006, 0.008


def grasps(seen: SeenObject, stance: Stance, clear_of_m: float = 0.0) -> Options:
    """Pinches from above and, for a tall thing, from the side. The error says why there is none.

    The lift takes the object's bottom over the height `clear_of_m`, such as a container's rim.
    """
    height_m = seen.top_m - seen.base_m
    if height_m < FLATTEST_M:
        raise UnreachableError(
            f"it is too flat: {height_m * 1000:.0f} mm high, and the fingers need "
            f"{FLATTEST_M * 1000:.0f} mm"
        )
    seen = _with_far_side(seen)
    # A long thing may swing down about the pinch.
    lift_m = max(
        min(_LIFT_M + _length_m(seen) / 2, _HIGHEST_LIFT_M), clear_of_m - seen.base_m + 0.025
    )
    found = _from_above(seen, stance, lift_m)
    if height_m > _LOWEST_SIDE_GRASP_M + 0.025:
        found += _from_the_side(seen, stance, lift_m)
    if not len(found.costs):
        axes = about_vertical(_TURNS_RAD)[..., 0]
        raise UnreachableError(
            f"it is too wide: {np.ptp(_ends_m(seen.points_m, axes), axis=0).min() * 100:.0f} cm "
            f"across, and the hand spans {WIDEST_M * 100:.0f} cm"
        )
    return found


def touches(seen: SeenObject, stance: Stance) -> Options:
    """Presses of the thumb on the object's top, as near to its middle as that is high."""
    summit_m = seen.points_m[seen.points_m[:, 2] > seen.top_m - 0.005]
    spot_m = summit_m[lengths((summit_m - np.median(summit_m, axis=0))[:, :2]).argmin()]
    turn_rad, tilt_rad = combinations(_TURNS_RAD, np.radians([0, 20, 40, 60, -15]))
    level = about_vertical(stance.easy_heading_rad(spot_m) + turn_rad)
    tilt = stance.tilted_outward(spot_m, tilt_rad)
    pressed_m = max(seen.top_m - PRESS_M, seen.base_m + _OVER_THE_BASE_M)
    tips_m = np.append(spot_m[:2], pressed_m) + _THUMB_FROM_TIPS_M * (tilt @ level)[..., 0]
    hand = hand_at(tips_m, tilt @ level @ palm_down(stance.side), POINTING_M, stance.side)
    above_m = np.tile((PRESS_M + _CLEAR_OF_TOP_M + 0.01) * UP, (len(tips_m), 1))
    return Options(Contact(hand, above_m, above_m), awkwardness(turn_rad, tilt_rad))


def awkwardness(turn_rad: Floats, tilt_rad: Floats) -> Floats:
    """The cost of turning the hand from the easy heading, and of tilting it."""
    costs: Floats = (turn_rad / _EASY_TURN_RAD) ** 2 + np.abs(tilt_rad) / _EASY_TILT_RAD
    return costs


def palm_down(side: g1.Side) -> Floats:
    """The wrist's rotation for a pinch from above that closes along x."""
    return _PALM_DOWN if side == "right" else _PALM_DOWN * np.outer(_MIRROR, _MIRROR)


def hand_at(
    tips_m: Floats, rotation: Floats, aperture_m: Floats | float, side: g1.Side
) -> HandState:
    """The hand whose fingertips end round `tips_m`."""
    position_m = tips_m - rotation @ _for_side(_TIPS_IN_WRIST_M, side)
    return HandState(
        position_m, rotation, np.broadcast_to(aperture_m, tips_m.shape[:-1])[..., None]
    )


def fingertips_m(hand: HandState, side: g1.Side) -> Floats:
    """The point between the ends of the fingertips."""
    return hand.position_m + hand.rotation @ _for_side(_TIPS_IN_WRIST_M, side)


def approach_axis(rotation: Floats, side: g1.Side) -> Floats:
    """The direction out of the palm of a wrist with this rotation."""
    return rotation @ _for_side(_PINCH_AXES[:, 1], side)


def width_between_m(seen: SeenObject, hand: HandState, side: g1.Side) -> float:
    """How wide the part of an object is that lies between a hand's thumb and its fingers."""
    in_wrist_m = _for_side((_with_far_side(seen).points_m - hand.position_m) @ hand.rotation, side)
    closing_m, _, across_m = ((in_wrist_m - _TIPS_IN_WRIST_M) @ _PINCH_AXES).T
    between_m = closing_m[np.abs(across_m) <= max(_HALF_SPAN_M, np.abs(across_m).min())]
    return min(float(np.ptp(np.quantile(between_m, (0.01, 0.99)))), WIDEST_M)


def _from_above(seen: SeenObject, stance: Stance, lift_m: float) -> Options:
    top_m, middle_m = seen.top_m, _balance_point_m(seen)
    # Only for a flat thing do the fingertips risk grazing the table.
    spare_m = np.clip(0.4 * (top_m - seen.base_m - 0.025), _OVER_THE_BASE_M, 0.012)
    deepest_m = max(seen.base_m + spare_m, top_m - _DEEPEST_M)
    gripped_m = seen.points_m[seen.points_m[:, 2] >= deepest_m]
    slides_m = [0.0, -0.02, 0.02, -0.04, 0.04] if _length_m(seen) > _LONG_M else [0.0]
    turn_rad, slide_m = combinations(_TURNS_RAD, slides_m)
    level = about_vertical(stance.easy_heading_rad(middle_m) + turn_rad)
    centre_m, width_m = _sections(gripped_m, middle_m + slide_m[:, None] * level[..., 1], level)

    section, tilt_rad, rise_m, room_m = combinations(
        np.flatnonzero(width_m <= WIDEST_M),
        np.radians([0, 15, 30, 42, -15]),
        [0, 0.008, 0.02],
        _ROOM_M,
    )
    tilt = stance.tilted_outward(middle_m, tilt_rad)
    axes, opening_m = tilt @ level[section], np.minimum(width_m[section] + room_m, OPEN_M)
    # A tilt brings one fingertip lower than the point between them.
    dip_m = np.abs(axes[:, 2, 0]) * opening_m / 2 + np.abs(axes[:, 2, 1]) * _HALF_SPAN_M
    tips_m = centre_m[section]
    tips_m[:, 2] = np.maximum(deepest_m, seen.base_m + _OVER_THE_BASE_M + dip_m) + rise_m
    depth_m = top_m - tips_m[:, 2]
    hand = hand_at(tips_m, axes @ palm_down(stance.side), opening_m, stance.side)
    before_m = (depth_m + dip_m + _CLEAR_OF_TOP_M)[:, None] * UP
    costs = (
        awkwardness(turn_rad[section], tilt_rad)
        + (width_m[section] - width_m.min()) / 0.007
        + np.abs(slide_m[section]) / 0.012
        + (1 - depth_m / (top_m - deepest_m)) * 8
        + (room_m < _ROOM_M[0]) * 1.5
        + (top_m - seen.base_m > _TALL_M) * 5
    )
    contacts = Contact(hand, before_m, np.tile(lift_m * UP, (len(costs), 1)))
    is_deep = depth_m > 0.4 * (top_m - deepest_m)
    return Options(contacts, costs)[is_deep]


def _from_the_side(seen: SeenObject, stance: Stance, lift_m: float) -> Options:
    height_m, points_m = seen.top_m - seen.base_m, seen.points_m
    middle_m = _ends_m(points_m, np.eye(3)).mean(axis=0)
    # With the thumb's side up, the wrist's axes are level, and the pinch's are turned from them.
    heading_rad = stance.easy_heading_rad(middle_m) + _TURNS_RAD
    level = about_vertical(heading_rad - stance.inward * _PINCH_ANGLE_RAD)
    closing, approach = level[..., 0], stance.inward * level[..., 1]
    (thumb_m, fingers_m), (near_m, far_m) = _ends_m(points_m, closing), _ends_m(points_m, approach)
    width_m = fingers_m - thumb_m
    depth_m = np.minimum((far_m - near_m) / 2 + _PAST_THE_MIDDLE_M, _DEEPEST_M)
    ends_m = closing * (thumb_m + width_m / 2)[:, None] + approach * (near_m + depth_m)[:, None]

    lowest_m = max(_LOWEST_SIDE_GRASP_M, 0.45 * height_m)
    way, tilt_rad, rise_m, room_m = combinations(
        np.flatnonzero(width_m <= WIDEST_M - 0.015), np.radians([0, -15]), [0, 0.02], _ROOM_M
    )
    tips_m = ends_m[way] + (seen.base_m + lowest_m + rise_m)[:, None] * UP
    rotation = stance.tilted_outward(middle_m, tilt_rad) @ about_vertical(heading_rad[way])
    hand = hand_at(tips_m, rotation, np.minimum(width_m[way] + room_m, OPEN_M), stance.side)
    before_m = -(depth_m[way] + 0.025)[:, None] * approach[way]
    costs = (
        awkwardness(_TURNS_RAD[way], tilt_rad)
        + (width_m[way] - width_m.min()) / 0.007
        + rise_m / 0.015
        + (room_m < _ROOM_M[0]) * 1.5
        + (height_m <= _TALL_M) * 6
    )
    return Options(Contact(hand, before_m, np.tile(lift_m * UP, (len(costs), 1))), costs)


def _sections(points_m: Floats, through_m: Floats, axes: Floats) -> tuple[Floats, Floats]:
    """The middle and the width of what would lie between the fingers, for each place and turn."""
    centres_m, widths_m = through_m.copy(), np.full(len(axes), np.inf)
    for index, (place_m, turn) in enumerate(zip(through_m, axes, strict=True)):
        closing_m, across_m, _ = ((points_m - place_m) @ turn).T
        is_at_thumb = np.abs(across_m) < _HALF_SPAN_M / 2
        if is_at_thumb.sum() >= 5:
            middle_m = np.quantile(closing_m[is_at_thumb], (0.01, 0.99)).mean()
            spread_m = np.abs(closing_m[np.abs(across_m) < _HALF_SPAN_M] - middle_m)
            centres_m[index] += middle_m * turn[:, 0]
            widths_m[index] = 2 * np.quantile(spread_m, 0.99)
    return centres_m, widths_m


def _balance_point_m(seen: SeenObject) -> Floats:
    """The middle of a small thing. That of a long one is weighted by how thick each part is."""
    if _length_m(seen) <= _LONG_M:
        return seen.centre_m
    highest_first_m = seen.points_m[np.argsort(-seen.points_m[:, 2])]
    _, first = np.unique(np.floor(highest_first_m[:, :2] / _CELL_M), axis=0, return_index=True)
    tops_m = highest_first_m[first]
    balance_m: Floats = np.average(tops_m, axis=0, weights=(tops_m[:, 2] - seen.base_m).clip(1e-3))
    return balance_m


def _with_far_side(seen: SeenObject) -> SeenObject:
    """A round or tall thing hides its far side, which is taken to mirror the near one."""
    summit_m = seen.points_m[seen.points_m[:, 2] > seen.top_m - _SUMMIT_M]
    axis_m, height_m = _ends_m(summit_m, np.eye(3)).mean(axis=0), seen.top_m - seen.base_m
    if lengths((axis_m - seen.centre_m)[:2]) > 0.16 * height_m:  # its top is off to one side
        return seen
    mirrored_m = axis_m + (seen.points_m - axis_m) * [-1, -1, 1]
    return replace(seen, points_m=np.concatenate([seen.points_m, mirrored_m]))


def _length_m(seen: SeenObject) -> float:
    return float(np.ptp(_ends_m(seen.points_m, about_vertical(_TURNS_RAD)[..., 0]), axis=0).max())


def _ends_m(points_m: Floats, axes: Floats) -> Floats:
    """(2, axes): where points begin and end along each axis, but for stray ones."""
    return np.quantile(points_m @ axes.T, (0.01, 0.99), axis=0)


def _for_side(in_right_wrist: Floats, side: g1.Side) -> Floats:
    return in_right_wrist if side == "right" else in_right_wrist * _MIRROR
