"""Closed-loop task success, with the ablations that show what the success rests on."""

import asyncio
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from tqdm import tqdm

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import MotionError
from mpact_core.hand import TRANSLATION, HandGoal
from mpact_planner.clip import Clip
from mpact_planner.predictor import Decision, Observation, Predictor
from mpact_planner.primitive import TRANSLATION_CODES, Primitive
from mpact_planner.settings import PlannerSettings
from mpact_planner.task import perform_task
from mpact_policy.model import TrackerModel
from mpact_sim_bridge.referee import is_achieved
from mpact_sim_bridge.scenes import BLOCK_COLOURS
from mpact_training.rig import Rig

Ablation = Literal["blank-image", "shuffled-codes", "other-colour"]


@dataclass
class RigBody:
    rig: Rig
    clip: Clip
    blind: bool = False
    moves: list[Decision] = field(default_factory=list)

    async def observe(self, instruction: str, side: g1.Side, *, pooled: bool) -> Observation:
        image = self.rig.image()
        features = self.clip.image_features(
            np.full_like(image, 128) if self.blind else image, pooled=pooled
        )
        return Observation(
            features, self.clip.text_features(instruction), self.rig.measured_hand(side)
        )

    async def move(self, goal: HandGoal) -> None:
        self.rig.wait(self.rig.start_move(goal))

    def announce(self, observation: Observation, decision: Decision) -> None:
        if not decision.done:
            self.moves.append(decision)


class _ShuffledCodes(Predictor):
    """Hands the decoder another translation code than the one chosen, with the same residual."""

    def shuffle(self, seed: int) -> None:
        cycle = np.random.default_rng(seed).permutation(TRANSLATION_CODES).tolist()
        self._other_code = dict(zip(cycle, cycle[1:] + cycle[:1], strict=True))

    def realize(self, shared_state: Floats, primitive: Primitive) -> Floats:
        code = self._other_code[primitive.translation_code]
        return super().realize(shared_state, replace(primitive, translation_code=code))


def evaluate_touch(
    seeds: range,
    settings: PlannerSettings,
    tracker: TrackerModel,
    clip: Clip,
    ablation: Ablation | None = None,
) -> dict[str, Any]:
    """Success is: the predictor says done, the named block and no other was touched, no fall."""
    predictor = (_ShuffledCodes if ablation == "shuffled-codes" else Predictor)(settings)
    rig = Rig("tabletop", tracker)
    body = RigBody(rig, clip, blind=ablation == "blank-image")
    colours, failures, falls = list(BLOCK_COLOURS), [], 0
    for seed in tqdm(seeds, desc="touch", unit="episode", disable=None):
        if isinstance(predictor, _ShuffledCodes):
            predictor.shuffle(seed)
        instruction = (
            f"touch the {colours[(seed + (ablation == 'other-colour')) % len(colours)]} block"
        )
        rig.reset(seed)
        ending = "done"
        try:
            asyncio.run(perform_task(instruction, predictor, body, settings.max_primitives))
        except MotionError as error:
            ending = str(error)
        touched, fell = rig.referee.touched, rig.referee.fell
        falls += fell
        if fell or ending != "done" or not is_achieved(instruction, rig.referee):
            failures.append(
                {
                    "seed": seed,
                    "instruction": instruction,
                    "touched": sorted(touched),
                    "ending": ending,
                }
            )
    return {
        "episodes": len(seeds),
        "success_rate": 1 - len(failures) / len(seeds),
        "falls": falls,
        "primitives_per_episode": len(body.moves) / len(seeds),
        "residual_share": _residual_share(body.moves, predictor),
        "failures": failures,
    }


def _residual_share(moves: list[Decision], predictor: Predictor) -> float:
    """The summed length of the residuals over that of the motions."""
    entries_m = predictor.decoder.residuals.translation_m
    codes = [(m.primitive.translation_code, m.primitive.translation_residual_code) for m in moves]
    residual_m = sum(np.linalg.norm(entries_m[pair]) for pair in codes)
    motion_m = sum(np.linalg.norm(move.effect[TRANSLATION]) for move in moves)
    return float(residual_m * predictor.decoder.embodiment.arm_scale / motion_m) if moves else 0.0
