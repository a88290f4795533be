"""The tracker node: answers every robot state at once."""

from pathlib import Path
from typing import Any

import numpy as np
from mpact_msgs.msg import Reference

from mpact_core.errors import InputError, MotionError
from mpact_core.processes import claim_real_time
from mpact_core.state import RobotState
from mpact_node import interface
from mpact_node.messages import from_trajectory, to_command_message, to_ns, to_time
from mpact_node.motion_node import NOT_FOLLOWING
from mpact_node.node import StackNode, run_node
from mpact_policy.model import TrackerModel
from mpact_policy.settings import TrackerSettings
from mpact_policy.skills.performer import Performer, node_controller
from mpact_policy.skills.server import SkillServer, accepting

_PRIORITY = 10
_MAX_LEAD_NS = 1_000_000_000


class TrackerNode(StackNode):
    def __init__(self) -> None:
        super().__init__("tracker")
        settings = self.declare_settings(TrackerSettings)
        model = TrackerModel(Path(settings.tracker))
        self._controller = controller = node_controller(model, settings)
        self._performer = controller if isinstance(controller, Performer) else None
        self._state: RobotState | None = None
        self._commands = interface.JOINT_COMMAND.publisher(self)
        self._references = interface.REFERENCE.publisher(self)
        self.on_robot_state(self._answer)
        self.serve(interface.FOLLOW_ARM_PATH, accepting(self._follow))
        SkillServer(self, self._performer_in_control, self._now_ns).announce(self._performer)
        self.serve(interface.BRAKE_ARMS, self._brake)
        claim_real_time(_PRIORITY)

    def _answer(self, state: RobotState) -> None:
        # Lock step repeats a state while it waits; that must not enter the history twice.
        if self._state is None or state.stamp_ns != self._state.stamp_ns:
            self._command = to_command_message(
                self._controller.step(state, in_control=state.following)
            )
        self._state = state
        self._commands.publish(self._command)
        reference = Reference(stamp=self._command.stamp, frames=np.ravel(self._controller.window))
        if self._performer:
            reference.skill, reference.source = (
                self._performer.skill.astype(np.float32),
                self._performer.playing,
            )
        self._references.publish(reference)

    def _follow(self, request: Any, response: Any) -> None:
        path, now_ns = from_trajectory(request.path), self._now_ns()
        start_ns = max(now_ns, to_ns(request.path.header.stamp))
        if start_ns > now_ns + _MAX_LEAD_NS:
            raise InputError("the path's stamp is more than a second ahead of the robot's time")
        self._controller.reference.follow(path, start_ns)
        response.end = to_time(start_ns + path.duration_ns)

    def _brake(self, _: Any, response: Any) -> Any:
        if self._state:
            self._controller.reference.brake(self._state.stamp_ns)
        response.success = True
        return response

    def _performer_in_control(self) -> Performer:
        if not self._performer:
            raise MotionError("whole-body motion needs whole-body mode, and this is arms mode")
        self._now_ns()
        return self._performer

    def _now_ns(self) -> int:
        if not (self._state and self._state.following):
            raise MotionError(NOT_FOLLOWING)
        return self._state.stamp_ns


def main() -> None:
    run_node(TrackerNode)


if __name__ == "__main__":
    main()
