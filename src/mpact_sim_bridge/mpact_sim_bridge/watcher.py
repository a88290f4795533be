"""Watching the stack that runs in this process."""

from collections import deque
from contextlib import suppress

from mpact.watching import REMEMBERED_TASKS, Abilities, HandDecision, Listener, TaskPhase
from mpact_core.arrays import RgbImage
from mpact_core.errors import MotionError
from mpact_core.hand import TRANSLATION
from mpact_core.results import TaskResult
from mpact_core.scene import Scene
from mpact_planner.context import AnnouncedDecision
from mpact_sim_bridge.in_process import InProcessStack

_FRAME_PERIOD_NS = 100_000_000


class InProcessWatcher:
    """Answers from the objects that the nodes would hold."""

    def __init__(self, stack: InProcessStack) -> None:
        self._stack = stack
        self._tasks = deque[TaskResult](maxlen=REMEMBERED_TASKS)
        self._task_count = 0
        self._listeners: list[Listener] = []

    def abilities(self) -> Abilities:
        """What the robot is, and what it can be asked for."""
        skills, controls = [], {}
        with suppress(MotionError):  # there is no library
            repertoire = self._stack.arbiter.player.repertoire
            skills, controls = repertoire.names(), repertoire.library.controls
        ranges = {name: (control.lowest, control.highest) for name, control in controls.items()}
        return Abilities("in_process", takes_instructions=True, skills=skills, controls=ranges)

    def image(self) -> RgbImage:
        """The camera's image now."""
        return self._stack.senses.frame().colour

    def scene(self) -> Scene:
        """What the last look found."""
        return self._stack.senses.scene

    def tasks(self) -> list[TaskResult]:
        """The latest instructions, oldest first."""
        return list(self._tasks)

    def add_task(self, result: TaskResult) -> None:
        """Note an instruction that begins."""
        self._tasks.append(result)
        self._task_count += 1

    def listen(self, listener: Listener) -> None:
        """Call a listener's functions during all later waits."""
        self._listeners.append(listener)

    def stop_listening(self, listener: Listener) -> None:
        """Call them no more."""
        self._listeners = [other for other in self._listeners if other is not listener]

    def is_running(self) -> bool:
        """A stack in this process lasts as long as its robot."""
        return True

    def tell_of_tick(self) -> None:
        """Give the listeners the news of the tick that has just passed."""
        state = self._stack.state
        for listener in self._listeners:
            if listener.on_reference:
                reference = self._stack.arbiter.controller.reference
                listener.on_reference(state.stamp_ns, reference.joint_rad(state.stamp_ns))
            if listener.on_state:
                listener.on_state(state)
            if state.stamp_ns % _FRAME_PERIOD_NS == 0 and listener.wants_image(state.stamp_ns):
                self._tell_of_frame(listener)
            if listener.on_tasks:
                numbered = enumerate(self._tasks, self._task_count - len(self._tasks))
                listener.on_tasks({str(number): _phase(task) for number, task in numbered})

    def _tell_of_frame(self, listener: Listener) -> None:
        if not (listener.on_image or listener.on_depth):
            return
        frame, stamp_ns = self._stack.senses.frame(), self._stack.state.stamp_ns
        if listener.on_image:
            listener.on_image(stamp_ns, frame.colour)
        if listener.on_depth and frame.depth_m is not None:
            listener.on_depth(stamp_ns, frame.depth_m)

    def tell_of_decision(self, announced: AnnouncedDecision) -> None:
        """Give the listeners a predictor's decision."""
        decision = HandDecision(
            stamp_ns=announced.stamp_ns,
            instruction=announced.observation.instruction,
            is_done=announced.decision.done,
            wrist_m=announced.observation.hand.measured.position_m,
            chosen_m=announced.chosen.effect[TRANSLATION],
            candidates_m=announced.decision.code_effects[:, TRANSLATION],
            probabilities=announced.decision.code_probabilities,
        )
        for listener in self._listeners:
            if listener.on_decision:
                listener.on_decision(decision)


def _phase(task: TaskResult) -> TaskPhase:
    if not task.is_over:
        return "under_way"
    return "succeeded" if task.success else "failed"
