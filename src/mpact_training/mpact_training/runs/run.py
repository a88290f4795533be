"""A run's folder and clock: its budget, seeds, progress bar, curves and checkpoints."""

import json
import logging
import math
import pickle
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, cast

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from mpact_core.errors import InputError
from mpact_core.files import atomic_path
from mpact_training.runs.ranks import Ranks

_LOG = logging.getLogger("mpact.training")
_ITERATIONS_PER_POINT = 20
_ELSEWHERE = "choose another --out"


class Learner(Protocol):
    """What a run trains, and saves in its checkpoints."""

    def iterate(self, iteration: int, progress: float) -> Mapping[str, float]:
        """Learn a little, and return figures to draw. Those with no "/" also go on the bar."""

    def state_dict(self) -> dict[str, Any]:
        """What a checkpoint keeps of it."""

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Carry on from what `state_dict` gave."""


@dataclass(frozen=True)
class Budget:
    """A run ends at whichever limit it meets first. All count from its very first start."""

    iterations: int | None = None
    minutes: float | None = None
    checkpoint_minutes: float = 2.0
    core_minutes: float | None = None

    def __post_init__(self) -> None:
        if not (self.iterations or self.minutes or self.core_minutes):
            raise InputError("a run needs a limit; give it iterations or minutes")


@dataclass
class Spent:
    """What a run has used since its very first start."""

    iterations: int = 0
    minutes: float = 0.0
    core_minutes: float = 0.0  # the leading rank's processor time, over all its threads

    def share_of(self, budget: Budget) -> float:
        """How far the run is towards the nearest of its limits."""
        return max(
            self.iterations / (budget.iterations or math.inf),
            self.minutes / (budget.minutes or math.inf),
            self.core_minutes / (budget.core_minutes or math.inf),
        )


def cosine_decay(progress: float, floor: float = 0.04) -> float:
    """A factor that falls from 1 to `floor` as `progress` goes from 0 to 1."""
    return floor + (1 - floor) * (1 + math.cos(math.pi * progress)) / 2


class TrainingRun:
    """Seeds torch, and picks up from the folder's checkpoint if one is there.

    The folder lies beside the bundle `out`. `recipe` is whatever must stay the same for its
    checkpoint to apply.
    """

    def __init__(
        self, out: Path, recipe: Mapping[str, Any], budget: Budget, seed: int, ranks: Ranks
    ) -> None:
        self.folder = folder = out.parent / f"{out.name}.run"
        self.ranks = ranks
        self._budget = budget
        self._recipe = json.loads(json.dumps({**recipe, "seed": seed}))
        self._checkpoint = folder / "checkpoint.pt"
        # Only the leader reads, so that several machines need no shared disk.
        self._saved = cast(dict[str, Any], ranks.leaders(self._read() if ranks.leads else None))
        self.spent = Spent(**self._saved.get("spent", {}))
        self.resumed_at = self.spent.iterations
        # Fresh numbers after a restart, or the run would meet its first samples again.
        stream = np.random.SeedSequence([seed, ranks.rank, self.resumed_at])
        torch.manual_seed(int(stream.generate_state(1)[0]))

    def train(
        self, learner: Learner, at_checkpoint: Callable[[], Mapping[str, float]] = dict
    ) -> dict[str, float]:
        """Iterate until the budget is spent. Returns the latest figures.

        The leader calls `at_checkpoint` after each checkpoint but the last, for more figures.
        """
        if self._saved:
            learner.load_state_dict(self._saved.pop("learner"))
            _LOG.info("resuming %s at iteration %d", self.folder, self.resumed_at)
        spent, saved_at_minutes = self.spent, self.spent.minutes
        done = min(spent.share_of(self._budget), 1.0)
        curves = _Curves(self.folder, self.resumed_at, done, self.ranks.leads)
        started_s = time.monotonic() - 60 * spent.minutes
        core_started_s = time.process_time() - 60 * spent.core_minutes
        with logging_redirect_tqdm(), curves.bar:
            while (progress := cast(float, self.ranks.leaders(spent.share_of(self._budget)))) < 1:
                curves.add(learner.iterate(spent.iterations, progress))
                spent.iterations += 1
                spent.minutes = (time.monotonic() - started_s) / 60
                spent.core_minutes = (time.process_time() - core_started_s) / 60
                due = spent.minutes - saved_at_minutes >= self._budget.checkpoint_minutes
                if due and self.ranks.leads:
                    self._write(learner)
                    curves.add(at_checkpoint())
                    saved_at_minutes = (time.monotonic() - started_s) / 60
                if spent.iterations % _ITERATIONS_PER_POINT == 0:
                    curves.draw(spent.iterations, progress)
            curves.draw(spent.iterations, 1.0)
        curves.close()
        if self.ranks.leads:
            self._write(learner)
        return curves.latest

    def provenance(self) -> dict[str, Any]:
        """How the run was made, for a bundle's manifest."""
        machines = {"ranks": self.ranks.count, "device": self.ranks.device.type}
        return {**self._recipe, **machines, **vars(self.spent)}

    def summary(self) -> dict[str, Any]:
        """Where the run is kept and what it has spent, for a command's report."""
        return {"run": self.folder, **vars(self.spent), "resumed_at": self.resumed_at}

    def _write(self, learner: Learner) -> None:
        state = {"recipe": self._recipe, "spent": vars(self.spent), "learner": learner.state_dict()}
        with atomic_path(self._checkpoint) as draft:
            torch.save(state, draft)

    def _read(self) -> dict[str, Any]:
        if not self._checkpoint.exists():
            return {}
        try:
            saved: dict[str, Any] = torch.load(self._checkpoint, "cpu", weights_only=True)
            recipe = saved["recipe"]
        except (RuntimeError, OSError, EOFError, LookupError, pickle.UnpicklingError) as error:
            raise InputError(
                f"{self._checkpoint} is damaged or not a checkpoint; delete it or {_ELSEWHERE}"
            ) from error
        changed = [key for key in self._recipe if recipe.get(key) != self._recipe[key]]
        if changed:
            raise InputError(
                f"{self.folder} holds a run that differs in {', '.join(changed)}; "
                f"repeat that run's command to resume it, or {_ELSEWHERE}"
            )
        return saved


class _Curves:
    """Means of the figures over a few iterations, in TensorBoard and on the progress bar."""

    def __init__(self, folder: Path, first_iteration: int, done: float, shown: bool) -> None:
        self.latest: dict[str, float] = {}
        self._pending: dict[str, list[float]] = defaultdict(list)
        # Purging hides the points that a killed run drew after its last checkpoint.
        self._writer = (
            SummaryWriter(folder / "tensorboard", purge_step=first_iteration + 1, flush_secs=20)
            if shown
            else None
        )
        layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        self.bar = tqdm(total=1.0, initial=done, bar_format=layout, disable=not shown)

    def add(self, figures: Mapping[str, float]) -> None:
        for name, value in figures.items():
            self._pending[name].append(value)

    def draw(self, iteration: int, progress: float) -> None:
        while self._writer and self._pending:
            name, values = self._pending.popitem()
            self.latest[name] = float(np.mean(values))
            self._writer.add_scalar(name, self.latest[name], iteration)
        self._pending.clear()
        headline = {name: value for name, value in sorted(self.latest.items()) if "/" not in name}
        self.bar.set_postfix({"iteration": str(iteration), **headline}, refresh=False)
        self.bar.update(progress - self.bar.n)

    def close(self) -> None:
        if self._writer:
            self._writer.close()
