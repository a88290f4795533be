"""Which thing a name means. Depth has cut the things out, and names compete for each.

A model likes some name best for any picture. So a name fits a thing only as far as it holds its own
against a list of household names, less those that mean much the same. CLIP's view of the cut-out,
the detector's view of its box, and its size, form and colour all add to each name's logit.
"""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from scipy.special import logsumexp

from mpact_core.arrays import Floats, Ints, RgbImage
from mpact_core.camera import CameraFrame
from mpact_core.files import atomic_path
from mpact_perception.clip import Clip
from mpact_perception.cloud import Cloud, box_overlaps, grown, opened
from mpact_perception.detector import Detections, Detector
from mpact_perception.household import Household, MeasuredShape
from mpact_perception.phrases import Phrase, colour_shares
from mpact_perception.segments import Segment

_CLIP_PROMPTS, _DETECTOR_PROMPTS = ("a photo of a {}", "a {} on a table"), ("a photo of a {}",)
_CLIP_WEIGHT, _DETECTOR_WEIGHT = 85.0, 1.0  # of a cosine, and of a logit
_DETECTOR_FLOOR = -8.0  # below this, its logits say only that it sees nothing
_UNKNOWN_PRIOR = -1.5
_SIBLING_DISCOUNT = 2.0
_MIN_COLOUR_SHARE = 0.2
_CROP_MARGIN = 1.2


@dataclass(frozen=True, eq=False)
class Appearance:
    """What a thing looked like."""

    embedding: Floats  # CLIP's
    boxes: Detections  # those that lie on it
    priors: Floats  # for each household name, from the shape and the colour
    logits: Floats  # for each household name, from all of these together
    name: str
    colour_shares: Mapping[str, float]
    stamp_ns: int


