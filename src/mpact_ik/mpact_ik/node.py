"""The IK node: the `move_hand` action."""

from typing import Any

import numpy as np
from mpact_msgs.action import MoveHand
from mpact_msgs.msg import Reference

from mpact_core.errors import InputError, MotionError, MpactError, UnreachableError
from mpact_core.paths import BRAKING_NS, SETTLING_NS, ArmPath
from mpact_ik.planner import ArmPlanner
from mpact_ik.settings import IkSettings
from mpact_node import interface
from mpact_node.messages import (
    from_goal_message,
    from_reference_message,
    to_ns,
    to_time,
    to_trajectory,
)
from mpact_node.motion_node import REPLY_TIMEOUT_S, MotionNode, conclude
from mpact_node.node import run_node

_FEEDBACK_S = 0.2
_BLOCKED_M = 0.05  # pressing on something costs a centimetre or two
_OUTCOMES = {InputError: MoveHand.Result.INVALID, UnreachableError: MoveHand.Result.UNREACHABLE}


class IkNode(MotionNode):
    def __init__(self) -> None:
        super().__init__("ik")
        self._planner = ArmPlanner(self.declare_settings(IkSettings))
        self._reference: Reference | None = None
        interface.REFERENCE.subscribe(self, self._on_reference)
        self._follow = interface.FOLLOW_ARM_PATH.client(self)
        self._brake = interface.BRAKE_ARMS.client(self)
        self.serve_action(interface.MOVE_HAND, self._execute)
        self.start_heartbeat()

    def _on_reference(self, message: Reference) -> None:
        if np.isfinite(message.frames).all():
            self._reference = message
            self.wake()

    async def _execute(self, goal: Any) -> MoveHand.Result:
        result = MoveHand.Result(message="reached")
        try:
            with self.only_goal():
                path = await self._plan(goal.request)
                await self._carry_out(path, goal)
            result.position_error_m, result.angle_error_rad = self._planner.miss(path, self.state)
            if result.position_error_m > _BLOCKED_M:
                raise MotionError(
                    f"the hand stopped {result.position_error_m:.2f} m short; is it blocked?"
                )
        except MpactError as error:
            result.outcome = _OUTCOMES.get(type(error), MoveHand.Result.INTERRUPTED)
            result.message = str(error)
        conclude(goal, succeeded=result.outcome == MoveHand.Result.REACHED)
        return result

    async def _plan(self, request: MoveHand.Goal) -> ArmPath:
        hand_goal = from_goal_message(request)
        state = await self.state_from(to_ns(request.not_before))
        await self.until(
            lambda: (
                self._reference
                and to_ns(self._reference.stamp) >= state.stamp_ns
                and self._follow.service_is_ready()
            ),
            "the tracker node is not answering",
            REPLY_TIMEOUT_S,
        )
        return self._planner.plan(hand_goal, state, from_reference_message(self._reference)[0, 7:])

    async def _carry_out(self, path: ArmPath, goal: Any) -> None:
        request = interface.FOLLOW_ARM_PATH.type.Request(
            path=to_trajectory(path, self.state.stamp_ns)
        )
        reply = await self.reply(
            self._follow.call_async(request), "the tracker did not take the path", REPLY_TIMEOUT_S
        )
        if not reply.accepted:
            raise MotionError(reply.message)
        end_ns = to_ns(reply.end) + SETTLING_NS

        def report() -> None:
            left = (end_ns - self.stamp_ns) / (path.duration_ns + SETTLING_NS)
            goal.publish_feedback(
                MoveHand.Feedback(end=to_time(end_ns), progress=float(np.clip(1 - left, 0, 1)))
            )

        report()
        timer = self.every(_FEEDBACK_S, report)
        try:
            await self.while_moving(goal, lambda: self.state.stamp_ns >= end_ns)
        finally:
            self.destroy_timer(timer)
        if self.state.stamp_ns < end_ns:
            braked = self._brake.call_async(interface.BRAKE_ARMS.type.Request())
            await self.reply(braked, "the tracker did not brake", REPLY_TIMEOUT_S)
            await self.state_from(min(end_ns, self.state.stamp_ns + BRAKING_NS + SETTLING_NS))
            raise MotionError("cancelled")


def main() -> None:
    run_node(IkNode)


if __name__ == "__main__":
    main()
