"""Scripted demonstrations of stacking, pushing and carrying, made as a teleoperator makes them.

They go through `Robot.stream` and `EpisodeRecorder`. The script sees the simulator's ground truth,
as a person sees the table; the episodes hold none of it.
"""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mpact import EpisodeRecorder, Robot
from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_core.hand import HandState
from mpact_core.rotations import matrix_from_quat
from mpact_planner.manipulation.contact import (
    CLOSED_M,
    UP,
    about_vertical,
    lengths,
    shifted,
    with_aperture,
)
from mpact_planner.manipulation.grasps import hand_at, palm_down
from mpact_sim_bridge.backend import InProcessBackend
from mpact_sim_bridge.in_process import InProcessStack
from mpact_sim_bridge.random_scenes import scene_rng
from mpact_sim_bridge.scene_file import read_scene_file
from mpact_sim_bridge.scene_variation import varied
from mpact_training.demonstrations.operator import Operator

_FRAME_HZ = 0.5  # drawing takes most of the time, and teaching reads only the first and the last
_READY_M = np.array([0.25, -0.33, 0.14])  # the right fingertips, over the table and out of view
_AIM_M, _AIM_RAD = 0.003, 0.08
_FINGERS_AHEAD_M = 0.055  # from between the tips of a pushing hand to the backs of its fingers


class _Script:
    """One episode, in which a scene's first condition names the thing and its goal."""

    def __init__(self, robot: Robot, stack: InProcessStack, rng: np.random.Generator) -> None:
        self._robot, self._stack, self._world, self._rng = robot, stack, stack.world, rng
        scene = stack.world.description
        condition = scene.success[0]
        self._name, self._table_m = condition.object, scene.tables[0].height_m
        goal = condition.rests_on or condition.near
        marks_m = {mark.name: (*mark.position_m, self._table_m) for mark in scene.marks}
        if goal is None:
            raise InputError("the scene's first condition needs a `rests_on` or a `near`")
        self._true_goal_m = np.array(marks_m[goal]) if goal in marks_m else self._true_top_m(goal)

    def get_ready(self, sides: Iterable[g1.Side]) -> None:
        """Raise the hands over the table, before the episode begins."""
        self._ready: dict[g1.Side, HandState] = {}
        for side in sides:
            tips_m = _READY_M * (1, _inward(side), 1) + self._rng.normal(0, 0.012, 3)
            hand = self._hand(side, tips_m + self._table_m * UP, 0.0, 0.09)
            self._robot.move_hand(
                side, hand.position_m, hand.rotation, aperture_m=0.09, frame=g1.ODOM_FRAME
            )
            self._ready[side] = hand
        stack = self._stack
        self._operator = Operator(
            self._robot,
            lambda: stack.kinematics.torso_from_odom(stack.state),
            self._ready,
            self._rng,
        )

    def stack(self) -> None:
        """Grip the thing across two of its faces, and set it on the goal."""
        top_m = self._top_m(self._name)
        easy_rad = _easy_heading_rad(top_m)
        heading_rad = easy_rad + (self._yaw_rad() - easy_rad + np.pi / 4) % (np.pi / 2) - np.pi / 4
        self._take({"right": self._hand("right", top_m - 0.035 * UP, heading_rad, 0.11)})
        self._set_down(_easy_heading_rad(self._goal_m) - heading_rad)

    def carry(self) -> None:
        """Grip a bar at both ends, and lay it across the goal."""
        top_m, yaw_rad = self._top_m(self._name), self._yaw_rad()
        along = about_vertical(np.array(yaw_rad))[:, 1]
        ends_m = {side: top_m - 0.11 * _inward(side) * along - 0.03 * UP for side in g1.SIDES}
        self._take({side: self._hand(side, ends_m[side], yaw_rad, 0.1) for side in g1.SIDES})
        self._set_down(-yaw_rad)

    def push(self) -> None:
        """Put the backs of the fingers behind the thing, and push until it is at the goal."""
        operator, start_m = self._operator, self._top_m(self._name)
        way_m = (self._goal_m - start_m) * (1, 1, 0)
        ahead = way_m / lengths(way_m)
        radius_m = np.ptp(self._world.object_points_m(self._name)[:, 0]) / 2
        tips_m = start_m - (radius_m + _FINGERS_AHEAD_M + 0.02) * ahead
        tips_m[2] = self._table_m + 0.018
        behind = self._hand("right", tips_m, np.arctan2(ahead[1], ahead[0]), 0.09)
        operator.move({"right": shifted(behind, self._hover_m())}, may_stray=True)
        operator.move({"right": behind}, care=1.5)
        for share in (0.8, 1.0, 1.0):
            left_m = (self._goal_m - self._top_m(self._name)) * (1, 1, 0)
            if left_m @ ahead > 0.005:
                operator.move({"right": shifted(operator.hands["right"], share * left_m)}, care=2)
        operator.move({"right": shifted(operator.hands["right"], -0.015 * ahead)})
        self._leave()

    def _take(self, grasps: dict[g1.Side, HandState]) -> None:
        operator, hover_m, lift_m = self._operator, self._hover_m(), self._hover_m()
        above = {side: shifted(hand, hover_m) for side, hand in grasps.items()}
        operator.move(above, may_stray=True)
        operator.move(grasps, care=1.5)
        operator.move({side: with_aperture(hand, CLOSED_M) for side, hand in grasps.items()})
        operator.rest(0.2)
        self._shift(lift_m)

    def _set_down(self, turn_rad: float) -> None:
        """Turn what is held about its middle, and watch it while it is lowered."""
        operator, turn = self._operator, about_vertical(np.array(turn_rad))
        bottom_m, above_m = self._bottom_m(), self._goal_m + self._rng.uniform(0.025, 0.045) * UP
        carried = {
            side: HandState(
                above_m + turn @ (hand.position_m - bottom_m), turn @ hand.rotation, hand.aperture_m
            )
            for side, hand in operator.hands.items()
        }
        operator.move(carried, may_stray=True)
        operator.rest(0.4)
        aim_m = self._rng.normal(0, _AIM_M, 3) * (1, 1, 0) + 0.002 * UP
        for gap_m in (0.012, 0.0):
            self._shift(self._goal_m + aim_m + gap_m * UP - self._bottom_m())
        operator.move({side: with_aperture(hand, 0.1) for side, hand in operator.hands.items()})
        operator.rest(0.2)
        self._leave()

    def _leave(self) -> None:
        self._shift(self._hover_m())
        self._operator.move(self._ready, may_stray=True)
        self._operator.rest(0.3)

    def _shift(self, by_m: Floats, care: float = 1.0) -> None:
        moved = {side: shifted(hand, by_m) for side, hand in self._operator.hands.items()}
        self._operator.move(moved, care=care)

    def _hover_m(self) -> Floats:
        return np.append(self._rng.normal(0, 0.006, 2), self._rng.uniform(0.07, 0.1))

    def _hand(
        self, side: g1.Side, tips_m: Floats, heading_rad: float, aperture_m: float
    ) -> HandState:
        """Palm down, as exactly as a person aims."""
        turn = about_vertical(np.array(heading_rad + self._rng.normal(0, _AIM_RAD)))
        aimed_m = tips_m + self._rng.normal(0, _AIM_M, 3) * (1, 1, 0.5)
        return hand_at(aimed_m, turn @ palm_down(side), aperture_m, side)

    @property
    def _goal_m(self) -> Floats:
        return self._in_odom(self._true_goal_m)

    def _top_m(self, name: str) -> Floats:
        return self._in_odom(self._true_top_m(name))

    def _in_odom(self, point_m: Floats) -> Floats:
        """A person steers by what they see, so the odometry's error does not mislead them."""
        believed, true = self._robot.state(), self._world.data.qpos
        turn = matrix_from_quat(np.array(believed.orientation_wxyz)) @ matrix_from_quat(true[3:7]).T
        in_odom_m: Floats = turn @ (point_m - true[:3]) + believed.position_m
        return in_odom_m

    def _true_top_m(self, name: str) -> Floats:
        top_m = self._world.object_points_m(name)[:, 2].max()
        return np.append(self._world.object_position_m(name)[:2], top_m)

    def _bottom_m(self) -> Floats:
        bottom_m = self._world.object_points_m(self._name)[:, 2].min()
        return self._in_odom(np.append(self._world.object_position_m(self._name)[:2], bottom_m))

    def _yaw_rad(self) -> float:
        return float(np.radians(self._world.description.object(self._name).yaw_deg))


