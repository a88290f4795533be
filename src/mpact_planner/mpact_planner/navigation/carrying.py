"""Drawing a raised hand in for walking: over any table, and out of the camera's view."""

from contextlib import suppress

import numpy as np

from mpact_core import g1
from mpact_core.errors import MotionError, UnreachableError
from mpact_core.hand import HandGoal, HandState, pinch_point_m
from mpact_core.paths import MAX_PATH_S, ArmPath, minimum_jerk
from mpact_core.rotations import matrix_from_rotvec
from mpact_core.scene import Scene
from mpact_ik.planner import ArmPlanner
from mpact_policy.link import BodyLink

# Where the fingertips go in the torso's frame, which is 0.8 m high: ahead, outwards and up.
_CARRYING_M = ((0.2, 0.32, 0.27), (0.24, 0.3, 0.25), (0.28, 0.3, 0.24))
_OUTWARD_TURNS_RAD = (0.0, 0.4, -0.4, 0.8, -0.8, 1.2)
_THERE_M = 0.03
_BACK_RAD, _BACK_TICKS = 0.2, 20  # at the shoulder; an arm nearer to hanging is left to the gait


def raised_sides(body: BodyLink, arms: ArmPlanner) -> list[g1.Side]:
    """The hands that hold something or reach out, and do not just hang."""
    sides = []
    for side in g1.SIDES:
        hand = arms.kinematics.felt_hand(body.state, side)
        ahead_m, _, up_m = pinch_point_m(hand.measured, side)
        if hand.is_gripping or ahead_m > 0.22 or up_m > 0:
            sides.append(side)
    return sides


async def keep_from_swinging(body: BodyLink, side: g1.Side) -> None:
    """Put a hanging arm a little back, where it stays. A gait would swing it into a table."""
    limb_rad = (await body.reference_rad(body.state.stamp_ns))[g1.limb_indices(side)]
    path_rad = np.tile(limb_rad, (_BACK_TICKS + 1, 1))
    shortfall_rad = np.clip(g1.HANGING_ARM_RAD[side][0] + _BACK_RAD - limb_rad[0], 0, 2 * _BACK_RAD)
    path_rad[:, 0] += shortfall_rad * minimum_jerk(_BACK_TICKS)
    await body.follow_arm_path(ArmPath(side, path_rad))


async def draw_in(body: BodyLink, arms: ArmPlanner, side: g1.Side, scene: Scene) -> int:
    """Start a hand on its way, without tilting what it holds. Returns when it will be there."""
    state = body.state
    reference_rad = await body.reference_rad(state.stamp_ns + round(MAX_PATH_S * 1e9))
    hand = arms.kinematics.hand_in_torso(reference_rad, side)
    outward = 1 if side == "left" else -1
    for ahead_m, out_m, up_m in _CARRYING_M:
        tips_m = np.array([ahead_m, outward * out_m, up_m])
        if np.linalg.norm(tips_m - pinch_point_m(hand, side)) < _THERE_M:
            return state.stamp_ns
        for turn_rad in _OUTWARD_TURNS_RAD:
            rotation = matrix_from_rotvec(np.array([0, 0, outward * turn_rad])) @ hand.rotation
            turned = HandState(np.zeros(3), rotation, np.array([np.nan]))
            there = HandState(tips_m - pinch_point_m(turned, side), rotation, turned.aperture_m)
            with suppress(UnreachableError):
                path = arms.plan(HandGoal(side, there), state, reference_rad, scene)
                return await body.follow_arm_path(path)
    raise MotionError(f"there is no room to draw the {side} hand in for walking")
