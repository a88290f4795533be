"""The `arm` step: raising, lowering and moving arms, and opening and closing hands."""

from contextlib import suppress

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import MotionError
from mpact_core.hand import HandGoal, HandState
from mpact_core.paths import SETTLING_NS
from mpact_core.scene import Scene
from mpact_core.steps import Arm
from mpact_ik.motion import require_reached
from mpact_ik.planner import ArmPlanner
from mpact_planner.context import TaskContext
from mpact_policy.ownership import ARM_PART

# Shoulder pitch, roll and yaw, elbow, and three wrist joints: the hand is beside the head's top.
_RAISED_ARM_RAD: dict[g1.Side, tuple[float, ...]] = {
    "left": (-1.6, 0.5, 0.2, 0.0, 0.0, 0.0, 0.0),
    "right": (-1.6, -0.5, -0.2, 0.0, 0.0, 0.0, 0.0),
}
_WIDE_OPEN_M = 1.0  # beyond any hand's range, which gives its widest
_FLAT_HAND_M = 0.15  # straight fingers, as at the start, are wider than the widest pinch
_STUCK_FINGER_RAD = 0.3


async def move_arms(task: TaskContext, planner: ArmPlanner, step: Arm) -> None:
    """Return when the arms are there. Both move together, and neither does if one cannot."""
    body, sides = task.body, g1.SIDES if step.side == "both" else (step.side,)
    await body.wait_until(await body.hold("base", *(ARM_PART[side] for side in sides)))
    await body.stand_still()
    scene = Scene()
    if step.action not in ("open", "close"):
        with suppress(MotionError):  # a robot with no camera can still move its arms
            scene = (await task.look()).scene
    body.check()
    reference_rad = await body.reference_rad(body.state.stamp_ns)
    goals = [_goal(step, side, planner, reference_rad) for side in sides]
    paths = [planner.plan(goal, body.state, reference_rad, scene) for goal in goals]
    ends_ns = [await body.follow_arm_path(path) for path in paths]
    await body.wait_until(max(ends_ns) + SETTLING_NS)
    for path in paths:
        require_reached(planner.miss(path, body.state)[0])
    if step.action == "open":
        error_rad = np.abs(await body.reference_rad(body.state.stamp_ns) - body.state.joint_rad)
        for side in sides:
            if error_rad[g1.HAND[side]].max() > _STUCK_FINGER_RAD:
                raise MotionError(f"the {side} hand did not open; is it blocked?")


def _goal(step: Arm, side: g1.Side, planner: ArmPlanner, reference_rad: Floats) -> HandGoal:
    joint_rad, aperture_m = reference_rad.copy(), np.nan  # NaN leaves the fingers as they are
    is_flat = planner.kinematics.hand_in_torso(joint_rad, side).aperture_m[0] > _FLAT_HAND_M
    match step.action:
        case "raise":
            joint_rad[g1.ARM[side]] = _RAISED_ARM_RAD[side]
        case "lower":
            joint_rad[g1.ARM[side]] = g1.HANGING_ARM_RAD[side]
        case "open" if not is_flat:
            aperture_m = _WIDE_OPEN_M
        case "close":
            aperture_m = 0.0
    wrist = planner.kinematics.hand_in_torso(joint_rad, side)
    position_m = wrist.position_m + np.array([step.forward_m, step.left_m, step.up_m])
    return HandGoal(side, HandState(position_m, wrist.rotation, np.array([aperture_m])))
