"""What is fitted to the training split before scoring: nothing, a decoder, or a vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import torch
from tqdm import trange

from mpact_core.bundle import OnnxGraph
from mpact_core.hand import HandState
from mpact_data.hands.segments import Segments
from mpact_eval.primitives.corpus import SplitRecordings
from mpact_training.primitives.adaptation import adapted
from mpact_training.primitives.codec import Codec
from mpact_training.primitives.layers import ALONE
from mpact_training.primitives.skillseg import SegmenterLearner, segmenter_steps
from mpact_training.primitives.tokenizing import EpmtLearner
from mpact_training.primitives.vocabulary import Vocabulary
from mpact_training.runs.run import Learner

Fit = Literal["nothing", "decoder", "vocabulary"]


@dataclass(frozen=True)
class Fitting:
    """How much of a vocabulary is trained on the data before it is scored."""

    vocabulary: Vocabulary
    what: Fit
    steps: int
    seed: int

    def segmenter(self, corpora: Sequence[SplitRecordings]) -> OnnxGraph:
        """The vocabulary's segmenter, or a new one if the whole vocabulary is fitted."""
        if self.what != "vocabulary":
            return self.vocabulary.segmenter
        torch.manual_seed(self.seed)
        return fitted_segmenter([corpus.training_tracks() for corpus in corpora], self.steps)

    def codecs(self, training: Sequence[Segments]) -> list[Codec]:
        """One for each source. Sources share a vocabulary, but not a refitted decoder."""
        torch.manual_seed(self.seed)
        if self.what == "decoder":
            return [adapted(self.vocabulary.codec, part, self.steps) for part in training]
        if self.what == "nothing":
            return [self.vocabulary.codec] * len(training)
        return [fitted_codec(training, self.steps)] * len(training)


def fitted_segmenter(sources: Sequence[Sequence[HandState]], steps: int) -> OnnxGraph:
    """A new SkillSeg, for a whole training of so many steps."""
    learner = SegmenterLearner(sources, segmenter_steps(steps), ALONE)
    _train("SkillSeg", learner, segmenter_steps(steps))
    return OnnxGraph(learner.export()[0])


def fitted_codec(sources: Sequence[Segments], steps: int) -> Codec:
    """A new EPMT."""
    learner = EpmtLearner([partial(_draw, part) for part in sources], steps, ALONE)
    _train("EPMT", learner, learner.rounds(steps))
    return learner.finished()


def _draw(segments: Segments, turn: int, count: int) -> Segments:
    return segments[np.random.default_rng(turn).integers(len(segments), size=count)]


def _train(name: str, learner: Learner, iterations: int) -> None:
    for iteration in trange(iterations, desc=name, disable=None):
        learner.iterate(iteration, iteration / iterations)
