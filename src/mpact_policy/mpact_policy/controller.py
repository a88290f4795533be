"""The whole-body controller: the reference stream, carried out by the tracker."""

import numpy as np

from mpact_core import g1
from mpact_core.state import JointCommand, RobotState
from mpact_policy.model import TrackerModel
from mpact_policy.observation import AnchorMode
from mpact_policy.reference import ReferenceStream
from mpact_policy.tracker import Tracker

_QPOS_SIZE = 7 + len(g1.BODY_JOINTS)


class WholeBodyController:
    """Stands, and moves the arms along the paths written into `reference`."""

    def __init__(self, model: TrackerModel, anchor_mode: AnchorMode = "odometry") -> None:
        self.reference = ReferenceStream(model.default_pose_rad, model.standing_height_m)
        self._tracker = Tracker(model, anchor_mode)
        self._started = False

    def step(self, state: RobotState, *, in_control: bool) -> JointCommand:
        """Answer one state. While another is in control, stay ready to take over without a jump."""
        if not (in_control and self._started):
            self.reference.stand_at(state)
        self._started = True
        window = self.reference.window(state.stamp_ns)
        self._tracker.observe(state)
        body_rad = self._tracker.target_rad(self._tracker.skill(state, window[:, :_QPOS_SIZE]))
        return JointCommand(state.stamp_ns, np.concatenate([body_rad, window[1, _QPOS_SIZE:]]))

    def observe(self, state: RobotState) -> None:
        """Keep the history fresh on a tick that needs no answer."""
        self._tracker.observe(state)
