"""Training a vocabulary from recordings of any amount: SkillSeg, then segments, then EPMT."""

import hashlib
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mpact_core.arrays import Floats, Ints
from mpact_core.bundle import OnnxGraph, Tensors, require_bundle_destination, write_bundle
from mpact_core.errors import InputError
from mpact_core.hand import HandState
from mpact_data.hands.dataset import HandDataset
from mpact_data.hands.recording import RATE_HZ
from mpact_planner.primitive import TRANSLATION_CODES
from mpact_training.primitives.codec import tokenize
from mpact_training.primitives.scores import effective_codes
from mpact_training.primitives.skillseg import SegmenterLearner, segmenter_steps
from mpact_training.primitives.splits import at_most, split_indices
from mpact_training.primitives.store import SegmentStore, segments_of
from mpact_training.primitives.tokenizing import EpmtLearner
from mpact_training.runs.fingerprint import fingerprint
from mpact_training.runs.ranks import Ranks
from mpact_training.runs.run import Budget, TrainingRun

_SEGMENTER_FRAMES = 200_000  # of each source; SkillSeg's batches meet about as many
_SCORED_RECORDINGS = 500
_CHECKPOINT_MINUTES = 0.25


def train_vocabulary(
    sources: Sequence[HandDataset],
    out: Path,
    ranks: Ranks,
    *,
    steps: int,
    seed: int,
    credits: Sequence[str] = (),
) -> dict[str, Any]:
    """Write a `primitives` bundle, and report reconstruction on held-out recordings.

    Every stage resumes from the folder `OUT.run`, which goes once the bundle is written. Each rank
    segments and learns from its own share of the recordings, so machines need no shared disk.
    """
    require_bundle_destination(out)
    work, seconds = out.parent / f"{out.name}.run" / "vocabulary", dict[str, float]()
    shares = [split_indices(source)[0][ranks.rank :: ranks.count] for source in sources]
    # Only the leader compares recipes, so it is told of every rank's data through their sum.
    digests = [
        int(fingerprint(_track_vectors(*pair)), 16) for pair in zip(sources, shares, strict=True)
    ]
    data = _total(np.array(digests), ranks).tolist()
    recipe = {"data": data, "steps": steps, "ranks": ranks.count}

    with _timed(seconds, "skillseg"):
        budget = Budget(segmenter_steps(steps), None, _CHECKPOINT_MINUTES)
        run = TrainingRun(work / "skillseg", recipe, budget, seed, ranks)
        segmenter = _train_segmenter(sources, shares, run, segmenter_steps(steps))
        graph = OnnxGraph(segmenter[0])

    with _timed(seconds, "segmenting"):
        own = work / f"segments-{ranks.rank}-{hashlib.sha256(segmenter[0]).hexdigest()[:8]}"
        stores = [SegmentStore(own / str(number)) for number in range(len(sources))]
        for store, source, share in zip(stores, sources, shares, strict=True):
            store.fill(source, share, graph, shown=ranks.leads)
            if not len(store):
                _discard(work)
                raise InputError(f"{source.path} holds too little hand motion to learn from")

    with _timed(seconds, "epmt"):
        budget = Budget(EpmtLearner.rounds(steps), None, _CHECKPOINT_MINUTES)
        run = TrainingRun(work / "epmt", recipe, budget, seed, ranks)
        learner = EpmtLearner([store.draw for store in stores], steps, ranks)
        run.train(learner)
        codec = learner.finished()

    with _timed(seconds, "tokenizing"):
        uses = _code_uses(codec.tokenizer, stores)
    if not ranks.leads:
        shutil.rmtree(own)
    uses = _total(uses, ranks)
    for source in sources:
        source.skipped = int(_total(np.array([source.skipped]), ranks)[0])
    if not ranks.leads:
        return {}

    scores = []
    for source in sources:
        held_out = segments_of(source, at_most(_SCORED_RECORDINGS, split_indices(source)[1]), graph)
        scores += codec.scores(held_out, source=source.name)
    write_bundle(
        out,
        kind="primitives",
        domain="simulation" if all(source.simulated for source in sources) else "real",
        provenance={
            "data": [*(source.summary() for source in sources), *credits],
            "segments": int(uses.sum()),
            "steps": steps,
            "seed": seed,
        },
        properties={"rate_hz": RATE_HZ},
        graphs={
            "segmenter": segmenter,
            "tokenizer": learner.tokenizer.export(),
            "decoder": codec.decoder.export(),
        },
        arrays=vars(codec.residuals),
    )
    _discard(work)
    return {
        "bundle": out,
        "training_segments": int(uses.sum()),
        "steps": steps,
        "effective_translation_codes": effective_codes(uses),
        "skipped_recordings": sum(source.skipped for source in sources),
        "seconds": seconds,
        "held_out": scores,
    }


def _discard(work: Path) -> None:
    """The folder above goes too, unless it holds something of another trainer's."""
    shutil.rmtree(work, ignore_errors=True)
    with suppress(OSError):
        work.parent.rmdir()


def _track_vectors(source: HandDataset, indices: Sequence[int]) -> Iterator[Floats]:
    for index in indices:
        with suppress(InputError):  # it is named and counted when the source is segmented
            yield from (track.vector() for track in source.read(index).tracks())
        yield np.array([index], float)  # segmenting resumes by index


def _train_segmenter(
    sources: Sequence[HandDataset], shares: Sequence[Sequence[int]], run: TrainingRun, steps: int
) -> tuple[bytes, Tensors]:
    samples = [_sample_tracks(*pair) for pair in zip(sources, shares, strict=True)]
    learner = SegmenterLearner(samples, steps, run.ranks)
    run.train(learner)
    return learner.export()


def _sample_tracks(source: HandDataset, indices: Sequence[int]) -> list[HandState]:
    tracks, frames = list[HandState](), 0
    for index in np.random.default_rng(0).permutation(indices).tolist():
        with suppress(InputError):  # it is named and counted when the source is segmented
            found = source.read(index).tracks()
            tracks += found
            frames += sum(map(len, found))
        if frames >= _SEGMENTER_FRAMES:
            break
    if not tracks:
        raise InputError(
            f"{source.path} has too few readable recordings to learn from; "
            "mpact data inspect says what is wrong with each"
        )
    return tracks


def _code_uses(tokenizer: OnnxGraph, stores: Sequence[SegmentStore]) -> Ints:
    uses = np.zeros(TRANSLATION_CODES, int)
    for store in stores:
        for chunk in store.chunks():
            uses += np.bincount(tokenize(tokenizer, chunk)[0], minlength=TRANSLATION_CODES)
    return uses


def _total(counts: Ints, ranks: Ranks) -> Ints:
    mean = torch.tensor(counts, dtype=torch.float64, device=ranks.device)
    ranks.average([mean])
    return (mean * ranks.count).round().long().cpu().numpy()


@contextmanager
def _timed(seconds: dict[str, float], stage: str) -> Iterator[None]:
    started_s = time.monotonic()
    yield
    seconds[stage] = time.monotonic() - started_s
