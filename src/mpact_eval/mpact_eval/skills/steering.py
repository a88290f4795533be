"""What steering really does to the robot: the spectral directions, and the named controls."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from tqdm import tqdm

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_policy.skills.choreography import Cue
from mpact_training.library.controls import BASES, NAMED, predicted_change
from mpact_training.library.trial import SkillBench, SkillRun

PARTS = {"legs": g1.LEGS, "waist": g1.WAIST, **{f"{side} arm": arm for side, arm in g1.ARM.items()}}

_BASE = "walk_forward"
_ONSET_S, _SETTLED_S, _END_S = 0.7, 2.0, 5.0
_MIN_CORRELATION, _MIN_SHARE = 0.7, 0.6  # the paper's strict test


@dataclass(frozen=True)
class Direction:
    """What one spectral direction does to a walk."""

    name: str
    part: str  # which the prediction moves most
    correlation: float  # with the prediction; the worse of the two signs
    share: float  # of the squared change that lies on that part; likewise
    runs: dict[float, SkillRun]  # by amount
    change_rad: Floats  # of the mean pose, for the positive amount

    @property
    def qualifies(self) -> bool:
        """Whether it moves one part of the body as predicted, with no fall or fault."""
        is_clean = all(run.is_clean for run in self.runs.values())
        return is_clean and self.correlation >= _MIN_CORRELATION and self.share >= _MIN_SHARE


def steered(bench: SkillBench, base: str, amounts: Mapping[str, float]) -> SkillRun:
    """The settled stretch of a skill with these amounts of steering."""
    cues = [Cue(0, base), *([Cue(_ONSET_S, steer=amounts)] if amounts else [])]
    return bench.perform(cues, _END_S).between(_SETTLED_S, _END_S)


def try_directions(bench: SkillBench, count: int) -> list[Direction]:
    """Both ends of each direction's safe range on a walk, against the decoder's prediction."""
    plain_rad, contexts = (
        steered(bench, _BASE, {}).mean_joint_rad(),
        bench.library.loops[_BASE].skills,
    )
    directions = []
    for name in tqdm([f"d{index}" for index in range(count)], desc="directions", disable=None):
        control = bench.library.controls[name]
        runs = {
            amount: steered(bench, _BASE, {name: amount})
            for amount in (control.lowest, control.highest)
        }
        measured = [run.mean_joint_rad() - plain_rad for run in runs.values()]
        predicted = [
            predicted_change(bench.model, contexts, amount * control.direction)[0, g1.BODY]
            for amount in runs
        ]
        part = max(PARTS, key=lambda part: np.sum(np.square(predicted)[:, PARTS[part]]))
        scores = np.nan_to_num(
            [
                (np.corrcoef(real, guess)[0, 1], (real[PARTS[part]] ** 2).sum() / (real**2).sum())
                for real, guess in zip(measured, predicted, strict=True)
            ]
        )
        correlation, share = scores.min(axis=0).tolist()
        directions.append(Direction(name, part, correlation, share, runs, measured[-1]))
    return directions


def try_named_controls(bench: SkillBench) -> dict[str, Any]:
    """An amount of 1 of each, alone and in pairs.

    An effect is the change of mean pose and velocity.
    """
    rows, cosines, runs = [], [], []
    for base in tqdm(BASES, desc="controls", disable=None):

        def effect(*names: str, base: str = base) -> Floats:
            runs.append(run := steered(bench, base, dict.fromkeys(names, 1.0)))
            return np.concatenate([run.mean_joint_rad(), run.mean_velocity()])

        plain = effect()
        alone = {name: effect(name) - plain for name in NAMED}
        for name, change in alone.items():
            joint = int(np.abs(change[g1.BODY]).argmax())
            rows.append(
                {
                    "base": base,
                    "control": name,
                    "joint": g1.BODY_JOINTS[joint].removesuffix("_joint"),
                    "change_rad": change[joint],
                    "speed_m_s": change[-3],
                    "heading_deg": float(np.degrees(change[-1]) * (_END_S - _SETTLED_S)),
                }
            )
        for pair in combinations(NAMED, 2):
            together, summed = effect(*pair) - plain, alone[pair[0]] + alone[pair[1]]
            cosines.append(together @ summed / np.linalg.norm(together) / np.linalg.norm(summed))
    return {
        "controls": rows,
        "pairs": len(cosines),
        "pair_cosine_median": float(np.median(cosines)),
        "pair_cosine_worst": float(min(cosines)),
        "pairs_under_0.98": int(np.less(cosines, 0.98).sum()),
        "steer_falls": sum(run.fell for run in runs),
        "steer_faults": [fault for run in runs for fault in run.faults],
    }
