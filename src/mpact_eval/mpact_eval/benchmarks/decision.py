"""One primitive decision, from a camera image to a planned arm path, in real place tasks."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mpact_core.arrays import RgbImage
from mpact_core.errors import MotionError
from mpact_core.hand import HandGoal
from mpact_eval.tasks import RigBody
from mpact_perception.clip import Clip
from mpact_planner.predictor import Predictor
from mpact_planner.settings import PlannerSettings
from mpact_planner.task import perform_task
from mpact_policy.model import TrackerModel
from mpact_sim_bridge.rig import Rig
from mpact_sim_bridge.scenes import BLOCK_COLOURS
from mpact_training.demonstrations.wordings import instructions

_BUDGET_MS = 50.0


@dataclass
class _TimedBody(RigBody):
    times_ms: list[float] = field(default_factory=list)

    def image(self) -> RgbImage:
        image = super().image()
        self._seen_s = time.thread_time()
        return image

    async def move(self, goal: HandGoal, started: Callable[[], None] = lambda: None) -> None:
        def planned() -> None:
            self.times_ms.append(1e3 * (time.thread_time() - self._seen_s))
            started()

        await super().move(goal, planned)


def time_decisions(seeds: range, clip: Clip) -> dict[str, Any]:
    settings, colours = PlannerSettings(), list(BLOCK_COLOURS)
    predictor, body = (
        Predictor.named_in(settings),
        _TimedBody(Rig("tabletop", TrackerModel()), clip),
    )
    for seed in seeds:
        body.rig.reset(seed)
        instruction = instructions("place", colours[seed % len(colours)])[0]
        with suppress(MotionError):
            asyncio.run(perform_task(instruction, predictor, body, settings.max_primitives))
    times_ms = body.times_ms[1:]  # the first also loads the arm's collision shapes
    median_ms, p99_ms = np.quantile(times_ms, [0.5, 0.99]).tolist()
    return {
        "ours_ms": median_ms,
        "baseline_ms": _BUDGET_MS,
        "p99_ms": p99_ms,
        "decisions": len(times_ms),
    }
