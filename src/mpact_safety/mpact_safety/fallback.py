"""The supervisor's own controller, which takes over when the tracker's commands cannot be used."""

from mpact_core.arrays import Floats
from mpact_core.state import RobotState
from mpact_policy.controller import Controller

_LOWERING_RAD_S = 0.4  # on average; slow enough to stop at whatever is in the way


class Fallback:
    """Stands with the arms where they were; can give way with them, or lower them."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._in_control = False
        self._lowered_ns: int | None = None

    def stand_by(self, state: RobotState) -> None:
        self._controller.observe(state)
        self._in_control, self._lowered_ns = False, None

    def target_rad(self, state: RobotState, *, give_way: bool, lower: bool) -> Floats:
        """Giving way moves the reference to wherever the arms are pushed, and ends any lowering."""
        command = self._controller.step(state, in_control=self._in_control and not give_way)
        self._in_control = True
        if not lower:
            self._lowered_ns = None
        elif give_way:
            self._lowered_ns = state.stamp_ns
        elif self._lowered_ns is None:
            self._controller.reference.stand_at(state)
            self._lowered_ns = self._controller.reference.lower_arms(
                state.stamp_ns, _LOWERING_RAD_S
            )
        return command.target_rad

    def has_lowered(self, state: RobotState) -> bool:
        return self._lowered_ns is not None and state.stamp_ns >= self._lowered_ns
