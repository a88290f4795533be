"""One primitive decision, from a camera image to a planned arm path, in real place tasks."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from mpact import Robot
from mpact_core.camera import CameraFrame
from mpact_core.scene import Look
from mpact_planner.context import AnnouncedDecision
from mpact_sim_bridge.backend import InProcessBackend
from mpact_sim_bridge.in_process import InProcessSenses, InProcessStack
from mpact_sim_bridge.scenes import BLOCK_COLOURS
from mpact_training.demonstrations.wordings import instructions

_BUDGET_MS = 50.0


class _TimedSenses(InProcessSenses):
    """Notes when its last frame was ready, and whether that look had names to find."""

    since_s, is_first_look = 0.0, False

    def frame(self) -> CameraFrame:
        frame = super().frame()
        self.since_s = time.thread_time()
        return frame

    def look_now(self, names: Sequence[str], *, name_all: bool) -> Look:
        self.is_first_look |= bool(names)
        return super().look_now(names, name_all=name_all)


def time_decisions(seeds: range, clip_folder: str) -> dict[str, Any]:
    """CPU time to each planned path: from its frame, or from its state if it takes no look."""
    stack, colours = InProcessStack({"clip_folder": clip_folder}), list(BLOCK_COLOURS)
    stack.senses = senses = _TimedSenses(stack)
    senses.perception.load()
    backend = InProcessBackend(stack)
    first_ms: dict[int, float] = {}  # by the time of the decision, since a path has several
    later_ms: dict[int, float] = {}

    def note(decision: AnnouncedDecision) -> None:
        if not decision.decision.done:
            times_ms = first_ms if senses.is_first_look else later_ms
            times_ms[decision.stamp_ns] = 1e3 * (time.thread_time() - senses.since_s)

    backend.on_decision = note
    for seed in seeds:
        stack.reset(seed)
        sentence = instructions("place", colours[seed % len(colours)])[0]
        result = Robot(backend).do(sentence, wait=False)
        while not result.is_over:
            senses.since_s, senses.is_first_look = time.thread_time(), False
            stack.tick()
    median_ms, p99_ms = np.quantile([*later_ms.values()], [0.5, 0.99]).tolist()
    return {
        "ours_ms": median_ms,
        "baseline_ms": _BUDGET_MS,
        "p99_ms": p99_ms,
        "decisions": len(later_ms),
        "first_decision_ms": float(np.median([*first_ms.values()])) if first_ms else None,
    }
