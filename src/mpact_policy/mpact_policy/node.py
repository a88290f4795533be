"""The tracker node: answers every robot state at once."""

from pathlib import Path
from typing import Any

import numpy as np
from mpact_msgs.msg import Reference

from mpact_core.errors import InputError, MotionError, MpactError
from mpact_core.motion import QPOS_SIZE, MotionClip
from mpact_core.processes import claim_real_time
from mpact_core.state import RobotState
from mpact_node import interface
from mpact_node.messages import from_trajectory, to_command_message, to_ns, to_time
from mpact_node.node import StackNode, run_node
from mpact_policy.controller import make_controller
from mpact_policy.model import TrackerModel
from mpact_policy.settings import TrackerSettings

_PRIORITY = 10
_MAX_LEAD_NS = 1_000_000_000


class TrackerNode(StackNode):
    def __init__(self) -> None:
        super().__init__("tracker")
        self._settings = settings = self.declare_settings(TrackerSettings)
        model = TrackerModel(Path(settings.tracker))
        self._controller = make_controller(settings.control, model, odometry=settings.odometry)
        self._state: RobotState | None = None
        self._commands = interface.JOINT_COMMAND.publisher(self)
        self._references = interface.REFERENCE.publisher(self)
        self.on_robot_state(self._answer)
        self.serve(interface.FOLLOW_ARM_PATH, self._follow)
        self.serve(interface.PLAY_MOTION, self._play)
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
        frames = np.ravel(self._controller.window)
        self._references.publish(Reference(stamp=self._command.stamp, frames=frames))

    def _follow(self, request: Any, response: Any) -> Any:
        try:
            path, now_ns = from_trajectory(request.path), self._now_ns()
            start_ns = max(now_ns, to_ns(request.path.header.stamp))
            if start_ns > now_ns + _MAX_LEAD_NS:
                raise InputError("the path's stamp is more than a second ahead of the robot's time")
            self._controller.reference.follow(path, start_ns)
            response.accepted, response.end = True, to_time(start_ns + path.duration_ns)
        except MpactError as error:
            response.message = str(error)
        return response

    def _play(self, request: Any, response: Any) -> Any:
        try:
            if self._settings.control != "whole-body":
                raise MotionError("a whole-body motion cannot be played in arms mode")
            if len(request.qpos) % QPOS_SIZE:
                raise InputError(f"qpos must hold rows of {QPOS_SIZE} numbers")
            clip = MotionClip("to play", "", np.reshape(request.qpos, (-1, QPOS_SIZE)))
            response.end = to_time(self._controller.reference.play(clip, self._now_ns()))
            response.accepted = True
        except MpactError as error:
            response.message = str(error)
        return response

    def _brake(self, _: Any, response: Any) -> Any:
        if self._state:
            self._controller.reference.brake(self._state.stamp_ns)
        response.success = True
        return response

    def _now_ns(self) -> int:
        if not (self._state and self._state.following):
            raise MotionError("the supervisor is not passing on the tracker's commands")
        return self._state.stamp_ns


def main() -> None:
    run_node(TrackerNode)


if __name__ == "__main__":
    main()
