"""One tick of Spectral Skills: reference window to skill, and skill to joint targets."""

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.state import RobotState
from mpact_policy.model import TrackerModel
from mpact_policy.observation import HISTORY_ROWS, AnchorMode, anchor, anchored_frames, history_row
from mpact_policy.waist import WaistRelief


class Tracker:
    """The encoder and the policy, with the history of states that the policy reads."""

    def __init__(self, model: TrackerModel, anchor_mode: AnchorMode) -> None:
        self._model = model
        self._anchor_mode = anchor_mode
        self._history: Floats | None = None
        self._stamp_ns = 0
        self._waist = WaistRelief(model)

    def observe(self, state: RobotState) -> None:
        """Add this tick's state to the history; the first, or one after a gap, fills all of it."""
        row = history_row(state, self._model.default_pose_rad)
        gap_ns, self._stamp_ns = state.stamp_ns - self._stamp_ns, state.stamp_ns
        if self._history is None or gap_ns > HISTORY_ROWS * g1.TICK_NS:
            self._history = np.tile(row, (HISTORY_ROWS, 1)).astype(np.float32)
        self._history[:-1] = self._history[1:]
        self._history[-1] = row
        self._waist.observe(state)

    def skill(self, state: RobotState, reference_qpos: Floats) -> Floats:
        """Encode the reference: row 0 is where the robot should be now, then come ten more."""
        seen_from = anchor(self._anchor_mode, state, reference_qpos[0])
        return self._model.skill(anchored_frames(reference_qpos[1:], *seen_from))

    def target_rad(self, skill: Floats) -> Floats:
        """Targets for the 29 body joints, from the states observed so far."""
        assert self._history is not None, "observe a state first"
        return self._model.target_rad(self._history, self._waist.applied_to(skill))
