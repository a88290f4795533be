"""Record the scripted expert into a folder."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mpact_core.errors import MotionError
from mpact_core.steps import Task
from mpact_data.episodes import Episode
from mpact_policy.model import TrackerModel
from mpact_sim_bridge.in_process import InProcessStack
from mpact_sim_bridge.scenes import BLOCK_COLOURS, Layout
from mpact_sim_bridge.scoring import is_achieved
from mpact_training.demonstrations.expert import Expert, play
from mpact_training.demonstrations.scripted_hand import ScriptedHand
from mpact_training.demonstrations.wordings import TASKS, instructions

_ATTEMPTS = 20
_STREAMS = (*TASKS, "decline", "play")
_SEEDS_PER_STREAM = 10**9
_MISSING_CHANCE, _IN_TRAY_CHANCE = 0.15, 0.1  # of each block that is not named


@dataclass
class RecordingCounts:
    """What became of the seeds of one run."""

    recorded: int = 0
    already_there: int = 0
    failed_attempts: int = 0


def record(folder: Path, task: str, seeds: range, tracker: TrackerModel) -> RecordingCounts:
    """One file a seed. Files that exist are kept, so an interrupted run carries on."""
    scene, counts = "flat" if task == "play" else "tabletop", RecordingCounts()
    stack = InProcessStack({"scene": scene, "tracker": str(tracker.bundle.folder)})
    for seed in tqdm(seeds, desc=f"recording {task}", unit="episode", disable=None):
        path = folder / f"{task}_{seed:06d}.npz"
        if path.exists():
            counts.already_there += 1
            continue
        own_seed = _STREAMS.index(task) * _SEEDS_PER_STREAM + seed  # each task has its own layouts
        for attempt in range(_ATTEMPTS):
            if episode := _Attempt(stack, own_seed, attempt).of(task):
                episode.save(path)
                counts.recorded += 1
                break
            counts.failed_attempts += 1
        else:
            raise MotionError(
                f"the expert failed {_ATTEMPTS} times on seed {seed}; check the tracker"
            )
    return counts


class _Attempt:
    """One attempt at an episode."""

    def __init__(self, stack: InProcessStack, seed: int, attempt: int) -> None:
        self._stack, self._rng = stack, np.random.default_rng([2, seed, attempt])
        self._layout = Layout.random(seed, for_training=True)
        self._colour, *self._others = map(str, self._rng.permutation(list(BLOCK_COLOURS)))

    def of(self, task: str) -> Episode | None:
        """None if it went wrong."""
        try:
            episode = {"play": self._play, "decline": self._decline}.get(task, self._perform)(task)
        except MotionError:
            return None
        return episode if self._stack.state.following and not self._stack.referee.fell else None

    def _play(self, _: str) -> Episode:
        play(hand := self._begin())
        return hand.episode("")

    def _perform(self, task: str) -> Episode | None:
        self._vary_others(free_tray=task == "place")
        getattr(Expert(hand := self._begin(), self._colour), task)()
        order, outcome = Task(instructions(task, self._colour)[0]), self._stack.referee.outcome()
        if not is_achieved([order], outcome, self._stack.world.description):
            return None
        return hand.episode(self._wording(task, self._colour))

    def _decline(self, _: str) -> Episode:
        """A request that cannot be met: no such block on the table, a full tray, or a full hand."""
        task, draw = str(self._rng.choice(TASKS)), self._rng.random()
        self._vary_others(free_tray=draw > 0.6)
        if draw <= 0.6:
            self._layout = self._layout.without(self._colour)
        elif draw < 0.7:
            self._put_in_tray(self._colour)
        elif draw < 0.85:
            task = "place"
            self._put_in_tray(self._others[0])
        hand, named = self._begin(), self._colour
        if draw >= 0.85:
            Expert(hand, self._colour, sloppiness=0).pick()
            hand.forget()
            named = str(self._rng.choice([*self._others, *[self._colour] * (task == "touch")]))
        return hand.episode(self._wording(task, named), declined=True)

    def _vary_others(self, *, free_tray: bool) -> None:
        """Or any missing block would be a reason to decline."""
        for colour in self._others:
            draw = self._rng.random()
            if draw < _MISSING_CHANCE:
                self._layout = self._layout.without(colour)
            elif draw < _MISSING_CHANCE + _IN_TRAY_CHANCE and not free_tray:
                self._put_in_tray(colour)
                free_tray = True  # it has room for one

    def _put_in_tray(self, colour: str) -> None:
        self._layout = self._layout.with_in_tray(colour, self._rng.uniform(-0.025, 0.025, 2))

    def _begin(self) -> ScriptedHand:
        has_table = self._stack.settings.scene == "tabletop"
        self._stack.reset(
            int(self._rng.integers(2**31)), self._layout.scene() if has_table else None
        )
        return ScriptedHand(self._stack, self._rng)

    def _wording(self, task: str, colour: str) -> str:
        wordings = instructions(task, colour)
        return wordings[0 if self._rng.random() < 0.1 else self._rng.integers(len(wordings))]
