"""The language planner: from an instruction and the robot's recent states to the next skills."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bundle import Bundle
from mpact_core.state import RobotState
from mpact_perception.clip import HUB_MODEL
from mpact_planner.settings import SHIPPED_MODELS, PlannerSettings
from mpact_policy.model import TrackerModel
from mpact_policy.observation import history_row

HISTORY_STATES, PLAN_TICKS, REPLAN_TICKS = 10, 30, 10
WORD_SLOTS = 2048
MOTION_S = 6.0  # how long an instruction is carried out when no time is given

_LIKELY, _LEAD = 0.3, 2.0  # the best skill must be this likely, and this many times any rival
_NO_OFFSET_RAD = np.zeros(len(g1.BODY_JOINTS))  # the graph has its own normaliser


def word_features(instruction: str) -> Floats:
    """Hashed words, word stems and pairs. CLIP alone hardly tells left from right."""
    words = re.findall(r"[a-z']+", instruction)
    pieces = [*words, *(f"{word[:4]}-" for word in words), *map(" ".join, pairwise(words))]
    features = np.zeros(WORD_SLOTS, np.float32)
    features[[zlib.crc32(piece.encode()) % WORD_SLOTS for piece in pieces]] = 1
    return features


def history_rows(states: Sequence[RobotState]) -> Floats:
    """States as the flow reads them, a row each."""
    return np.array([history_row(state, _NO_OFFSET_RAD) for state in states])


@dataclass(frozen=True)
class Intent:
    """The skill that the flow is asked for."""

    skill: str  # the library's name for what was understood
    code: Floats  # what the flow is conditioned on


class LanguagePlanner:
    """A language bundle: its classifier of sentences, and its flow of skills."""

    def __init__(
        self, folder: Path, tracker: TrackerModel, predicts: str = "skills", provider: str = "cpu"
    ) -> None:
        self.bundle = bundle = Bundle.load(folder, "language")
        bundle.require("clip", HUB_MODEL)
        bundle.require("predicts", predicts)
        tracker.require_own_skills(bundle)
        self.skills: list[str] = bundle["skills"]
        self._intent, self._flow = bundle.graph("intent", provider), bundle.graph("flow", provider)

    def understand(self, instruction: str, text_features: Floats) -> Intent | None:
        """None for an instruction that it does not know, or is unsure of."""
        probabilities = self._intent(
            text=text_features[None], words=word_features(instruction)[None]
        )[0][0]
        best = int(probabilities[: len(self.skills)].argmax())  # the last class is all the rest
        if probabilities[best] < max(_LIKELY, _LEAD * np.delete(probabilities, best).max()):
            return None
        return self.intent_of(self.skills[best])

    def intent_of(self, skill: str) -> Intent:
        """What asks the flow for one of its skills."""
        return Intent(skill, np.eye(len(self.skills))[self.skills.index(skill)])

    def plan(
        self, intent: Intent, states: Sequence[RobotState], rng: np.random.Generator
    ) -> Floats:
        """One row for each of the ticks after the last state. `states` are oldest first."""
        recent = [*[states[0]] * HISTORY_STATES, *states][-HISTORY_STATES:]
        noise = rng.standard_normal((1, self._flow.input_shapes[-1][-1]))
        plan: Floats = self._flow(
            intent=intent.code[None], history=history_rows(recent)[None], noise=noise
        )[0][0]
        return plan


def load_language_planner(settings: PlannerSettings) -> LanguagePlanner | None:
    """The planner that the settings name; None if there is none for this tracker."""
    if not settings.language:
        return None
    tracker, folder = TrackerModel(Path(settings.tracker)), Path(settings.language)
    is_shipped = folder.is_relative_to(SHIPPED_MODELS)
    return (
        LanguagePlanner(folder, tracker, provider=settings.provider)
        if tracker.can_use(folder, "language", is_shipped)
        else None
    )
