"""The language planner in closed loop.

Success is no fall, and a motion nearest to the skill asked for.
"""

import time
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from tqdm import tqdm

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_perception.clip import Clip
from mpact_planner.language import HISTORY_STATES, MOTION_S, REPLAN_TICKS, Intent, LanguagePlanner
from mpact_policy.ownership import Claim
from mpact_training.library.loops import encode
from mpact_training.library.trial import SkillBench, SkillRun

_GETTING_INTO_IT_S = 2.0


def evaluate_language(
    bench: SkillBench,
    planner: LanguagePlanner,
    clip: Clip,
    prompts: Sequence[tuple[str, str]],
    runs: int,
    seed: int,
) -> dict[str, Any]:
    """Carry out each prompt `runs` times. A prompt with no skill must be declined."""
    rng, plan_times_s = np.random.default_rng(seed), list[float]()
    outcomes, declined, failures, falls = [], [], [], 0
    for instruction, wanted in tqdm(prompts, desc="instructions", disable=None):
        intent, results = (
            planner.understand(instruction, clip.text_features(instruction)),
            ["declined"] * runs,
        )
        if not wanted:
            declined.append(intent is None)
            results = [intent.skill] if intent else []
        elif intent:
            tries = [carry_out(bench, planner, intent, rng, plan_times_s) for _ in range(runs)]
            falls += sum(run.fell for run in tries)
            results = ["a fall" if run.fell else nearest_skill(bench, run) for run in tries]
        outcomes += [result == wanted for result in results if wanted]
        if wrong := [result for result in results if result != wanted]:
            failures.append(
                {
                    "instruction": instruction,
                    "skill": wanted,
                    "runs": len(wrong),
                    "instead": sorted(set(wrong)),
                }
            )
    return {
        "failures": failures,
        "runs": len(outcomes),
        "success_rate": float(np.mean(outcomes)) if outcomes else None,
        "falls": falls,
        "unrelated": len(declined),
        "declined_rate": float(np.mean(declined)) if declined else None,
        "plan_p99_ms": 1000 * float(np.quantile(plan_times_s, 0.99)) if plan_times_s else None,
    }


def carry_out(
    bench: SkillBench,
    planner: LanguagePlanner,
    intent: Intent,
    rng: np.random.Generator,
    plan_times_s: list[float],
) -> SkillRun:
    """From standing, as the planner node does it. A guard that steps in ends the planning."""
    stack = bench.stack
    stack.reset(0)
    claim = Claim(intent.skill)
    states, first_ns = deque([stack.state], HISTORY_STATES), stack.state.stamp_ns + g1.TICK_NS

    def each_tick() -> None:
        states.append(state := stack.state)
        if state.following and (state.stamp_ns - first_ns) % (REPLAN_TICKS * g1.TICK_NS) == 0:
            started_s = time.thread_time()
            plan = planner.plan(intent, states, rng)
            plan_times_s.append(time.thread_time() - started_s)
            skills = plan if planner.bundle["predicts"] == "skills" else encode(bench.model, plan)
            stack.arbiter.follow_plan(
                claim, intent.skill, skills, state.stamp_ns, is_first=state.stamp_ns == first_ns
            )

    return bench.watch(MOTION_S, each_tick)


def nearest_skill(bench: SkillBench, run: SkillRun) -> str:
    """By the mean distance from each set of skills to the other, so half a loop does not count."""
    executed = encode(bench.model, run.between(_GETTING_INTO_IT_S, MOTION_S).qpos)

    def distance(name: str) -> float:
        gaps: Floats = cdist(executed, bench.library.loops[name].skills)
        return float(gaps.min(axis=0).mean() + gaps.min(axis=1).mean())

    return min(bench.library.loops, key=distance)
