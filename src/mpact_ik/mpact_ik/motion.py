"""Moving a hand to a goal: take the arm, plan, follow, and see whether it got there."""

from collections.abc import Callable

import numpy as np

from mpact_core import g1
from mpact_core.errors import MotionError
from mpact_core.hand import HandGoal
from mpact_core.paths import SETTLING_NS, ArmPath
from mpact_core.results import HandResult
from mpact_core.scene import Scene
from mpact_ik.planner import ArmPlanner
from mpact_policy.link import BodyLink
from mpact_policy.ownership import ARM_PART, Part

REACHED = "reached"
_BLOCKED_M = 0.05  # pressing on something costs a centimetre or two
_AT_REST_RAD = 1e-6


async def move_hand(
    link: BodyLink,
    planner: ArmPlanner,
    goal: HandGoal,
    *,
    scene: Scene | None = None,
    also_hold: tuple[Part, ...] = (),
    on_start: Callable[[], None] = lambda: None,
    result: HandResult | None = None,
) -> None:
    """Return when the hand has settled at the goal, or raise an MpactError.

    A goal that is invalid or out of reach is refused before the arm is taken from anybody, and
    before `on_start` is called. `result` is given the remaining error.
    """
    path = await _take_arm_and_plan(link, planner, goal, scene, also_hold)
    end_ns = await link.follow_arm_path(path)
    on_start()
    await link.wait_until(end_ns + SETTLING_NS)
    position_error_m, angle_error_rad = planner.miss(path, link.state)
    if result:
        result.position_error_m, result.angle_error_rad = position_error_m, angle_error_rad
    require_reached(position_error_m)


def require_reached(position_error_m: float) -> None:
    """Raise a MotionError if a hand that has settled is this far from its goal."""
    if position_error_m > _BLOCKED_M:
        raise MotionError(f"the hand stopped {position_error_m:.2f} m short; is it blocked?")


async def _take_arm_and_plan(
    link: BodyLink,
    planner: ArmPlanner,
    goal: HandGoal,
    scene: Scene | None,
    also_hold: tuple[Part, ...],
) -> ArmPath:
    planned_from_rad = await link.reference_rad(link.state.stamp_ns)
    path = planner.plan(goal, link.state, planned_from_rad, scene)
    await link.wait_until(await link.hold(ARM_PART[goal.side], *also_hold))
    reference_rad = await link.reference_rad(link.state.stamp_ns)
    moved_rad = np.abs(reference_rad - planned_from_rad)[g1.limb_indices(goal.side)]
    if moved_rad.max() > _AT_REST_RAD:  # it was under way
        path = planner.plan(goal, link.state, reference_rad, scene)
    return path
