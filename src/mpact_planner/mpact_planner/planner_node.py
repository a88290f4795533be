"""The planner node: the `perform_task` action, by the language planner or by M-PACT."""

from typing import Any

import numpy as np
from mpact_msgs import msg
from mpact_msgs.action import MoveHand, PerformTask

from mpact_core import g1
from mpact_core.errors import InputError, MotionError, MpactError, UnreachableError
from mpact_core.hand import APERTURE, ROTATION, TRANSLATION, HandGoal
from mpact_core.kinematics import Kinematics
from mpact_node import interface
from mpact_node.messages import (
    to_floats32,
    to_goal_message,
    to_ns,
    to_pose,
    to_sequence,
    to_time,
    to_vector,
)
from mpact_node.motion_node import REPLY_TIMEOUT_S, MotionNode, conclude
from mpact_node.node import run_node
from mpact_planner.clip import PATCH_WIDTH
from mpact_planner.instruction import checked_instruction
from mpact_planner.language import (
    MOTION_S,
    REPLAN_TICKS,
    Intent,
    LanguagePlanner,
    load_language_planner,
)
from mpact_planner.predictor import Decision, Observation, Predictor
from mpact_planner.settings import PlannerSettings
from mpact_planner.task import perform_task
from mpact_policy.skills.choreography import MAX_SECONDS


class PlannerNode(MotionNode):
    """Is the task loop's `Body`."""

    def __init__(self) -> None:
        super().__init__("planner")
        self._settings = self.declare_settings(PlannerSettings)
        self._predictor = Predictor(self._settings) if self._settings.predictor else None
        self._language = load_language_planner(self._settings)
        self._follow_plan = interface.FOLLOW_PLAN.client(self)
        self._kinematics = Kinematics(*self._settings.build)
        self._encoder = interface.ENCODE_CONTEXT.client(self)
        self._move_hand = interface.MOVE_HAND.client(self)
        self._decisions = interface.DECISION.publisher(self, interface.KEPT)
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
                await self._route(instruction)
            result.done, result.message = True, "done"
        except MpactError as error:
            result.message = str(error)
        conclude(goal, succeeded=result.done)
        return result

    async def _route(self, instruction: str) -> None:
        intent = None
        if self._language:
            context = await self._encode(instruction=instruction, text_only=True)
            intent = self._language.understand(instruction, np.asarray(context.text_features))
        if self._language and intent:
            self._result.skill = intent.skill
            await self._move_body(self._language, intent)
        elif self._predictor:
            await perform_task(instruction, self._predictor, self, self._settings.max_primitives)
        else:
            raise InputError(f"no planner knows {instruction!r}; `mpact skill` lists the motions")

    async def _move_body(self, language: LanguagePlanner, intent: Intent) -> None:
        seconds, rng = self._goal.request.seconds or MOTION_S, np.random.default_rng(0)
        if not 0 < seconds <= MAX_SECONDS:
            raise InputError(f"seconds must be from 0 to {MAX_SECONDS:g}, not {seconds}")
        start_ns, is_first = (await self.state_from(self._now_ns)).stamp_ns, True
        try:
            while (now_ns := self.state.stamp_ns) < start_ns + seconds * 1e9:
                skills = to_floats32(language.plan(intent, self.recent_states or [self.state], rng))
                request = interface.FOLLOW_PLAN.type.Request(
                    name=intent.skill, stamp=to_time(now_ns), skills=skills, is_first=is_first
                )
                if not (
                    reply := await self._unless_cancelled(self._follow_plan.call_async(request))
                ).accepted:
                    raise MotionError(reply.message)
                is_first = False
                self._look_again_at(now_ns + REPLAN_TICKS * g1.TICK_NS)
                await self.while_moving(self._goal, lambda: self.stamp_ns >= self._now_ns)
        finally:
            ended = self._follow_plan.call_async(interface.FOLLOW_PLAN.type.Request())
            await self.reply(ended, "the tracker node is not answering", REPLY_TIMEOUT_S)

    async def _encode(self, **request: Any) -> Any:
        self._now_ns = (await self.state_from(self._now_ns)).stamp_ns
        message = interface.ENCODE_CONTEXT.type.Request(not_before=to_time(self._now_ns), **request)
        if not (context := await self._unless_cancelled(self._encoder.call_async(message))).success:
            raise MotionError(context.message)
        return context

    async def observe(self, instruction: str, side: g1.Side, *, pooled: bool) -> Observation:
        context = await self._encode(instruction=instruction, pooled=pooled)
        self._side = side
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
            side=self._side,
            start=to_pose(hand),
            start_aperture_m=float(hand.aperture_m[0]),
            image_stamp=self._image_stamp,
            primitive=msg.Primitive(
                translation_code=primitive.translation_code,
                aperture_code=primitive.aperture_code,
                rotation_latent=primitive.rotation_latent,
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
        self._look_again_at(to_ns(message.feedback.end))

    def _look_again_at(self, stamp_ns: int) -> None:
        self._now_ns = max(self._now_ns, stamp_ns)
        if self._goal.is_active:
            self._goal.publish_feedback(
                PerformTask.Feedback(
                    primitives=self._result.primitives, next_observation=to_time(stamp_ns)
                )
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
