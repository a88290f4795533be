"""The robot as a predictor's task loop and a recording's tokens see it."""

from collections.abc import Callable
from contextlib import suppress

from mpact_core import g1
from mpact_core.errors import MotionError
from mpact_core.hand import HandGoal
from mpact_core.kinematics import Kinematics
from mpact_core.scene import Scene
from mpact_ik.motion import move_hand
from mpact_ik.planner import ArmPlanner
from mpact_planner.context import AnnouncedDecision, TaskContext
from mpact_planner.predictor import Candidate, Decision, Observation, Predictor


class PredictorBody:
    """Observes and moves one hand for a task, while the base stands still."""

    def __init__(self, task: TaskContext, arms: ArmPlanner, kinematics: Kinematics) -> None:
        self._task, self._arms, self._kinematics = task, arms, kinematics
        self._side: g1.Side = "right"
        self._observed_ns = self._image_stamp_ns = 0
        self._surfaces: Scene | None = None  # as seen before the first motion

    async def observe(self, instruction: str, predictor: Predictor) -> Observation:
        """The hand, and whichever of the words and the image the predictor reads."""
        body, senses = self._task.body, self._task.senses
        self._side, self._observed_ns = predictor.side, body.state.stamp_ns
        text = await senses.text_features(instruction) if predictor.reads_text else None
        image = None
        if predictor.reads_image:
            seen = await senses.image_features(self._observed_ns, pooled=predictor.paper_form)
            image, self._image_stamp_ns = seen.values, seen.stamp_ns
        body.check()
        hand = self._kinematics.felt_hand(body.state, predictor.side)
        return Observation(hand, instruction, text, image)

    async def move(self, goal: HandGoal, started: Callable[[], None] = lambda: None) -> None:
        """Return when the hand has settled at the goal."""
        if self._surfaces is None:
            self._surfaces = Scene()
            with suppress(MotionError):  # a robot with no depth camera can still do as it learned
                # Its demonstrations say how near it may come to objects.
                self._surfaces = Scene(surfaces=(await self._task.look()).scene.surfaces)
        body, scene = self._task.body, self._surfaces
        await move_hand(body, self._arms, goal, scene=scene, also_hold=("base",), on_start=started)

    def announce(self, observation: Observation, decision: Decision, chosen: Candidate) -> None:
        """Count a decision, and pass it on."""
        self._task.result.primitives += not decision.done
        self._task.announce(
            AnnouncedDecision(
                self._observed_ns, self._image_stamp_ns, self._side, observation, decision, chosen
            )
        )
