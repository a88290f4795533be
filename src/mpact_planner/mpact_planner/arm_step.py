"""The `arm` step: raising, lowering and moving arms, and opening and closing hands."""

from contextlib import suppress

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import MotionError, UnreachableError
from mpact_core.hand import HandGoal, HandState
from mpact_core.paths import SETTLING_NS, ArmPath
from mpact_core.scene import Scene
from mpact_core.state import RobotState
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
_POSES_RAD = {"raise": _RAISED_ARM_RAD, "lower": g1.HANGING_ARM_RAD}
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
    paths = [_plan(step, side, planner, body.state, reference_rad, scene) for side in sides]
    ends_ns = [await body.follow_arm_path(path) for path in paths]
    await body.wait_until(max(ends_ns) + SETTLING_NS)
    for path in paths:
        require_reached(planner.miss(path, body.state)[0])
    if step.action == "open":
        error_rad = np.abs(await body.reference_rad(body.state.stamp_ns) - body.state.joint_rad)
        for side in sides:
            if error_rad[g1.HAND[side]].max() > _STUCK_FINGER_RAD:
                raise MotionError(f"the {side} hand did not open; is it blocked?")


def _plan(
    step: Arm,
    side: g1.Side,
    planner: ArmPlanner,
    state: RobotState,
    start_rad: Floats,
    scene: Scene,
) -> ArmPath:
    def goal_at(joint_rad: Floats, aperture_m: float = np.nan) -> HandGoal:
        """A NaN aperture leaves the fingers as they are."""
        wrist = planner.kinematics.hand_in_torso(joint_rad, side)
        position_m = wrist.position_m + np.array([step.forward_m, step.left_m, step.up_m])
        return HandGoal(side, HandState(position_m, wrist.rotation, np.array([aperture_m])))

    goal = goal_at(start_rad)
    match step.action:
        case "raise" | "lower":
            end_rad, poses_rad = start_rad.copy(), _POSES_RAD[step.action]
            end_rad[g1.ARM[side]] = poses_rad[side]
            goal = goal_at(end_rad)
            with suppress(UnreachableError):  # the straight line passes the shoulder, and is slow
                halfway = goal_at((start_rad + end_rad) / 2)
                return planner.plan_through([halfway, goal], state, start_rad, scene)
        case "open":
            if not planner.kinematics.hand_in_torso(start_rad, side).aperture_m[0] > _FLAT_HAND_M:
                goal = goal_at(start_rad, _WIDE_OPEN_M)
        case "close":
            goal = goal_at(start_rad, 0.0)
    return planner.plan(goal, state, start_rad, scene)
