"""Which thing a name means. Depth has cut the things out, and names compete for each.

A model likes some name best for any picture. So a name fits a thing only as far as it holds its own
against a list of household names, less those that mean much the same. SigLIP's view of the cut-out,
the detector's view of its box, and its size, form and colour all add to each name's logit.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.special import logsumexp

from mpact_core.arrays import Floats, Ints, RgbImage
from mpact_core.camera import CameraFrame
from mpact_core.files import atomic_path
from mpact_perception.clip import EMBEDDING_WIDTH, Clip
from mpact_perception.cloud import Cloud, box_overlaps, grown, opened
from mpact_perception.detector import Detections, Detector
from mpact_perception.household import Household, MeasuredShape
from mpact_perception.phrases import Phrase, colour_shares
from mpact_perception.segments import Segment
from mpact_perception.siglip import Siglip

_PROMPT = "a photo of a {}"
_CUT_OUT_WEIGHT, _DETECTOR_WEIGHT = 100.0, 0.4  # of a cosine, and of a logit
_DETECTOR_FLOOR = -8.0  # below this, its logits say only that it sees nothing
_UNKNOWN_PRIOR = -1.5
_UNLISTED_DOUBT = 0.64  # of the odds against an unlisted name, whose own synonyms are its rivals
_SIBLING_DISCOUNT = 2.0
_DOUBTFUL_FIT = (-9.0, 2.0)
_MIN_COLOUR_SHARE = 0.2
_CROP_MARGIN = 1.2


@dataclass(frozen=True, eq=False)
class Judgement:
    """What the models make of a thing."""

    embedding: Floats  # of its cut-out
    logits: Floats  # for each household name, from all that is known of the thing


@dataclass(eq=False)
class Appearance:
    """What a thing looked like."""

    cut_out: RgbImage
    boxes: Detections  # those that lie on it
    priors: Floats  # for each household name, from the shape and the colour
    colour_shares: Mapping[str, float]
    stamp_ns: int
    name: str
    glance: Judgement
    close_look: Judgement | None = None  # taken once some name is in doubt


class Namer:
    """Studies things once, and then weighs any name from that.

    If the user names a folder that lacks SigLIP, CLIP judges the cut-outs instead.
    """

    def __init__(self, clip: Clip) -> None:
        siglip = Siglip(clip.weights_folder, clip.provider)
        self._judge: Siglip | Clip = siglip if siglip.model.is_present else clip
        self.detector = Detector(clip)
        self._household = Household()

    def load(self) -> None:
        """Load the models and the household names."""
        self._judge.text_features("ready")
        self._judge.picture_features(np.zeros((8, 8, 3), np.uint8))
        self.detector.load()
        _ = self._judge_texts, self._detector_texts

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
        cut_out = _cut_out(frame, cloud, own, others)
        overlaps = box_overlaps(detections.boxes_px, np.array(own.box_in(cloud)))
        boxes = detections[overlaps > max(0.4, 0.7 * overlaps.max(initial=0))]
        pixels = cloud.colour.reshape(-1, 3)[own.pixels[:: 1 + len(own.pixels) // 500]]
        colours = colour_shares(pixels, brightest=cloud.brightest)
        priors = self._household.shape_fits(shape) + self._household.colour_fits(colours)
        glance = self._judged(cut_out, boxes, priors, at_a_glance=True)
        name = self._household.names[glance.logits.argmax()]
        return Appearance(cut_out, boxes, priors, colours, frame.stamp_ns, name, glance)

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
        kind_fit = self._kind_fit(phrase.kind, look, look.glance)
        if _DOUBTFUL_FIT[0] < kind_fit + colour_fit < _DOUBTFUL_FIT[1]:
            look.close_look = look.close_look or self._judged(look.cut_out, look.boxes, look.priors)
            kind_fit = self._kind_fit(phrase.kind, look, look.close_look)
        return kind_fit + colour_fit

    def _judged(
        self, cut_out: RgbImage, boxes: Detections, priors: Floats, *, at_a_glance: bool = False
    ) -> Judgement:
        embedding = self._judge.picture_features(cut_out, at_a_glance=at_a_glance)
        logits = _logits(embedding, self._judge_texts, boxes, self._detector_texts)
        return Judgement(embedding, logits + priors)

    def _kind_fit(self, kind: str, look: Appearance, judged: Judgement) -> float:
        kin = self._household.kin_of(kind)
        judge_text, detector_text = self._texts_of(kind)
        (own_logit,) = _logits(judged.embedding, judge_text[None], look.boxes, detector_text[None])
        # A name that is not listed takes the shape of its kind, as "can of beans" that of cans.
        alike = kin.meant if kin.meant.any() else kin.siblings
        own_logit += look.priors[alike].max() if alike.any() else _UNKNOWN_PRIOR
        in_favour = logsumexp([own_logit, *judged.logits[kin.meant | kin.nearly]])
        rivals = (judged.logits - _SIBLING_DISCOUNT * kin.siblings)[~kin.meant & ~kin.wider]
        fit = float(in_favour - logsumexp(rivals))
        return fit if kin.meant.any() else max(fit, _UNLISTED_DOUBT * fit)

    def _texts_of(self, name: str) -> tuple[Floats, Floats]:
        """A name as each of the two models embeds it."""
        if name in self._household.names:
            row = self._household.names.index(name)
            return self._judge_texts[row], self._detector_texts[row]
        prompt = _PROMPT.format(name)
        return self._judge.text_features(prompt), self.detector.text_features(prompt)

    @cached_property
    def _judge_texts(self) -> Floats:
        return self._all_embedded(self._judge)

    @cached_property
    def _detector_texts(self) -> Floats:
        if not self.detector.model.is_present:
            return np.zeros((len(self._household.names), EMBEDDING_WIDTH))
        return self._all_embedded(self.detector)

    def _all_embedded(self, encoder: Siglip | Clip | Detector) -> Floats:
        """Every household name, which takes seconds, and so is kept on disk."""
        prompts = [_PROMPT.format(name) for name in self._household.names]
        digest = hashlib.sha256(repr(prompts).encode()).hexdigest()
        path = encoder.model.cache / f"names-{digest[:16]}.npy"
        if not path.exists():
            embedded = [encoder.text_features(prompt) for prompt in prompts]
            with atomic_path(path) as draft:
                np.save(draft, embedded)
        embeddings: Floats = np.load(path)
        return embeddings


def _logits(
    embedding: Floats, judge_texts: Floats, boxes: Detections, detector_texts: Floats
) -> Floats:
    detected = boxes.logits(detector_texts).max(axis=0, initial=_DETECTOR_FLOOR)
    logits: Floats = _CUT_OUT_WEIGHT * (judge_texts @ embedding) + _DETECTOR_WEIGHT * detected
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
