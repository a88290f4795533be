"""The executive: carries out one instruction at a time, step by step."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mpact_core.errors import InputError, MotionError, require_choice
from mpact_core.instruction import checked_instruction
from mpact_core.kinematics import Kinematics
from mpact_core.results import WAS_RESET
from mpact_core.steps import Arm, Go, Move, Pick, Place, Skill, Step, Stop, Task, Touch
from mpact_ik.planner import ArmPlanner
from mpact_planner.arm_step import move_arms
from mpact_planner.context import TaskContext
from mpact_planner.decoder import Decoder
from mpact_planner.hand_senses import HandSenses
from mpact_planner.known_names import known_names, predictor_tasks
from mpact_planner.manipulation.manipulator import Manipulator
from mpact_planner.navigation.navigator import Navigator
from mpact_planner.predictor import Predictor
from mpact_planner.predictor_body import PredictorBody
from mpact_planner.sentences import Declined, is_stop, parse
from mpact_planner.sequence import perform_sequence
from mpact_planner.settings import PlannerSettings
from mpact_planner.skill_step import SkillPerformer
from mpact_planner.task import Abstained, perform_task
from mpact_planner.taught.performer import TaskPerformer
from mpact_policy.link import BodyLink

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
        self.arms = ArmPlanner(settings)
        self.manipulator = Manipulator(settings, self.arms)
        self.navigator = Navigator(settings, self.arms)
        self.taught = TaskPerformer(settings, self.manipulator, self.decoder)
        self._skills = SkillPerformer(settings)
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
            self._note_what_is_held(task)
            if self._running is task.body:
                self._running = None

    def forget(self) -> None:
        """End the running task, because the robot has been reset or has restarted."""
        self.navigator.forget()
        if self._running:
            self._running.interrupt(WAS_RESET)

    async def _route(self, task: TaskContext) -> str:
        request = task.request
        if request.steps:
            self._require_known(request.steps)
            await self._run_steps(task, request.steps)
        elif request.goal:
            self._take_over(task)
            return await self.navigator.go_to(
                task.body, lambda names: task.look(*names), request.goal
            )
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
            self._take_over(task)
            await self._run_predictor(task, "", self.state_predictor)
        else:
            await self._run_steps(task, await self._understand(task))
        return DONE

    async def _understand(self, task: TaskContext) -> Sequence[Step]:
        text = task.request.instruction
        if is_stop(text):  # before any file is read, for a broken one must not stand in its way
            return [Stop()]
        known = replace(known_names(self.settings), places=list(self.navigator.places.all()))
        try:
            order = parse(text, known)
        except Declined as declined:
            # A bundle lists only its commonest instructions, so it is asked about unknown words.
            if self.predictor and predictor_tasks(self.settings) and declined.may_be_a_name:
                observation = await self._body(task).observe(
                    checked_instruction(text), self.predictor
                )
                if self.predictor.decide(observation).known_probability >= 0.5:
                    return [Task(checked_instruction(text))]
            raise
        if order.must_hold:
            self._require_held(task, order.must_hold)
        self._require_known(order.steps)
        return order.steps

    def _require_known(self, steps: Sequence[Step]) -> None:
        """Refuse a wrong name before the first step, not when its own step comes."""
        for step in steps:
            if isinstance(step, Skill):
                require_choice("skill", step.name, known_names(self.settings).skills)
            if isinstance(step, Go):
                self.navigator.places.find(step.place)
            if isinstance(step, Task) and (self.taught.own.find(step.name) or not self.predictor):
                self.taught.own.load(step.name)

    def _require_held(self, task: TaskContext, name: str) -> None:
        """See to it that the next place puts down what the sentence named."""
        if not self.manipulator.turn_to_held(task.body.state, name):
            held = [held.name for held in self.manipulator.holding(task.body.state).values()]
            holds = f"the {' and the '.join(held)}" if held else "nothing"
            raise Abstained(f"cannot put the {name} down: it holds {holds}")

    async def _run_steps(self, task: TaskContext, steps: Sequence[Step]) -> None:
        self._take_over(task)
        task.result.steps = list(steps)
        senses = HandSenses(task)
        for step, following in zip(steps, [*steps[1:], None], strict=True):
            self._note_what_is_held(task)
            task.report()
            await self._run_step(task, senses, step, following)
            if isinstance(step, Move | Go):
                self._require_still_held(task)
            task.result.steps_done += 1
        senses.announce_done()

    async def _run_step(
        self, task: TaskContext, senses: HandSenses, step: Step, following: Step | None
    ) -> None:
        body = task.body
        match step:
            case Move():
                await self.navigator.move(body, step)
            case Go():
                later = task.result.steps[task.result.steps_done + 1 :]
                await self.navigator.go(body, lambda names: task.look(*names), step, later)
                await task.senses.forget_scene()  # what was seen on the way, from afar, misleads
            case Skill():
                await self._skills.perform(task, step)
            case Touch():
                await _stand_for_hand_step(body)
                await self.manipulator.touch(body, senses, step)
            case Pick():
                await _stand_for_hand_step(body)
                then = following if isinstance(following, Place) else None
                await self.manipulator.pick(body, senses, step, then)
            case Place():
                if not _follows_a_pick(task):  # whose hand is still rising, and must not be braked
                    await _stand_for_hand_step(body)
                await self.manipulator.place(body, senses, step)
            case Arm():
                await move_arms(task, self.arms, step)
            case Task() if self.taught.own.find(step.name):
                await _stand_for_hand_step(body)
                await self.taught.perform(task, senses, step.name)
            case Task():
                if not self.predictor:
                    raise InputError(f'the task "{step.name}" has been removed')
                await self._run_predictor(task, step.name, self.predictor)
            case Stop():
                await body.halt()
                await body.stand_still()

    async def _run_predictor(self, task: TaskContext, words: str, predictor: Predictor) -> None:
        await perform_task(words, predictor, self._body(task), self.settings.max_primitives)

    def _require_still_held(self, task: TaskContext) -> None:
        holding = self.manipulator.holding(task.body.state)
        for side, name in task.result.holding.items():
            if side not in holding:
                raise MotionError(f"the {name} slipped from the {side} hand on the way")

    def _note_what_is_held(self, task: TaskContext) -> None:
        holding = self.manipulator.holding(task.body.state)
        task.result.holding = {side: held.name for side, held in holding.items()}

    def _body(self, task: TaskContext) -> PredictorBody:
        return PredictorBody(task, self.arms, self._kinematics)

    def _take_over(self, task: TaskContext) -> None:
        if self._running:
            self._running.interrupt(f"{task.body.name} took over")
        self._running = task.body


async def _stand_for_hand_step(body: BodyLink) -> None:
    await body.wait_until(await body.hold("base"))
    await body.stand_still()


def _follows_a_pick(task: TaskContext) -> bool:
    done = task.result.steps[: task.result.steps_done]
    return bool(done) and isinstance(done[-1], Pick)


def _count_primitive(task: TaskContext) -> None:
    task.result.primitives += 1