_SCRIPTS: dict[str, tuple[Callable[[_Script], None], tuple[g1.Side, ...]]] = {
    "stack": (_Script.stack, ("right",)),
    "push": (_Script.push, ("right",)),
    "carry": (_Script.carry, g1.SIDES),
}


def record_streamed(
    folder: Path, task: str, scene_file: Path, seeds: range, tracker: Path | None = None
) -> dict[str, int]:
    """Add so many episodes as there are seeds. One that fails is discarded, and made again."""
    scene, (perform, sides) = read_scene_file(scene_file), _SCRIPTS[task]
    if not (scene.success and scene.tables):
        raise InputError(f"{scene_file} needs a table and a `success`, as examples/{task}.yaml has")
    stack = InProcessStack({"scene": "flat"} | ({"tracker": str(tracker)} if tracker else {}))
    recorded = discarded = 0
    with Robot(InProcessBackend(stack)) as robot, tqdm(total=len(seeds), disable=None) as progress:
        recorder = EpisodeRecorder(robot, folder, image_hz=_FRAME_HZ, depth_hz=_FRAME_HZ)
        while recorded < len(seeds):
            seed = seeds.start + recorded + discarded
            robot.reset(seed, varied(scene, seed))
            script = _Script(robot, stack, scene_rng(seed, for_training=True).spawn(1)[0])
            script.get_ready(sides)
            recorder.begin(task)
            perform(script)
            robot.end_stream()
            if unmet := stack.referee.outcome().unmet:
                recorder.discard()
                discarded += 1
                if discarded > len(seeds) + 5:
                    raise InputError(f"the script cannot {task} in {scene_file}: {unmet[0]}")
            else:
                recorder.keep()
                recorded += 1
                progress.update()
    return {"recorded": recorded, "discarded": discarded}


def _inward(side: g1.Side) -> int:
    return 1 if side == "right" else -1


def _easy_heading_rad(point_m: Floats) -> float:
    """That of a right forearm which reaches for a point."""
    return float(np.arctan2(point_m[1] + 0.25, point_m[0]) + 0.3)