class Namer:
    """Studies things once, and then weighs any name from that."""

    def __init__(self, clip: Clip) -> None:
        self._clip = clip
        self.detector = Detector(clip)
        self._household = Household()

    def load(self) -> None:
        """Load the models and the household names."""
        self._clip.text_features("ready")
        self._clip.quick_embedding(np.zeros((8, 8, 3), np.uint8))
        self.detector.load()
        _ = self._clip_texts, self._detector_texts

    def objectness(self, detections: Detections) -> Floats:
        """For each box, the log odds of the household name that suits it best."""
        scores: Floats = detections.logits(self._detector_texts).max(axis=1)
        return scores

    def study(
        self,
        frame: CameraFrame,
        cloud: Cloud,
        own: Segment,
        others: list[Ints],
        shape: MeasuredShape,
        detections: Detections,
    ) -> Appearance:
        """Look at some pixels of a cloud, with those of other things painted over."""
        embedding = self._clip.quick_embedding(_cut_out(frame, cloud, own, others))
        overlaps = box_overlaps(detections.boxes_px, np.array(own.box_in(cloud)))
        boxes = detections[overlaps > max(0.4, 0.7 * overlaps.max(initial=0))]
        colours = colour_shares(
            cloud.colour.reshape(-1, 3)[own.pixels[:: 1 + len(own.pixels) // 500]]
        )
        priors = self._household.shape_fits(shape) + self._household.colour_fits(colours)
        logits = _logits(embedding, self._clip_texts, boxes, self._detector_texts) + priors
        name = self._household.names[logits.argmax()]
        return Appearance(embedding, boxes, priors, logits, name, colours, frame.stamp_ns)

    def fit(self, phrase: Phrase, look: Appearance) -> float:
        """The log odds that a thing is what a phrase says."""
        colour_fit = 0.0
        if phrase.colour:
            share = look.colour_shares[phrase.colour]
            if phrase.is_dark:
                share = min(share + 0.5 * look.colour_shares["black"], look.colour_shares["dark"])
            if share < _MIN_COLOUR_SHARE:
                return -np.inf
            colour_fit = float(np.interp(share, (0.2, 0.35, 0.6), (-3.0, -1.5, 1.5)))
        if not phrase.kind:
            return colour_fit
        kin = self._household.kin_of(phrase.kind)
        clip_text = _embedded(self._clip.text_features, _CLIP_PROMPTS, phrase.kind)
        detector_text = np.zeros_like(clip_text)
        if self.detector.is_present:
            detector_text = _embedded(self.detector.text_features, _DETECTOR_PROMPTS, phrase.kind)
        (own_logit,) = _logits(look.embedding, clip_text[None], look.boxes, detector_text[None])
        # A name that is not listed takes the shape of its kind, as "can of beans" that of cans.
        alike = kin.meant if kin.meant.any() else kin.siblings
        own_logit += look.priors[alike].max() if alike.any() else _UNKNOWN_PRIOR
        in_favour = logsumexp([own_logit, *look.logits[kin.meant | kin.nearly]])
        rivals = (look.logits - _SIBLING_DISCOUNT * kin.siblings)[~kin.meant & ~kin.wider]
        return float(in_favour - logsumexp(rivals)) + colour_fit

    @cached_property
    def _clip_texts(self) -> Floats:
        return self._all_embedded(self._clip.text_features, _CLIP_PROMPTS, self._clip.model.cache)

    @cached_property
    def _detector_texts(self) -> Floats:
        detector = self.detector
        if not detector.is_present:
            return np.zeros_like(self._clip_texts)
        return self._all_embedded(detector.text_features, _DETECTOR_PROMPTS, detector.model.cache)

    def _all_embedded(
        self, encode: Callable[[str], Floats], prompts: tuple[str, ...], cache: Path
    ) -> Floats:
        """Every household name, which takes seconds, and so is kept on disk."""
        names = self._household.names
        path = (
            cache / f"names-{hashlib.sha256(repr((prompts, names)).encode()).hexdigest()[:16]}.npy"
        )
        if not path.exists():
            with atomic_path(path) as draft:
                np.save(draft, [_embedded(encode, prompts, name) for name in names])
        embeddings: Floats = np.load(path)
        return embeddings


def _embedded(encode: Callable[[str], Floats], prompts: tuple[str, ...], name: str) -> Floats:
    total = np.sum([encode(prompt.format(name)) for prompt in prompts], axis=0)
    embedding: Floats = total / np.linalg.norm(total)
    return embedding


def _logits(
    embedding: Floats, clip_texts: Floats, boxes: Detections, detector_texts: Floats
) -> Floats:
    detected = boxes.logits(detector_texts).max(axis=0, initial=_DETECTOR_FLOOR)
    logits: Floats = _CLIP_WEIGHT * (clip_texts @ embedding) + _DETECTOR_WEIGHT * detected
    return logits


def _cut_out(frame: CameraFrame, cloud: Cloud, own: Segment, others: list[Ints]) -> RgbImage:
    """A square picture of one thing, in which its neighbours have the background's colour."""
    is_own, is_other = np.zeros((2, *cloud.depth_m.shape), bool)
    is_own.ravel()[own.pixels] = True
    for pixels in others:
        is_other.ravel()[pixels] = True
    is_other = grown(is_other, 4) & opened(~grown(is_own, 1), 5)
    is_background = grown(is_own, 12) & ~grown(is_own, 2) & ~is_other
    background = np.median(cloud.colour[is_background if is_background.any() else is_own], axis=0)
    x0, y0, x1, y1 = own.box_in(cloud)
    side = round(_CROP_MARGIN * max(x1 - x0, y1 - y0)) + 4
    shift = np.array([[1, 0, (side - x0 - x1) // 2], [0, 1, (side - y0 - y1) // 2]], float)
    square = cv2.warpAffine(frame.colour, shift, (side, side), borderValue=background.tolist())
    # A ragged or a hard edge would look like a part of the thing.
    soft = cv2.GaussianBlur(is_other.astype(np.float32), (0, 0), 1.0)
    paint = cv2.warpAffine(soft, shift * (cloud.stride, cloud.stride, 1), (side, side))[..., None]
    painted: RgbImage = (square + paint * (background - square)).astype(np.uint8)
    return painted
