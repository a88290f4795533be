"""Controllers: the reference stream, turned into joint targets for each state."""

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.motion import QPOS_SIZE
from mpact_core.state import JointCommand, RobotState
from mpact_policy.model import TrackerModel
from mpact_policy.observation import AnchorMode
from mpact_policy.reference import ReferenceStream
from mpact_policy.tracker import Tracker


class Controller:
    """The reference itself is the target.

    That serves arms mode, where Unitree's controller balances.
    """

    def __init__(self, model: TrackerModel) -> None:
        self.reference = ReferenceStream(model.default_pose_rad, model.standing_height_m)
        self.window: Floats = np.empty(0)  # of the last step

    def step(self, state: RobotState, *, in_control: bool) -> JointCommand:
        """Answer one state. While another is in control, stay ready to take over without a jump."""
        if not in_control or not self.window.size:
            self.reference.stand_at(state)
        self.window = self.reference.window(state.stamp_ns)
        return self.answer(state, self.window)

    def answer(self, state: RobotState, window: Floats) -> JointCommand:
        return JointCommand(state.stamp_ns, window[1, 7:])

    def observe(self, state: RobotState) -> None:
        """Take note of a tick that needs no answer."""


class WholeBodyController(Controller):
    """The body follows the reference through the skill encoder and the tracker."""

    def __init__(self, model: TrackerModel, anchor_mode: AnchorMode = "odometry") -> None:
        super().__init__(model)
        self._tracker = Tracker(model, anchor_mode)

    def answer(self, state: RobotState, window: Floats) -> JointCommand:
        return self.carry_out(state, window, self.encode(state, window))

    def encode(self, state: RobotState, window: Floats) -> Floats:
        return self._tracker.skill(state, window[:, :QPOS_SIZE])

    def carry_out(self, state: RobotState, window: Floats, skill: Floats) -> JointCommand:
        """The body follows the skill, and the fingers the window."""
        self.observe(state)
        body_rad = self._tracker.target_rad(skill)
        return JointCommand(state.stamp_ns, np.concatenate([body_rad, window[1, QPOS_SIZE:]]))

    def observe(self, state: RobotState) -> None:
        self._tracker.observe(state)


def make_controller(
    control: g1.Control, model: TrackerModel, *, odometry: bool = True
) -> Controller:
    if control == "arms":
        return Controller(model)
    return WholeBodyController(model, "odometry" if odometry else "heading")
