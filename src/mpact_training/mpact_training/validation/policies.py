"""What the evaluator asks of a policy, and our own tracker in that form."""

from typing import Protocol

import numpy as np

from mpact_core import g1
from mpact_core.motion import MotionClip
from mpact_core.state import MotorCommand, RobotState
from mpact_policy.model import TrackerModel
from mpact_policy.observation import WINDOW_FRAMES, AnchorMode
from mpact_policy.shoulders import with_steady_shoulders
from mpact_policy.tracker import Tracker

OPEN_FINGERS_RAD = np.zeros(len(g1.FINGER_JOINTS))


class Policy(Protocol):
    """Anything that can follow a clip."""

    name: str

    def start(self, clip: MotionClip, anchor_mode: AnchorMode) -> None:
        """Forget the last clip."""

    def command(self, state: RobotState, frame: int) -> MotorCommand:
        """Answer the state of a robot that should now be at this frame."""


class SkillPolicy:
    """A tracker bundle, which encodes each window of the clip as a skill."""

    def __init__(self, model: TrackerModel) -> None:
        self.name = f"tracker {model.bundle.id}"
        self._model = model

    def start(self, clip: MotionClip, anchor_mode: AnchorMode) -> None:
        """Forget the last clip."""
        self._qpos = np.pad(clip.qpos, ((0, WINDOW_FRAMES), (0, 0)), "edge")
        self._tracker = Tracker(self._model, anchor_mode)

    def command(self, state: RobotState, frame: int) -> MotorCommand:
        """Answer the state of a robot that should now be at this frame."""
        self._tracker.observe(state)
        skill = self._tracker.skill(state, self._qpos[frame : frame + WINDOW_FRAMES + 1])
        body_rad = self._tracker.target_rad(skill)
        command = self._model.servo(np.concatenate([body_rad, OPEN_FINGERS_RAD]))
        return with_steady_shoulders(command, state.joint_rad)
