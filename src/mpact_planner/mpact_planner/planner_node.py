"""The planner node: the `perform_task` action, by the language planner or by M-PACT."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from mpact_msgs.action import MoveHand, PerformTask

from mpact_core import g1
from mpact_core.errors import InputError, MotionError, MpactError, UnreachableError
from mpact_core.hand import HandGoal
from mpact_core.instruction import checked_instruction
from mpact_core.kinematics import Kinematics
from mpact_node import interface
from mpact_node.messages import to_floats32, to_goal_message, to_ns, to_time
from mpact_node.motion_node import REPLY_TIMEOUT_S, MotionNode, conclude
from mpact_node.node import run_node
from mpact_perception.clip import PATCH_WIDTH
from mpact_planner.decoder import Decoder
from mpact_planner.language import (
    MOTION_S,
    REPLAN_TICKS,
    Intent,
    LanguagePlanner,
    load_language_planner,
)
from mpact_planner.messages import from_sequence_message, to_decision_message
from mpact_planner.predictor import Candidate, Decision, Observation, Predictor
from mpact_planner.sequence import perform_sequence
from mpact_planner.settings import PlannerSettings
from mpact_planner.task import Abstained, perform_task
from mpact_policy.skills.choreography import MAX_SECONDS


class PlannerNode(MotionNode):
    """Is the task loop's `Body`."""

    def __init__(self) -> None:
        super().__init__("planner")
        self._settings = settings = self.declare_settings(PlannerSettings)
        self._decoder = Decoder(Path(settings.decoder))
        self._predictor, self._state_predictor = (
            Predictor(Path(folder), self._decoder, settings) if folder else None
            for folder in (settings.predictor, settings.state_predictor)
        )
        if self._state_predictor:
            self._state_predictor.bundle.require("context", ["state"])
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
                result.message = await self._route(goal.request)
            result.done = True
        except MpactError as error:
            result.message, result.abstained = str(error), isinstance(error, Abstained)
        conclude(goal, succeeded=result.done)
        return result

    async def _route(self, request: PerformTask.Goal) -> str:
        """Returns how it ended."""
        has_recording = bool(request.recording.primitives)
        if has_recording + request.state_only + bool(request.instruction) > 1:
            raise InputError("give only one of an instruction, state_only and a recording")
        await self.until(
            self._move_hand.server_is_ready, "the IK node is not running", REPLY_TIMEOUT_S
        )
        if has_recording:
            sequence = from_sequence_message(request.recording)
            await self._catch_up()
            return await perform_sequence(sequence, self._decoder, self, self._count_primitive)
        if not request.state_only:
            await self._obey(checked_instruction(request.instruction))
        elif self._state_predictor:
            await perform_task("", self._state_predictor, self, self._settings.max_primitives)
        else:
            raise InputError("this stack has no state predictor; name one with --state-predictor")
        return "done"

    async def _obey(self, instruction: str) -> None:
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
        await self.until(
            self._encoder.service_is_ready, "the context node is not running", REPLY_TIMEOUT_S
        )
        await self._catch_up()
        message = interface.ENCODE_CONTEXT.type.Request(not_before=to_time(self._now_ns), **request)
        if not (context := await self._unless_cancelled(self._encoder.call_async(message))).success:
            raise MotionError(context.message)
        return context

    async def observe(self, instruction: str, predictor: Predictor) -> Observation:
        text = image = None
        self._side, self._image_stamp = predictor.side, to_time(0)
        await self._catch_up()
        if predictor.reads_image or predictor.reads_text:
            context = await self._encode(
                instruction=instruction,
                pooled=predictor.paper_form,
                text_only=not predictor.reads_image,
            )
            text, self._image_stamp = np.asarray(context.text_features), context.image_stamp
        if predictor.reads_image:
            image = np.asarray(context.image_features)
            image = image if predictor.paper_form else image.reshape(-1, PATCH_WIDTH)
        hand = self._kinematics.felt_hand(self.state, predictor.side)
        return Observation(hand, instruction, text, image)

    async def move(self, goal: HandGoal, started: Callable[[], None] = lambda: None) -> None:
        has_started = False

        def on_progress(message: Any) -> None:
            nonlocal has_started
            if not has_started:
                has_started = True
                started()
            self._look_again_at(to_ns(message.feedback.end))

        sent = self._move_hand.send_goal_async(to_goal_message(goal, self._now_ns), on_progress)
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

    def announce(self, observation: Observation, decision: Decision, chosen: Candidate) -> None:
        self._result.primitives += not decision.done
        message = to_decision_message(observation, decision, chosen, self._side)
        message.header.stamp, message.image_stamp = to_time(self._now_ns), self._image_stamp
        self._decisions.publish(message)

    async def _catch_up(self) -> None:
        """Wait for the task's own time, and go on from the newest state's."""
        self._now_ns = (await self.state_from(self._now_ns)).stamp_ns

    def _count_primitive(self) -> None:
        self._result.primitives += 1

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
