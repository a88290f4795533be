"""What streams keep clear of: when to look again, and how low the body may crouch there."""

import math
from typing import Protocol

import numpy as np

from mpact_core.arrays import Floats
from mpact_core.bend import Bend, bent_state, knee_rad_to_sink, pose_of
from mpact_core.floor_pose import FloorPose
from mpact_core.kinematics import Kinematics
from mpact_core.scene import Scene
from mpact_core.state import RobotState
from mpact_core.table import NO_TABLE
from mpact_ik.collision import is_body_clear_of, solids_round_body
from mpact_ik.settings import IkSettings
from mpact_ik.shapes import Solid, box_solid
from mpact_ik.streaming.furniture import edges_m
from mpact_ik.streaming.gaps import Gaps
from mpact_ik.streaming.walking import velocity_past

_LOOK_AFTER_M, _LOOK_AFTER_RAD, _STALE_NS = 0.2, 0.35, 5_000_000_000
_HEIGHT_STEP_M, _LOWEST_M = 0.02, 0.6
_GENTLE_STEP_M = 0.03
_BODY_GAP_M, _CHECK_AGAIN_NS = 0.06, 1_000_000_000  # the body sways, most as it begins to walk


class Sight(Protocol):
    """What a stream needs of perception."""

    @property
    def scene(self) -> Scene:
        """What the last look found."""

    def start_look(self, not_before_ns: int) -> None:
        """Ask for a look, whose result `scene` will have."""

    async def finish_look(self) -> None:
        """Return when the last look that was asked for is over, or has failed."""


class StreamSurroundings:
    """Keeps `gaps` up to date with the scene, and looks again when the robot has moved."""

    def __init__(self, kinematics: Kinematics, settings: IkSettings, sight: Sight) -> None:
        self.gaps = Gaps(kinematics, settings)
        self._kinematics, self._table_m, self._sight = kinematics, settings.table_m, sight
        self.scene = Scene()
        self._edges_m = edges_m(self.scene)
        self._looked_from: FloorPose | None = None
        self._body_solids: list[Solid] | None = None
        self._is_clear_at: dict[int, bool] = {}  # by the height, in steps
        self._checked_ns = 0

    async def prepare(self, state: RobotState) -> None:
        """Before a stream begins. It waits only if the robot has not seen this place."""
        scene = self._sight.scene
        is_unseen = not scene.stamp_ns or self._has_moved(state)
        if is_unseen or state.stamp_ns - scene.stamp_ns > _STALE_NS:
            self._look(state)
        if is_unseen:
            await self._sight.finish_look()

    def update(self, state: RobotState) -> None:
        """At each tick on which an arm or the base is streamed."""
        if self._has_moved(state):
            self._look(state)
        self._take_scene(state)

    def safe_velocity(self, velocity: Floats, state: RobotState) -> Floats:
        """A velocity that keeps the body off the tables, or a MotionError with why."""
        self.update(state)
        return velocity_past(self._edges_m, velocity, state)

    def _take_scene(self, state: RobotState) -> None:
        if self._sight.scene is not self.scene:
            self.scene, self._body_solids, self._is_clear_at = self._sight.scene, None, {}
            self.gaps.see(self.scene, state.pelvis_position_m)
            self._edges_m = edges_m(self.scene)

    def lowest_clear_m(self, height_m: float, state: RobotState) -> float:
        """A height of the pelvis, or the lowest above it at which the body touches nothing."""
        now_m = state.pelvis_position_m[2]
        if state.stamp_ns - self._checked_ns > _CHECK_AGAIN_NS:
            self._is_clear_at, self._checked_ns = {}, state.stamp_ns
        lowest_step = math.floor(max(height_m, _LOWEST_M) / _HEIGHT_STEP_M + 1e-6)
        for step in range(math.floor(now_m / _HEIGHT_STEP_M), lowest_step - 1, -1):
            if step not in self._is_clear_at:
                self._is_clear_at[step] = self._is_body_clear(now_m - step * _HEIGHT_STEP_M, state)
            if not self._is_clear_at[step]:
                return max(height_m, (step + 1) * _HEIGHT_STEP_M)
        return max(height_m, _LOWEST_M)

    def gently_m(self, height_m: float, state: RobotState) -> float:
        """The next height on the way down: near furniture, the arms need time to give way."""
        if not self._body_solids:
            return height_m
        return max(height_m, float(state.pelvis_position_m[2]) - _GENTLE_STEP_M)

    def _is_body_clear(self, sink_m: float, state: RobotState) -> bool:
        if self._body_solids is None:
            self._body_solids = solids_round_body(self.scene, state.pelvis_position_m)
            if self._table_m != NO_TABLE:
                self._body_solids.append(box_solid("table", *np.reshape(self._table_m, (2, 3))))
        crouched = bent_state(state, Bend(knee_rad_to_sink(pose_of(state), sink_m)).angles_rad)
        return is_body_clear_of(self._kinematics, crouched, self._body_solids, _BODY_GAP_M)

    def _look(self, state: RobotState) -> None:
        self._looked_from = FloorPose.of_robot(state)
        self._sight.start_look(state.stamp_ns)

    def _has_moved(self, state: RobotState) -> bool:
        if not self._looked_from:
            return True
        step = self._looked_from.step_to(FloorPose.of_robot(state))
        return math.hypot(step.x_m, step.y_m) > _LOOK_AFTER_M or abs(step.yaw_rad) > _LOOK_AFTER_RAD
