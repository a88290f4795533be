"""One evaluation: cut, fit and score, then write the tables and the plots."""

import csv
import logging
from collections.abc import Collection, Iterator, Sequence, Sized
from functools import partial
from pathlib import Path

import numpy as np
import torch

from mpact_core.arrays import Flags, Floats, Ints
from mpact_core.errors import InputError
from mpact_core.files import atomic_path
from mpact_data.hands.segmentation import segment
from mpact_data.hands.segments import Segments
from mpact_eval.primitives import frontends, peers, plots
from mpact_eval.primitives.contexts import ContextReader
from mpact_eval.primitives.corpus import Examples, Frontend, SplitRecordings
from mpact_eval.primitives.fitting import Fitting
from mpact_eval.primitives.prediction import (
    Network,
    Row,
    classifier_scores,
    shared_trunk_rows,
    translation_classifier,
)
from mpact_perception.clip import Clip
from mpact_training.primitives.codec import Codec, tokenize
from mpact_training.primitives.scores import (
    effective_codes,
    error_ratios,
    median_errors,
    mostly_still,
)

_VARIANTS = (["state"], ["text"], ["text", "state"])
_IMAGE_VARIANTS = (["text", "state"], ["image", "text", "state"])
_PREDICTOR_STEP_SHARE = 0.2

_log = logging.getLogger("mpact")

Part = tuple[SplitRecordings, Examples, Codec]  # one source, as one frontend cuts it


class Evaluation:
    """Scores a vocabulary on data sets, and writes the paper's tables."""

    def __init__(self, corpora: Sequence[SplitRecordings], fitting: Fitting) -> None:
        self._corpora, self._fitting = corpora, fitting
        if fitting.what != "nothing":
            for corpus in corpora:
                _require_both_splits(corpus, corpus.training_tracks(), corpus.held_out)
        self._skillseg: Frontend = partial(segment, segmenter=fitting.segmenter(corpora))
        self._parts = self._cut_and_fit(self._skillseg)

    def headline(self) -> Row:
        """All sources together."""
        scored = [(self._scored(corpus, cut), codec) for corpus, cut, codec in self._parts]
        effect = np.concatenate([segments.effect for segments, _ in scored])
        effects = [codec.reconstruct(segments) for segments, codec in scored]
        coarse, fine = (np.concatenate([one[bits] for one in effects]) for bits in (6, 16))
        seconds = np.concatenate([cut.seconds for _, cut, _ in self._parts])
        return {
            "segments": len(effect),
            **error_ratios(coarse, effect),
            "with_residual_codes": error_ratios(fine, effect),
            "scored_only_where_moving": mostly_still(effect),
            "scored": "all recordings" if self._fitting.what == "nothing" else "held out",
            **_rates(seconds, self._corpora),
            "skipped_recordings": sum(corpus.source.skipped for corpus in self._corpora),
        }

    def reconstruction(self) -> Iterator[Row]:
        """Table 1, and the peers, which are always fitted to the training split."""
        for corpus, cut, codec in self._parts:
            name, (training, held_out) = corpus.source.name, corpus.parted(cut)
            if self._fitting.what == "nothing":
                yield from _codec_rows({"source": name, "on": "all"}, codec, cut.segments)
            if not (len(training) and len(held_out)):
                _log.warning("%s has too few recordings to fit k-means and FAST", name)
                continue
            labels = {"source": name, "on": "held out"}
            yield from _codec_rows(labels, codec, held_out)
            yield labels | _scores("zero change", 0, np.zeros_like(held_out.effect), held_out)
            for method, peer in (("k-means", peers.k_means), ("FAST", peers.fast)):
                for stages in (1, 2):
                    effect, bits = peers.reconstruct(peer, stages, training, held_out)
                    yield labels | _scores(method, bits, effect, held_out)

    def segmentation(self) -> Iterator[Row]:
        """Table 2: each frontend's own segments, at 6 bits."""
        for name, parts in (
            ("fixed windows", self._cut_and_fit(frontends.fixed_windows)),
            ("speed minima", self._cut_and_fit(frontends.speed_minima)),
            ("SkillSeg", self._parts),
        ):
            for corpus, cut, codec in parts:
                scored = self._scored(corpus, cut)
                effect = codec.reconstruct(scored)[6]
                yield {
                    "source": corpus.source.name,
                    "frontend": name,
                    **_rates(cut.seconds, [corpus]),
                    "segments": len(scored),
                    **median_errors(effect, scored.effect),
                    **error_ratios(effect, scored.effect),
                }

    def prediction(self, reader: ContextReader, images: int) -> Iterator[Row]:
        """Table 3(a)."""
        torch.manual_seed(self._fitting.seed)
        for corpus, cut, codec in self._parts:
            pictured = reader.with_images(corpus, self._skillseg, images)
            for contexts, variants, suffix in (
                (reader.of(corpus, cut), _VARIANTS, ""),
                (pictured, _IMAGE_VARIANTS, ", with images"),
            ):
                if contexts is None:
                    continue
                name, held_out = corpus.source.name + suffix, corpus.is_held_out(contexts.examples)
                if _can_predict(name, contexts.examples.recording, held_out, tested=1):
                    rows = shared_trunk_rows(contexts, held_out, codec, variants, self._steps)
                    yield from ({"source": name, **row} for row in rows)

    def candidates(self, reader: ContextReader) -> Iterator[Row]:
        """Table 3(b). Each human source's classifier is also tried, frozen, on each robot."""
        torch.manual_seed(self._fitting.seed)
        human: dict[str, Network] = {}
        for corpus, cut, codec in sorted(self._parts, key=lambda part: part[0].source.is_robot):
            name, test = corpus.source.name, np.isin(cut.recording, corpus.held_out_widely)
            if not _can_predict(name, cut.recording, test, tested=2):
                continue
            contexts, codes = reader.of(corpus, cut), tokenize(codec.tokenizer, cut.segments)[0]
            networks = {
                "+".join(names): translation_classifier(names, contexts, codes, ~test, self._steps)
                for names in _VARIANTS
            }
            if corpus.source.is_robot:
                networks = human | networks
            else:
                human[f"frozen text+state of {name}"] = networks["text+state"]
            for predictor, network in networks.items():
                scores = classifier_scores(network, contexts, codes, test)
                yield {"source": name, "predictor": predictor, **scores}
            top1 = float(np.mean(codes.numpy()[test] == np.bincount(codes.numpy()[~test]).argmax()))
            yield {
                "source": name,
                "predictor": "majority",
                "segments": int(test.sum()),
                "top1": top1,
            }

    def write(self, folder: Path, tables: Collection[int], clip: Clip, images: int) -> Row:
        """Each table goes to a CSV file as soon as it is done. Returns them too."""
        codec = self._parts[0][2]
        plots.plot_segments(folder / "segments.png", self._corpora, self._skillseg, codec)
        everything = Segments.joined(cut.segments for _, cut, _ in self._parts)
        plots.plot_vocabulary(folder / "vocabulary.png", everything, codec)
        return {
            name: _write_csv(folder / f"{name}.csv", list(rows))
            for name, rows in self._tables(tables, clip, images)
        }

    def _tables(
        self, tables: Collection[int], clip: Clip, images: int
    ) -> Iterator[tuple[str, Iterator[Row]]]:
        if 1 in tables:
            yield "table_1", self.reconstruction()
        if 2 in tables:
            yield "table_2", self.segmentation()
        if 3 in tables:
            reader = ContextReader(self._corpora, clip)
            yield "table_3a", self.prediction(reader, images)
            yield "table_3b", self.candidates(reader)

    @property
    def _steps(self) -> int:
        return max(1, int(_PREDICTOR_STEP_SHARE * self._fitting.steps))

    def _cut_and_fit(self, frontend: Frontend) -> list[Part]:
        cuts, training = [corpus.cut(frontend) for corpus in self._corpora], []
        for corpus, cut in zip(self._corpora, cuts, strict=True):
            if not len(cut.segments):
                raise InputError(f"no hand moves enough in {corpus.source.path} to make a segment")
            halves = corpus.parted(cut)
            if self._fitting.what != "nothing":
                _require_both_splits(corpus, *halves)
            training.append(halves[0])
        return list(zip(self._corpora, cuts, self._fitting.codecs(training), strict=True))

    def _scored(self, corpus: SplitRecordings, cut: Examples) -> Segments:
        """Where nothing was fitted, nothing needs holding out."""
        return cut.segments if self._fitting.what == "nothing" else corpus.parted(cut)[1]


