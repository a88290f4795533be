"""The tracker node's whole-body commands: the `perform` action, steering, plans and driving."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from mpact_msgs.action import Perform
from mpact_msgs.msg import Repertoire

from mpact_core.arrays import Floats
from mpact_core.errors import InputError, MpactError
from mpact_node import interface
from mpact_node.messages import to_ns
from mpact_node.motion_node import conclude
from mpact_node.node import StackNode
from mpact_policy.observation import SKILL_SIZE
from mpact_policy.skills.messages import from_perform_goal, from_steering, to_steering
from mpact_policy.skills.performer import FINISHED, Performer
from mpact_policy.skills.sources import Planned
from mpact_policy.skills.teleop import Teleop

_FEEDBACK_S = 0.1
_MAX_SKILL_NORM = 40.0  # the library's reach about half of this
_MAX_PLAN_AGE_NS, _MAX_VELOCITY_AGE_NS = 400_000_000, 500_000_000


class SkillServer:
    """`performer` raises a MotionError unless it is in control of the whole body."""

    def __init__(
        self, node: StackNode, performer: Callable[[], Performer], now_ns: Callable[[], int]
    ) -> None:
        self._node, self._performer, self._now_ns = node, performer, now_ns
        self._repertoires = interface.REPERTOIRE.publisher(node)
        node.serve_action(interface.PERFORM, self._perform)
        node.serve(interface.STEER, accepting(self._steer))
        node.serve(interface.FOLLOW_PLAN, accepting(self._follow_plan))
        self._teleop = Teleop(node, self._drive)

    def announce(self, performer: Performer | None) -> None:
        message = Repertoire()
        with suppress(MpactError):
            if performer:
                controls = performer.repertoire.library.controls
                message.skills, message.controls = performer.repertoire.names(), list(controls)
                message.lowest = [float(control.lowest) for control in controls.values()]
                message.highest = [float(control.highest) for control in controls.values()]
        self._repertoires.publish(message)

    async def _perform(self, goal: Any) -> Perform.Result:
        try:
            performer = self._performer()
            show = performer.perform(from_perform_goal(goal.request))
            timer = self._node.every(
                _FEEDBACK_S,
                lambda: goal.publish_feedback(Perform.Feedback(skill=performer.playing)),
            )
            await self._node.until(lambda: show.outcome or goal.is_cancel_requested)
            self._node.destroy_timer(timer)
            if not show.outcome:
                performer.stop()
            outcome = show.outcome
        except MpactError as error:
            outcome = str(error)
        conclude(goal, succeeded=outcome == FINISHED)
        return Perform.Result(finished=outcome == FINISHED, message=outcome)

    def _steer(self, request: Any, response: Any) -> None:
        performer = self._performer()
        performer.steer(from_steering(request.steer), release=request.release)
        response.steer = to_steering(performer.steering.wanted)

    def _follow_plan(self, request: Any, _: Any) -> None:
        performer, stamp_ns = self._performer(), to_ns(request.stamp)
        if not request.skills:
            if isinstance(performer.source, Planned):
                performer.stop()
            return
        if len(request.skills) % SKILL_SIZE or abs(stamp_ns - self._now_ns()) > _MAX_PLAN_AGE_NS:
            raise InputError(f"a plan must be fresh, and hold rows of {SKILL_SIZE} numbers")
        skills = np.reshape(request.skills, (-1, SKILL_SIZE))
        if not np.linalg.norm(skills, axis=1).max() <= _MAX_SKILL_NORM:
            raise InputError("the plan holds a skill that is not finite, or is far from any motion")
        performer.follow_plan(request.name, skills, stamp_ns, is_first=request.is_first)

    def _drive(self, velocity: Floats, stamp_ns: int) -> None:
        with suppress(MpactError):  # a topic has nobody to answer
            if not stamp_ns or self._now_ns() - stamp_ns < _MAX_VELOCITY_AGE_NS:
                self._performer().drive(velocity)


def accepting(handle: Callable[[Any, Any], None]) -> Callable[[Any, Any], Any]:
    """A service's handler that reports in `accepted` and `message`."""

    def handler(request: Any, response: Any) -> Any:
        try:
            handle(request, response)
            response.accepted = True
        except MpactError as error:
            response.message = str(error)
        return response

    return handler
