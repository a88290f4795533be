"""The planner node: the predictor and the decoder, behind the `perform_task` action."""

from typing import Any

import numpy as np
from mpact_msgs import msg
from mpact_msgs.action import MoveHand, PerformTask

from mpact_core import g1
from mpact_core.errors import MotionError, MpactError, UnreachableError
from mpact_core.hand import APERTURE, ROTATION, TRANSLATION, HandGoal
from mpact_core.kinematics import Kinematics
from mpact_node import interface
from mpact_node.messages import to_goal_message, to_ns, to_pose, to_sequence, to_time, to_vector
from mpact_node.motion_node import REPLY_TIMEOUT_S, MotionNode, conclude
from mpact_node.node import run_node
from mpact_planner.clip import PATCH_WIDTH
from mpact_planner.instruction import checked_instruction
from mpact_planner.predictor import Decision, Observation, Predictor
from mpact_planner.settings import PlannerSettings
from mpact_planner.task import perform_task


class PlannerNode(MotionNode):
    """Is the task loop's `Body`."""

    def __init__(self) -> None:
        super().__init__("planner")
        self._settings = self.declare_settings(PlannerSettings)
        self._predictor = Predictor(self._settings)
        self._kinematics = Kinematics(*self._settings.build)
        self._encoder = interface.ENCODE_CONTEXT.client(self)
        self._move_hand = interface.MOVE_HAND.client(self)
        self._decisions = interface.DECISION.publisher(self)
        self.serve_action(interface.PERFORM_TASK, self._execute)
        self.start_heartbeat()

    async def _execute(self, goal: Any) -> PerformTask.Result:
        result = PerformTask.Result()
        try:
            with self.only_goal():
                self._goal, self._result, self._now_ns = (
                    goal,
                    result,
                    to_ns(goal.request.not_before),
                )
                instruction = checked_instruction(goal.request.instruction)
                await self.until(
                    lambda: self._encoder.service_is_ready() and self._move_hand.server_is_ready(),
                    "the context node or the IK node is not running",
                    REPLY_TIMEOUT_S,
                )
                await perform_task(
                    instruction, self._predictor, self, self._settings.max_primitives
                )
            result.done, result.message = True, "done"
        except MpactError as error:
            result.message = str(error)
        conclude(goal, succeeded=result.done)
        return result

    async def observe(self, instruction: str, side: g1.Side, *, pooled: bool) -> Observation:
        self._now_ns = (await self.state_from(self._now_ns)).stamp_ns
        request = interface.ENCODE_CONTEXT.type.Request(
            instruction=instruction, not_before=to_time(self._now_ns), pooled=pooled
        )
        context = await self._unless_cancelled(self._encoder.call_async(request))
        if not context.success:
            raise MotionError(context.message)
        self._image_stamp = context.image_stamp
        image = np.asarray(context.image_features)
        hand = self._kinematics.hand_in_torso(self.state.joint_rad, side)
        return Observation(
            image if pooled else image.reshape(-1, PATCH_WIDTH),
            np.asarray(context.text_features),
            hand,
        )

    async def move(self, goal: HandGoal) -> None:
        sent = self._move_hand.send_goal_async(
            to_goal_message(goal, self._now_ns), self._on_progress
        )
        handle = await self.reply(sent, "the IK node did not take the goal", REPLY_TIMEOUT_S)
        ended = handle.get_result_async()
        try:
            result = (await self._unless_cancelled(ended)).result
        except MotionError:
            handle.cancel_goal_async()
            await self.reply(ended, "the IK node did not stop", REPLY_TIMEOUT_S)
            raise
        if result.outcome != MoveHand.Result.REACHED:
            unreachable = result.outcome == MoveHand.Result.UNREACHABLE
            raise (UnreachableError if unreachable else MotionError)(result.message)

    def announce(self, observation: Observation, decision: Decision) -> None:
        self._result.primitives += not decision.done
        primitive, effect, hand = decision.primitive, decision.effect, observation.hand_in_torso
        message = msg.PrimitiveDecision(
            instruction=self._goal.request.instruction,
            side=self._predictor.side,
            start=to_pose(hand),
            start_aperture_m=float(hand.aperture_m[0]),
            image_stamp=self._image_stamp,
            primitive=msg.Primitive(
                translation_code=primitive.translation_code,
                aperture_code=primitive.aperture_code,
                rotation_latent=primitive.rotation_latent,
                translation_residual_m=primitive.translation_residual_m,
                aperture_residual_m=float(primitive.aperture_residual_m[0]),
            ),
            effect=msg.HandEffect(
                translation_m=to_vector(effect[TRANSLATION]),
                rotation_rad=to_vector(effect[ROTATION]),
                aperture_m=float(effect[APERTURE][0]),
            ),
            done_probability=decision.done_probability,
            done=decision.done,
            candidate_probabilities=to_sequence(decision.candidate_probabilities),
            candidate_translations_m=list(
                map(to_vector, decision.candidate_effects[:, TRANSLATION])
            ),
        )
        message.header.stamp, message.header.frame_id = to_time(self._now_ns), g1.TORSO_FRAME
        self._decisions.publish(message)

    def _on_progress(self, message: Any) -> None:
        end = message.feedback.end
        self._now_ns = max(self._now_ns, to_ns(end))
        if self._goal.is_active:
            self._goal.publish_feedback(
                PerformTask.Feedback(primitives=self._result.primitives, next_observation=end)
            )

    async def _unless_cancelled(self, future: Any) -> Any:
        future.add_done_callback(lambda _: self.wake())
        await self.while_moving(self._goal, future.done)
        if self._goal.is_cancel_requested:
            raise MotionError("cancelled")
        return future.result()


def main() -> None:
    run_node(PlannerNode)


if __name__ == "__main__":
    main()
