"""The controller: the reference stream, turned into joint targets for each state."""

from dataclasses import replace

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.motion import QPOS_SIZE
from mpact_core.state import JointCommand, RobotState
from mpact_policy.model import TrackerModel
from mpact_policy.observation import SKILL_SIZE
from mpact_policy.reference import WINDOW_JOINTS, ReferenceStream
from mpact_policy.tracker import Tracker


class Controller:
    """Makes the robot follow its reference.

    In whole-body mode that goes through the skill encoder and the tracker. In arms mode, where
    Unitree's controller balances, the reference itself is the target.
    """

    def __init__(
        self, model: TrackerModel, control: g1.Control = "whole-body", *, odometry: bool = True
    ) -> None:
        self.reference = ReferenceStream(model.default_pose_rad, model.standing_height_m)
        self.window: Floats = np.empty(0)  # of the last step
        self.skill: Floats = np.zeros(SKILL_SIZE)  # the last that the tracker was given
        self._tracker = Tracker(model, "odometry" if odometry else "heading")
        self._balances = control == "whole-body"

    def step(self, state: RobotState, *, in_control: bool) -> JointCommand:
        """Answer one state from the reference alone."""
        return self.answer(state, self.look_ahead(state, in_control=in_control))

    def look_ahead(self, state: RobotState, *, in_control: bool) -> Floats:
        """This tick's window of the reference.

        While another is in control it follows the robot, ready to take over without a jump.
        """
        if not in_control or not self.window.size:
            # In arms mode the last targets already allow for what a hand carries.
            as_held = state if self._balances else replace(state, joint_rad=state.last_target_rad)
            self.reference.stand_at(as_held)
        self.window = self.reference.window(state.stamp_ns)
        return self.window

    def answer(self, state: RobotState, window: Floats) -> JointCommand:
        """The targets that follow a window."""
        if not self._balances:
            return JointCommand(state.stamp_ns, window[1, WINDOW_JOINTS])
        return self.carry_out(state, window, self.encode(state, window))

    def encode(self, state: RobotState, window: Floats) -> Floats:
        """The skill that stands for a window, as seen from where the robot is."""
        return self._tracker.skill(state, window[:, :QPOS_SIZE])

    def carry_out(self, state: RobotState, window: Floats, skill: Floats) -> JointCommand:
        """The targets by which the body follows a skill, and the fingers the window."""
        self.observe(state)
        self.skill = skill
        body_rad = self._tracker.target_rad(skill)
        return JointCommand(state.stamp_ns, np.concatenate([body_rad, window[1, QPOS_SIZE:]]))

    def warm_up(self, state: RobotState) -> None:
        """Do the last tick's sums again, to bring their code and weights back into the cache."""
        if self._balances:
            self._tracker.target_rad(self.encode(state, self.window))

    def observe(self, state: RobotState) -> None:
        """Take note of a tick that needs no answer."""
        if self._balances:
            self._tracker.observe(state)
