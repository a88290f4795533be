"""Closed-loop task success, with the ablations that show what the success rests on."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from tqdm import tqdm

from mpact import Robot
from mpact_core.arrays import Floats
from mpact_core.camera import CameraFrame
from mpact_core.hand import APERTURE
from mpact_planner.context import AnnouncedDecision
from mpact_planner.predictor import Decision, Observation, Predictor
from mpact_planner.primitive import TRANSLATION_CODES, Primitive
from mpact_sim_bridge.backend import InProcessBackend
from mpact_sim_bridge.in_process import InProcessSenses, InProcessStack
from mpact_sim_bridge.referee import is_achieved
from mpact_sim_bridge.scenes import BLOCK_COLOURS, Layout
from mpact_training.demonstrations.wordings import instructions

Ablation = Literal["blank-image", "shuffled-codes", "other-colour", "absent", "missed-grasp"]
_CLOSING_M = 0.04
_SHY_EFFECT = np.array([0, 0, 0.08, 0, 0, 0, 0])


class _BlankSenses(InProcessSenses):
    """Shows a grey image."""

    def frame(self) -> CameraFrame:
        frame = super().frame()
        return replace(frame, colour=np.full_like(frame.colour, 128))


class _MissesOnce(Predictor):
    """Its first grasp misses: the hand shies away upwards as it closes."""

    has_missed = False

    def decide(self, observation: Observation) -> Decision:
        decision = super().decide(observation)
        best = decision.candidates[0]
        if self.has_missed or best.effect[APERTURE][0] > -_CLOSING_M:
            return decision
        self.has_missed = True
        return replace(decision, candidates=[replace(best, effect=best.effect + _SHY_EFFECT)])


class _ShuffledCodes(Predictor):
    """Hands the decoder another translation code than the one chosen, with the same residual."""

    def shuffle(self, seed: int) -> None:
        cycle = np.random.default_rng(seed).permutation(TRANSLATION_CODES).tolist()
        self._other_code = dict(zip(cycle, cycle[1:] + cycle[:1], strict=True))

    def realize(self, shared_state: Floats, primitive: Primitive) -> Floats:
        code = self._other_code[primitive.translation_code]
        return super().realize(shared_state, replace(primitive, translation_code=code))


def evaluate_task(
    task: str, seeds: range, parameters: Mapping[str, Any], ablation: Ablation | None = None
) -> dict[str, Any]:
    """Success is: the robot says done, the referee agrees, and there was no fall.

    With the named block absent, success is to abstain before any primitive.
    """
    stack = InProcessStack({**parameters, "scene": "tabletop"})
    backend, decisions = InProcessBackend(stack), list[AnnouncedDecision]()
    robot, backend.on_decision = Robot(backend), decisions.append
    if ablation == "blank-image":
        stack.senses = _BlankSenses(stack)
    colours, failures, falls, abstentions = list(BLOCK_COLOURS), [], 0, 0
    for seed in tqdm(seeds, desc=task, unit="episode", disable=None):
        if ablation == "shuffled-codes":
            stack.executive.predictor = shuffled = _ShuffledCodes.named_in(stack.executive.settings)
            shuffled.shuffle(seed)
        elif ablation == "missed-grasp":
            stack.executive.predictor = _MissesOnce.named_in(stack.executive.settings)
        colour = colours[(seed + (ablation == "other-colour")) % len(colours)]
        instruction, layout = instructions(task, colour)[0], Layout.random(seed)
        stack.reset(seed, (layout.without(colour) if ablation == "absent" else layout).scene())
        result = robot.do(instruction)
        abstained, achieved = (
            result.abstained,
            result.success and is_achieved(instruction, stack.referee),
        )
        falls, abstentions = falls + stack.referee.fell, abstentions + abstained
        if stack.referee.fell or not (abstained if ablation == "absent" else achieved):
            touched, ending = sorted(stack.referee.touched), result.reason
            failures.append({"seed": seed, "named": colour, "touched": touched, "ending": ending})
    moves = [one for one in decisions if not one.decision.done]
    return {
        "episodes": len(seeds),
        "success_rate": 1 - len(failures) / len(seeds),
        "falls": falls,
        "abstentions": abstentions,
        "primitives_per_episode": len(moves) / len(seeds),
        "candidates_out_of_reach": sum(
            list(map(id, one.decision.candidates)).index(id(one.chosen)) for one in moves
        ),
        "failures": failures,
    }
