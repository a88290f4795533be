"""Which things a task is about, and where they end."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, permutations

import msgspec
import numpy as np
from scipy.spatial import KDTree

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_core.scene import depth_inside_m
from mpact_perception.recognition import Likeness, Thing
from mpact_planner.manipulation.contact import lengths
from mpact_planner.manipulation.grasps import fingertips_m
from mpact_planner.taught.layout import Layout, cast, symmetry_rad
from mpact_planner.taught.task_file import MAX_ROLES, Anchor, Ending, Role
from mpact_training.teaching.reading import Demonstration

MOST = 0.7  # the share of the demonstrations in which something has to be so
_MODELS_TRIED = 5
_SAME_PLACE_M, _AT_HAND_M, _NEXT_TO_M = 0.015, 0.045, 0.04
_LEAST_TOLERANCE_M, _LEAST_HEIGHT_TOLERANCE_M = 0.015, 0.01
_STRAY_MEDIANS = 3.0  # an end that misses by more than so many median misses is a stray
# What speaks against an anchor, in metres of spread: each metre from it, and having no thing.
_FAR_COST, _NO_THING_COST_M = 0.08, 0.02


@dataclass(frozen=True, eq=False)
class CastDemonstration:
    """A demonstration in which every role was found."""

    shown: Demonstration
    layout: Layout
    ends: Sequence[Thing | None]  # each role's thing in the last frame, if it moved and shows


def find_roles(demonstrations: list[Demonstration]) -> tuple[list[Role], list[CastDemonstration]]:
    """The things that most demonstrations move, come to or bring another to; and who shows all."""
    casts = max(
        (_cast_like(model, demonstrations) for model in demonstrations[:_MODELS_TRIED]),
        key=lambda casts: sum(thing is not None for things in casts for thing in things),
    )
    concerned = np.mean(list(map(_concerned, demonstrations, casts)), axis=0)
    wanted = np.flatnonzero(concerned >= MOST)
    if not 1 <= len(wanted) <= MAX_ROLES:
        raise InputError(
            f"{len(wanted)} things are handled in most episodes, and a task takes from 1 to "
            f"{MAX_ROLES}; show it with the same things each time, all in view at the start"
        )
    playing = {
        shown: found
        for shown, things in zip(demonstrations, casts, strict=True)
        if len(found := [thing for index in wanted if (thing := things[index])]) == len(wanted)
    }
    if not playing:
        raise InputError("no episode begins with all of the task's things in view")
    by_role = list(zip(*playing.values(), strict=True))
    likenesses = [_typical([thing.likeness for thing in things]) for things in by_role]
    complete = [
        CastDemonstration(
            shown,
            Layout(shown.frame, things, likenesses, [{} for _ in things]),
            [_end_of(thing, shown) if _has_moved(thing, shown) else None for thing in things],
        )
        for shown, things in playing.items()
    ]
    roles = [_role(number, complete) for number in range(len(wanted))]
    _require_checkable(roles, complete)
    return roles, complete


def anchors_among(roles: int, *, for_a_hand: bool) -> list[Anchor]:
    """Every frame that a pose or an ending may be tied to."""
    anchors = [Anchor(role) for role in range(roles)]
    if for_a_hand:
        anchors += [Anchor(role, "reach") for role in range(roles)]
        anchors += [Anchor(role, "own") for role in range(roles)]
    anchors += [Anchor(one, "toward", other) for one, other in permutations(range(roles), 2)]
    return [*anchors, Anchor(None)]


def distance_cost_m(anchor: Anchor, offset_m: Floats) -> float:
    """What is added to an anchor's spread, so that of two as steady the nearer is chosen."""
    return _NO_THING_COST_M if anchor.origin is None else _FAR_COST * float(lengths(offset_m[:2]))


def _require_checkable(roles: list[Role], complete: list[CastDemonstration]) -> None:
    """Refuse a task that a look could take for done when it is not."""
    for one, other in combinations((role.likeness for role in roles if role.moves), 2):
        if one.colour_unlikeness(other) < 1:
            raise InputError(
                f"the {one.description} and the {other.description} both move, and a look could "
                "take one for the other; use two colours, or teach a task for each"
            )
    for number, role in enumerate(roles):
        if ending := role.ending:
            ways_m = [c.layout.goal_m(ending) - c.layout.things[number].top_m for c in complete]
            if np.mean(list(map(ending.allows, ways_m))) > 0.5:
                raise InputError(
                    f"the {role.likeness.description} mostly begins within "
                    f"{100 * ending.within_m:.1f} cm of where it ends, which a look cannot tell "
                    "from done; move it further, or end more alike"
                )


def _cast_like(model: Demonstration, every: list[Demonstration]) -> list[list[Thing | None]]:
    likenesses = [thing.likeness for thing in model.before]
    usual_m = np.array([model.frame.from_odom(thing.top_m)[:2] for thing in model.before])
    return [cast(likenesses, usual_m, shown.before, shown.frame) for shown in every]


def _concerned(shown: Demonstration, things: list[Thing | None]) -> list[bool]:
    tips = KDTree(np.concatenate([fingertips_m(shown.in_odom[s], s) for s in shown.sides]))
    moved = [thing for thing in things if thing and _has_moved(thing, shown)]
    ends = [end for thing in moved if (end := _end_of(thing, shown))]

    def is_concerned(thing: Thing) -> bool:
        gaps_m = (-depth_inside_m(thing.outline_m, end.seen.points_m).max() for end in ends)
        is_at_hand = tips.query(thing.seen.points_m[::4])[0].min() < _AT_HAND_M
        return bool(thing in moved or is_at_hand or any(gap_m < _NEXT_TO_M for gap_m in gaps_m))

    return [thing is not None and is_concerned(thing) for thing in things]


