"""The executive: carries out one instruction at a time, step by step."""

from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.errors import InputError, MotionError
from mpact_core.instruction import checked_instruction
from mpact_core.kinematics import Kinematics
from mpact_core.steps import Skill, Step, Stop
from mpact_ik.planner import ArmPlanner
from mpact_planner.context import TaskContext
from mpact_planner.decoder import Decoder
from mpact_planner.language import MOTION_S, REPLAN_TICKS, LanguagePlanner, load_language_planner
from mpact_planner.predictor import Predictor
from mpact_planner.predictor_body import PredictorBody
from mpact_planner.sequence import perform_sequence
from mpact_planner.settings import PlannerSettings
from mpact_planner.task import Abstained, perform_task
from mpact_policy.link import BodyLink
from mpact_policy.skills.choreography import Choreography, Cue

DONE = "done"


class Executive:
    """Holds the models that tasks use, and what the robot remembers from one task to the next."""

    def __init__(self, settings: PlannerSettings) -> None:
        self.settings = settings
        self.decoder = Decoder(Path(settings.decoder))
        self.predictor, self.state_predictor = (
            Predictor(Path(folder), self.decoder, settings) if folder else None
            for folder in (settings.predictor, settings.state_predictor)
        )
        if self.state_predictor:
            self.state_predictor.bundle.require("context", ["state"])
        self.language = load_language_planner(settings)
        self.arms = ArmPlanner(settings)
        self._kinematics = Kinematics(*settings.build)
        self._running: BodyLink | None = None

    async def perform(self, task: TaskContext) -> str:
        """Carry out a request, and return how it went; or raise an MpactError that says why not.

        It takes over from any task that is under way, unless it is not understood.
        """
        try:
            return await self._route(task)
        except Abstained:
            task.result.abstained = True
            raise
        finally:
            if self._running is task.body:
                self._running = None

    async def _route(self, task: TaskContext) -> str:
        request = task.request
        if request.steps:
            await self._run_steps(task, list(request.steps))
        elif request.recording:
            self._take_over(task)
            return await perform_sequence(
                request.recording, self.decoder, self._body(task), lambda: _count_primitive(task)
            )
        elif request.state_only:
            if not self.state_predictor:
                raise InputError(
                    "this stack has no state predictor; name one with --state-predictor"
                )
            await self._run_predictor(task, "", self.state_predictor)
        else:
            await self._obey(task, checked_instruction(request.instruction))
        return DONE

    async def _obey(self, task: TaskContext, instruction: str) -> None:
        intent = None
        if self.language:
            intent = self.language.understand(
                instruction, await task.senses.text_features(instruction)
            )
        if intent:
            await self._run_steps(task, [Skill(intent.skill)])
        elif self.predictor:
            await self._run_predictor(task, instruction, self.predictor)
        else:
            raise InputError(f"no planner knows {instruction!r}; `mpact skill` lists the motions")

    async def _run_steps(self, task: TaskContext, steps: list[Step]) -> None:
        self._take_over(task)
        task.result.steps = steps
        for step in steps:
            task.report()
            await self._run_step(task, step)
            task.result.steps_done += 1

    async def _run_step(self, task: TaskContext, step: Step) -> None:
        match step:
            case Skill():
                await self._play_skill(task, step)
            case Stop():
                await task.body.halt()
                await task.body.stand_still()
            case _:
                raise MotionError(f"this stack cannot carry out {step}")

    async def _play_skill(self, task: TaskContext, step: Skill) -> None:
        task.result.skill, seconds = step.name, step.seconds or task.request.seconds
        if self.language and step.name in self.language.skills:
            await flow(task.body, self.language, step.name, seconds or MOTION_S)
        else:
            await task.body.play(Choreography([Cue(skill=step.name)], seconds))

    async def _run_predictor(self, task: TaskContext, words: str, predictor: Predictor) -> None:
        self._take_over(task)
        await perform_task(words, predictor, self._body(task), self.settings.max_primitives)

    def _body(self, task: TaskContext) -> PredictorBody:
        return PredictorBody(task, self.arms, self._kinematics)

    def _take_over(self, task: TaskContext) -> None:
        if self._running:
            self._running.interrupt(f"{task.body.name} took over")
        self._running = task.body


async def flow(body: BodyLink, planner: LanguagePlanner, skill: str, seconds: float) -> None:
    """Play a skill by the language flow, which plans anew from the robot's states as it goes."""
    intent, rng = planner.intent_of(skill), np.random.default_rng(0)
    start_ns = body.state.stamp_ns
    while (now_ns := body.state.stamp_ns) < start_ns + seconds * 1e9:
        skills = planner.plan(intent, body.recent_states, rng)
        await body.follow_plan(skill, skills, now_ns, is_first=now_ns == start_ns)
        await body.wait_until(now_ns + REPLAN_TICKS * g1.TICK_NS)
    await body.hold()


def _count_primitive(task: TaskContext) -> None:
    task.result.primitives += 1
