"""What a look tells of a taught task: whether it is done, and whether another try can help."""

from mpact_perception.recognition import Thing
from mpact_planner.manipulation.contact import lengths
from mpact_planner.taught.layout import Layout
from mpact_planner.taught.task_file import Anchor, Role, TaughtTask

_SAME_PLACE_M = 0.02


def shortfall_of(
    task: TaughtTask, layout: Layout, things: list[Thing], first: Layout | None = None
) -> str:
    """How what is seen differs from how the demonstrations ended; empty if it does not."""
    for number, role in enumerate(task.roles):
        what = role.likeness.description
        parts = _parts_like(role, things)
        if ending := role.ending:
            # A goal that goes by where a moving thing began does not move on with each try.
            anchor_moves = any(task.roles[other].moves for other in _roles_of(ending.anchor))
            goal_m = ((anchor_moves and first) or layout).goal_m(ending)
            misses_m = [part.top_m - goal_m for part in parts]
            if not misses_m:
                return f"the {what} cannot be seen"
            if not any(map(ending.allows, misses_m)):
                off_cm = 100 * min(map(lengths, misses_m))
                return f"the {what} is {off_cm:.1f} cm from where the demonstrations left it"
            continue
        start = layout.things[number]
        is_at_start = _is_still_at(start, role, things)
        if role.moves and is_at_start:
            return f"the {what} is still where it was"
        if not (is_at_start or start.is_mark or any(other.moves for other in task.roles)):
            return f"the {what} has moved, which it did not in the demonstrations"
    return ""


def does_a_look_show_all(task: TaughtTask) -> bool:
    """Not if a thing ends out of sight, or if the work at one leaves no trace, as on a button."""
    endings = [role.ending for role in task.roles if role.ending]
    goals = {number for ending in endings for number in _roles_of(ending.anchor)}
    return all(
        role.ending or (number in goals and not role.moves)
        for number, role in enumerate(task.roles)
    )


def would_overshoot(task: TaughtTask, first: Layout, things: list[Thing]) -> bool:
    """Whether a thing that is to go so far from its start has gone some of the way."""
    return any(
        role.ending
        and role.ending.anchor.origin == number
        and not _is_still_at(first.things[number], role, things)
        for number, role in enumerate(task.roles)
    )


def _is_still_at(start: Thing, role: Role, things: list[Thing]) -> bool:
    start_m = (start.part_like(role.likeness) or start).top_m  # not a cap of another colour
    return any(lengths(part.top_m - start_m) < _SAME_PLACE_M for part in _parts_like(role, things))


def _parts_like(role: Role, things: list[Thing]) -> list[Thing]:
    return [part for thing in things if (part := thing.part_like(role.likeness))]


def _roles_of(anchor: Anchor) -> list[int]:
    return [number for number in (anchor.origin, anchor.toward) if number is not None]