def _is_unchanged(thing: Thing, later: Thing) -> bool:
    is_there = lengths(later.top_m - thing.top_m) < _SAME_PLACE_M
    return bool(is_there and thing.likeness.unlikeness(later.likeness) < 1)


def _has_moved(thing: Thing, shown: Demonstration) -> bool:
    """A thing that another has come to cover is taken to be still there."""

    def is_covered_by(later: Thing) -> bool:
        is_over = depth_inside_m(later.outline_m, thing.top_m) > 0
        is_higher = later.top_m[2] > thing.top_m[2]
        return bool(is_over and is_higher and thing.likeness.colour_unlikeness(later.likeness) > 1)

    stays = any(_is_unchanged(thing, later) or is_covered_by(later) for later in shown.after)
    return not (stays or thing.is_mark)


def _end_of(thing: Thing, shown: Demonstration) -> Thing | None:
    parts = [
        part
        for later in shown.after
        if (part := later.part_like(thing.likeness))
        and not any(_is_unchanged(other, part) for other in shown.before)
    ]
    return max(parts, key=lambda part: len(part.shown_m), default=None)


def _typical(likenesses: list[Likeness]) -> Likeness:
    words, hues, *sizes = zip(*map(msgspec.structs.astuple, likenesses), strict=True)
    return Likeness(
        Counter(words).most_common(1)[0][0],
        tuple(np.mean(hues, axis=0).round(3).tolist()),
        *np.median(sizes, axis=1).round(4).tolist(),
    )


def _role(number: int, complete: list[CastDemonstration]) -> Role:
    x_m, y_m, _ = np.mean([one.layout.top_m(number) for one in complete], axis=0).round(4).tolist()
    moves = np.mean([_has_moved(one.layout.things[number], one.shown) for one in complete]) > 0.5
    shows = np.mean([one.ends[number] is not None for one in complete]) > 0.5
    first = complete[0]
    sides = map(first.layout.frame.side_for, first.shown.sides)
    return Role(
        first.layout.likenesses[number],
        (x_m, y_m),
        {side: _settle_own_turns(number, side, complete) for side in sides},
        bool(moves),
        _ending(number, complete) if moves and shows else None,
    )


def _settle_own_turns(role: int, side: g1.Side, complete: list[CastDemonstration]) -> float:
    """Tell each layout by which of a thing's like sides its hand went. Returns the mean turn."""
    wrists_rad = []
    for one in complete:
        frame, thing = one.layout.frame, one.layout.things[role]
        hand = one.shown.in_odom[frame.side_for(side)]
        nearest = lengths(fingertips_m(hand, frame.side_for(side)) - thing.seen.centre_m).argmin()
        forward = frame.hand_from_odom(hand[nearest]).rotation[:, 0]
        wrists_rad.append(np.arctan2(forward[1], forward[0]))
    cycles = 2 * np.pi / symmetry_rad(complete[0].layout.likenesses[role])
    sides_rad = np.array([one.layout.side_nearest_rad(role, 0.0) for one in complete])
    from_side_rad = np.angle(np.exp(1j * cycles * (wrists_rad - sides_rad)).mean()) / cycles
    turns_rad = []
    for one, wrist_rad in zip(complete, wrists_rad, strict=True):
        side_rad = one.layout.side_nearest_rad(role, wrist_rad - from_side_rad)
        turns_rad.append(side_rad - one.layout.reach_rad(role, side))
        one.layout.own_turns_rad[role][side] = turns_rad[-1]
    return round(float(np.angle(np.exp(1j * np.array(turns_rad)).mean())), 4)


def _ending(role: int, complete: list[CastDemonstration]) -> Ending:
    """By the anchor in which the ends agree best. A few demonstrations that failed do no harm."""
    endings = {}
    for anchor in anchors_among(len(complete[0].ends), for_a_hand=False):
        offsets_m = []
        for one in complete:
            if end := one.ends[role]:
                origin_m, turn = one.layout.place_of(anchor)
                offsets_m.append((one.layout.frame.from_odom(end.top_m) - origin_m) @ turn)
        middle_m = np.median(offsets_m, axis=0)
        misses_m = np.array(offsets_m) - middle_m
        across_m, up_m = map(lengths, np.split(misses_m, [2], axis=1))
        # Any tighter, and a robot that does as well as its teacher would often be said to fail.
        furthest_m = across_m[across_m <= _STRAY_MEDIANS * np.median(across_m)].max()
        # The middle of a few ends is itself unsure.
        least_m = _LEAST_TOLERANCE_M * (1 + len(offsets_m) ** -0.5)
        x_m, y_m, z_m = middle_m.round(4).tolist()
        ending = Ending(
            anchor,
            (x_m, y_m, z_m),
            round(max(float(furthest_m), least_m), 4),
            round(max(_STRAY_MEDIANS * float(np.median(up_m)), _LEAST_HEIGHT_TOLERANCE_M), 4),
        )
        # A heading that goes by another thing has to earn its place.
        turning_cost_m = 0.003 if anchor.heading == "toward" else 0.0
        spread_m = np.quantile(across_m, 0.75) + np.quantile(up_m, 0.75)
        endings[ending] = spread_m + distance_cost_m(anchor, middle_m) + turning_cost_m
    return min(endings, key=endings.__getitem__)
