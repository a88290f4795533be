"""The supervisor's own stand, for when the tracker node's commands cannot be used."""

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.description import joint_limits
from mpact_core.motion import JOINTS, POSITION, QPOS_SIZE, QUAT
from mpact_core.rotations import heading_quat
from mpact_core.state import RobotState
from mpact_policy.heading import turned_about_vertical
from mpact_policy.model import TrackerModel
from mpact_policy.observation import WINDOW_FRAMES
from mpact_policy.tracker import Tracker

_WINDOW_S = (np.arange(WINDOW_FRAMES + 1) * g1.TICK_S)[:, None]
_PLANTED_S = 0.3  # on both feet for this long, the robot is not in the middle of a stride
# How quickly the motion that was under way dies out. A stride must end before the next footfall,
# while a crouch or a bow can be left at leisure.
_STRIDE_DECAY_S, _POSTURE_DECAY_S = 0.1, 0.35
_DECAYS_TO_REST = 5
_LONGEST_BRAKING_S = 2.5
_NEARLY_STANDING_RAD = 0.2


class BrakingStand:
    """Brings the body to a stand from any motion, with the supervisor's copy of the tracker.

    The reference starts as the robot's own pose and speed, and relaxes into the standing pose.
    While the robot brakes, the reference goes along with it; then it stays where it stopped.
    """

    def __init__(self, model: TrackerModel, *, odometry: bool) -> None:
        self._model = model
        self._tracker = Tracker(model, "odometry" if odometry else "heading")
        self._start: RobotState | None = None
        self._decay_s = _STRIDE_DECAY_S
        self._is_braking = False
        self.is_in_motion = False  # so much that a plain stand could not take over without a jolt
        self._position_m: Floats  # where to stand
        self._heading_wxyz: Floats

    def stand_by(self, state: RobotState) -> None:
        """Take note of a tick on which another is in control."""
        self._tracker.observe(state)
        self._start, self.is_in_motion = None, False

    def target_rad(self, state: RobotState, planted_s: float) -> Floats:
        """Targets for the 29 body joints. `planted_s` is how long both feet have borne weight."""
        self._tracker.observe(state)
        is_planted = planted_s >= _PLANTED_S
        if self._start is None:
            self._start, self._is_braking = state, True
            self._decay_s = _POSTURE_DECAY_S if is_planted else _STRIDE_DECAY_S
            self._position_m, self._heading_wxyz = state.pelvis_position_m, _heading(state)
        elif self.is_in_motion:
            self._position_m = state.pelvis_position_m
            self._heading_wxyz = self._heading_wxyz if is_planted else _heading(state)
        seconds = (state.stamp_ns - self._start.stamp_ns) / 1e9
        has_stopped = is_planted and seconds > _DECAYS_TO_REST * self._decay_s
        self._is_braking &= not has_stopped and seconds < _LONGEST_BRAKING_S

        window, self.is_in_motion = self._standing_window(state), False
        if self._is_braking:
            left = self._fading_motion(self._start, seconds + _WINDOW_S)
            self.is_in_motion = (
                not is_planted or np.abs(left[:, JOINTS]).max() > _NEARLY_STANDING_RAD
            )
            window += left
        return self._tracker.target_rad(self._tracker.skill(state, window))

    def _standing_window(self, state: RobotState) -> Floats:
        """The arms are not the tracker's to move, so it is only told where they are."""
        limits = joint_limits()
        pose = np.concatenate([self._position_m, self._heading_wxyz, self._model.default_pose_rad])
        pose[POSITION][2] = self._model.standing_height_m
        pose[JOINTS][g1.ARMS] = state.joint_rad.clip(limits.lower_rad, limits.upper_rad)[g1.ARMS]
        return pose[None].repeat(len(_WINDOW_S), axis=0)

    def _fading_motion(self, start: RobotState, seconds: Floats) -> Floats:
        """What is left, at these times, of the start's difference from standing still."""
        offset, rate = np.zeros((2, QPOS_SIZE))
        offset[POSITION][2] = start.pelvis_position_m[2] - self._model.standing_height_m
        offset[QUAT] = _with_tilt_of(start, self._heading_wxyz) - self._heading_wxyz
        trunk = slice(g1.WAIST.stop)
        offset[JOINTS][trunk] = start.joint_rad[trunk] - self._model.default_pose_rad[trunk]
        rate[JOINTS][trunk] = start.joint_rad_s[trunk]
        decays = seconds / self._decay_s
        left: Floats = offset * (1 + decays) * np.exp(-decays)
        left += rate * seconds * np.exp(-seconds / _STRIDE_DECAY_S)
        return left


def _heading(state: RobotState) -> Floats:
    heading_wxyz = heading_quat(state.pelvis_quat_wxyz)
    return heading_wxyz / np.linalg.norm(heading_wxyz)


def _with_tilt_of(state: RobotState, heading_wxyz: Floats) -> Floats:
    """The pelvis's orientation in that state, turned about the vertical to face `heading_wxyz`."""
    then = _heading(state)
    half_turn_rad = np.arctan2(heading_wxyz[3], heading_wxyz[0]) - np.arctan2(then[3], then[0])
    return turned_about_vertical(state.pelvis_quat_wxyz, 2 * half_turn_rad)
