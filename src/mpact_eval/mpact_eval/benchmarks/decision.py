"""One primitive decision, from a camera image to a planned arm path, in real place tasks."""

import time
from typing import Any

import numpy as np

from mpact import Robot
from mpact_core.camera import CameraFrame
from mpact_sim_bridge.backend import InProcessBackend
from mpact_sim_bridge.in_process import InProcessSenses, InProcessStack
from mpact_sim_bridge.scenes import BLOCK_COLOURS
from mpact_training.demonstrations.wordings import instructions

_BUDGET_MS = 50.0


class _TimedSenses(InProcessSenses):
    """Notes when its last frame was ready."""

    seen_s = 0.0

    def frame(self) -> CameraFrame:
        frame = super().frame()
        self.seen_s = time.thread_time()
        return frame


def time_decisions(seeds: range, clip_folder: str) -> dict[str, Any]:
    """CPU time from each frame to the path that follows from it."""
    stack, colours = InProcessStack({"clip_folder": clip_folder}), list(BLOCK_COLOURS)
    stack.senses = senses = _TimedSenses(stack)
    backend, times_ms = InProcessBackend(stack), list[float]()
    backend.on_decision = lambda _: times_ms.append(1e3 * (time.thread_time() - senses.seen_s))
    for seed in seeds:
        stack.reset(seed)
        Robot(backend).do(instructions("place", colours[seed % len(colours)])[0])
    del times_ms[0]  # it also loads the models
    median_ms, p99_ms = np.quantile(times_ms, [0.5, 0.99]).tolist()
    return {
        "ours_ms": median_ms,
        "baseline_ms": _BUDGET_MS,
        "p99_ms": p99_ms,
        "decisions": len(times_ms),
    }
