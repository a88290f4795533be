"""What is known as a segment begins: the hand's state, the task's name, and perhaps an image."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_data.episodes import decode_image
from mpact_data.hands.recording import RATE_HZ
from mpact_data.hands.segments import usable_segments
from mpact_eval.primitives.corpus import Examples, Frontend, SplitRecordings
from mpact_perception.clip import EMBEDDING_WIDTH, Clip

_IMAGE_AGE_S = (-0.1, 0.5)  # a segment begins a little before its motion shows


@dataclass(frozen=True)
class Contexts:
    """Segments, with each block of features that a predictor might read before them."""

    examples: Examples
    blocks: dict[str, Floats]  # a row for each example


class ContextReader:
    """Gives segments their contexts, with CLIP's features of each task's text."""

    def __init__(self, corpora: Sequence[SplitRecordings], clip: Clip) -> None:
        self._clip = clip
        tasks = {task for corpus in corpora for task in corpus.tasks.values()}
        # One task for all says nothing, and needs no CLIP.
        self._texts = {
            task: self._text_features(task if len(tasks) > 1 else "")
            for task in tqdm(sorted(tasks), "task names", disable=None)
        }

    def of(self, corpus: SplitRecordings, examples: Examples) -> Contexts:
        """The text and the hand's state at the start of each segment."""
        texts = [self._texts[corpus.tasks[index]] for index in examples.recording.tolist()]
        return Contexts(examples, {"text": np.array(texts), "state": examples.segments.state})

    def with_images(
        self, corpus: SplitRecordings, frontend: Frontend, count: int
    ) -> Contexts | None:
        """About `count` segments of the busiest hands, among those that begin at an image."""
        parts, images = [], list[Floats]()
        for index in tqdm(np.random.default_rng(0).permutation(corpus.pictured), disable=None):
            if len(images) >= count:
                break
            recording = corpus.source.read(int(index))
            track, frames = recording.track(recording.busiest_side), sorted(recording.images)
            segments, spans = usable_segments(track, frontend(track))
            begins_s, shown_s = (
                spans[:, 0] / RATE_HZ,
                recording.times_s[frames] - recording.times_s[0],
            )
            latest = np.searchsorted(shown_s, begins_s - _IMAGE_AGE_S[0], side="right") - 1
            fresh = (latest >= 0) & (begins_s - shown_s[latest] <= _IMAGE_AGE_S[1])
            parts.append(Examples.of(int(index), segments[fresh], spans[fresh]))
            images += [
                self._clip.image_features(decode_image(recording.images[frames[n]]), pooled=True)
                for n in latest[fresh]
            ]
        if not images:
            return None
        examples = Examples.joined(parts)
        return Contexts(examples, {"image": np.array(images), **self.of(corpus, examples).blocks})

    def _text_features(self, task: str) -> Floats:
        """Of as much of the text as CLIP takes."""
        if not task.strip():
            return np.zeros(EMBEDDING_WIDTH, np.float32)
        try:
            return self._clip.text_features(task)
        except InputError:
            return self._text_features(task[: len(task) * 3 // 4])
