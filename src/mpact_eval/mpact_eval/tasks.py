"""Closed-loop task success, with the ablations that show what the success rests on."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from tqdm import tqdm

from mpact_core.arrays import Floats, RgbImage
from mpact_core.errors import MotionError, MpactError
from mpact_core.hand import HandGoal
from mpact_perception.clip import Clip
from mpact_planner.predictor import Candidate, Decision, Observation, Predictor
from mpact_planner.primitive import TRANSLATION_CODES, Primitive
from mpact_planner.settings import PlannerSettings
from mpact_planner.task import Abstained, perform_task
from mpact_policy.model import TrackerModel
from mpact_sim_bridge.referee import is_achieved
from mpact_sim_bridge.rig import Rig
from mpact_sim_bridge.scenes import BLOCK_COLOURS, Layout
from mpact_training.demonstrations.wordings import instructions

Ablation = Literal["blank-image", "shuffled-codes", "other-colour", "absent", "missed-grasp"]

_CLOSING_M = 0.04
_SHY_EFFECT = np.array([0, 0, 0.08, 0, 0, 0, 0])


@dataclass
class RigBody:
    rig: Rig
    clip: Clip
    blind: bool = False
    chosen: list[Candidate] = field(default_factory=list)
    dropped: int = 0  # candidates that were out of reach

    def image(self) -> RgbImage:
        image = self.rig.image()
        return np.full_like(image, 128) if self.blind else image

    async def observe(self, instruction: str, predictor: Predictor) -> Observation:
        text = self.clip.text_features(instruction) if predictor.reads_text else None
        features = None
        if predictor.reads_image:
            features = self.clip.image_features(self.image(), pooled=predictor.paper_form)
        return Observation(self.rig.hand(predictor.side), instruction, text, features)

    async def move(self, goal: HandGoal, started: Callable[[], None] = lambda: None) -> None:
        duration_ns = self.rig.start_move(goal)
        started()
        self.rig.wait(duration_ns)
        if faults := self.rig.supervisor.faults:
            raise MotionError(f"the supervisor stepped in: {', '.join(faults)}")

    def announce(self, observation: Observation, decision: Decision, chosen: Candidate) -> None:
        if not decision.done:
            self.chosen.append(chosen)
            self.dropped += list(map(id, decision.candidates)).index(id(chosen))


class _Unlucky:
    """A body whose first grasp misses: the hand shies away upwards as it begins to close."""

    def __init__(self, body: RigBody) -> None:
        self.observe, self.announce = body.observe, body.announce
        self._body, self._has_missed = body, False

    async def move(self, goal: HandGoal, started: Callable[[], None] = lambda: None) -> None:
        if goal.relative and goal.hand.aperture_m[0] < -_CLOSING_M and not self._has_missed:
            self._has_missed = True
            await self._body.move(HandGoal.from_effect(goal.side, _SHY_EFFECT))
        await self._body.move(goal, started)


class _ShuffledCodes(Predictor):
    """Hands the decoder another translation code than the one chosen, with the same residual."""

    def shuffle(self, seed: int) -> None:
        cycle = np.random.default_rng(seed).permutation(TRANSLATION_CODES).tolist()
        self._other_code = dict(zip(cycle, cycle[1:] + cycle[:1], strict=True))

    def realize(self, shared_state: Floats, primitive: Primitive) -> Floats:
        code = self._other_code[primitive.translation_code]
        return super().realize(shared_state, replace(primitive, translation_code=code))


def evaluate_task(
    task: str,
    seeds: range,
    settings: PlannerSettings,
    tracker: TrackerModel,
    clip: Clip,
    ablation: Ablation | None = None,
) -> dict[str, Any]:
    """Success is: the predictor says done, the referee agrees, and there was no fall.

    With the named block absent, success is to abstain before any primitive.
    """
    predictor = (_ShuffledCodes if ablation == "shuffled-codes" else Predictor).named_in(settings)
    rig = Rig("tabletop", tracker)
    body = RigBody(rig, clip, blind=ablation == "blank-image")
    colours, failures, falls, abstentions = list(BLOCK_COLOURS), [], 0, 0
    for seed in tqdm(seeds, desc=task, unit="episode", disable=None):
        if isinstance(predictor, _ShuffledCodes):
            predictor.shuffle(seed)
        colour = colours[(seed + (ablation == "other-colour")) % len(colours)]
        instruction, layout = instructions(task, colour)[0], Layout.random(seed)
        rig.reset(layout=layout.without(colour) if ablation == "absent" else layout)
        actor = _Unlucky(body) if ablation == "missed-grasp" else body
        error = None
        try:
            asyncio.run(perform_task(instruction, predictor, actor, settings.max_primitives))
        except MpactError as raised:
            error = raised
        abstained = isinstance(error, Abstained)
        achieved = not error and is_achieved(instruction, rig.referee)
        falls, abstentions = falls + rig.referee.fell, abstentions + abstained
        if rig.referee.fell or not (abstained if ablation == "absent" else achieved):
            touched, ending = sorted(rig.referee.touched), str(error or "done")
            failures.append({"seed": seed, "named": colour, "touched": touched, "ending": ending})
    return {
        "episodes": len(seeds),
        "success_rate": 1 - len(failures) / len(seeds),
        "falls": falls,
        "abstentions": abstentions,
        "primitives_per_episode": len(body.chosen) / len(seeds),
        "candidates_out_of_reach": body.dropped,
        "failures": failures,
    }