def _require_both_splits(corpus: SplitRecordings, training: Sized, held_out: Sized) -> None:
    if not (len(training) and len(held_out)):
        raise InputError(
            f"{corpus.source.path} has too few recordings with motion to fit on some and hold out "
            "others; add more, or leave out --fit"
        )


def _rates(seconds: Floats, corpora: Sequence[SplitRecordings]) -> Row:
    """Over the time that the segments last, as the paper counts, and over the motion gate's."""
    return {
        "segments_per_s": len(seconds) / float(seconds.sum()),
        "per_gated_s": len(seconds) / sum(corpus.moving_s for corpus in corpora),
    }


def _can_predict(name: str, recording: Ints, test: Flags, tested: int) -> bool:
    enough = len(np.unique(recording[~test])) >= 2 and len(np.unique(recording[test])) >= tested
    if not enough:
        _log.warning("%s has too few recordings for a part of Table 3", name)
    return enough


def _codec_rows(labels: Row, codec: Codec, segments: Segments) -> Iterator[Row]:
    translation, aperture, _ = (token.numpy() for token in tokenize(codec.tokenizer, segments))
    uses = {
        "translation_codes": len(np.unique(translation)),
        "aperture_codes": len(np.unique(aperture[np.isfinite(segments.effect).all(axis=1)])),
        "effective_codes": effective_codes(np.bincount(translation)),
    }
    for bits, effect in codec.reconstruct(segments).items():
        yield labels | _scores("EPMT", bits, effect, segments) | uses


def _scores(method: str, bits: float, effect: Floats, segments: Segments) -> Row:
    moving = error_ratios(effect, segments.effect, where_moving=True)
    return {
        "method": method,
        "bits": bits,
        "segments": len(segments),
        **median_errors(effect, segments.effect),
        **error_ratios(effect, segments.effect),
        "aperture_ratio_moving": moving["aperture_ratio"],
    }


def _write_csv(path: Path, rows: list[Row]) -> list[Row]:
    with atomic_path(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]) if rows else [])
        writer.writeheader()
        writer.writerows(rows)
    return rows
