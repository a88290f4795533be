"""Another project's policy as a skill: the hand-over from mpact's tracker, and back."""

import numpy as np
from typing_extensions import override

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.state import RobotState
from mpact_policy.model import TrackerModel
from mpact_policy.observation import WINDOW_FRAMES, open_loop_frames
from mpact_policy.skills.clips import LEAD_IN_TICKS
from mpact_policy.skills.driving import COMMAND_LIFETIME_NS, FASTEST, SLOWEST
from mpact_policy.skills.foreign_policy import ForeignPolicy
from mpact_policy.skills.sources import Source

_HAND_OVER_TICKS = LEAD_IN_TICKS + 20


class ForeignSource(Source):
    """Our tracker takes the robot to the policy's first pose, and then stands by."""

    name = "policy"

    def __init__(self, policy: ForeignPolicy, model: TrackerModel) -> None:
        self.policy, self._model, self._ticks = policy, model, 0
        self.takes_velocity = not policy.has_clip
        self._velocity, self._velocity_ns = np.zeros(3), 0

    def command(self, velocity: Floats, stamp_ns: int) -> None:
        """Give a walking policy its velocity for the next half second."""
        self._velocity, self._velocity_ns = velocity.clip(SLOWEST, FASTEST), stamp_ns
        self.travel_m_s = self._velocity[:2]

    @override
    def next(self, state: RobotState) -> Floats:
        self._ticks += 1
        if self._ticks == _HAND_OVER_TICKS:
            self.policy.start(state)
        self.is_over = self.is_in_charge and self.policy.tick >= self.policy.ticks
        joint_rad = self.policy.first_joint_rad
        if self.is_in_charge:  # ready to take back a stand with the upper body as it is
            joint_rad = np.concatenate(
                [
                    self._model.default_pose_rad[g1.LEGS],
                    state.joint_rad[g1.LEGS.stop : g1.BODY.stop],
                ]
            )
        qpos = np.concatenate([[0, 0, self._model.standing_height_m, 1, 0, 0, 0], joint_rad])
        return self._model.skill(open_loop_frames(np.tile(qpos, (WINDOW_FRAMES + 1, 1))))

    @property
    def is_in_charge(self) -> bool:
        """Whether the lead-in is over, and the policy's own targets are used."""
        return self._ticks >= _HAND_OVER_TICKS

    def target_rad(self, state: RobotState) -> Floats:
        """The policy's answer to a state, for the body's joints."""
        is_fresh = state.stamp_ns - self._velocity_ns <= COMMAND_LIFETIME_NS
        return self.policy.target_rad(state, self._velocity * is_fresh)
