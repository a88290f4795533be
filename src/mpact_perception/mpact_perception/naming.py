"""Which thing a name means. Depth has cut the things out, and names compete for each.

CLIP likes some name best for any picture. So a name fits a thing only as far as it holds its own
against a list of household names, less those that mean much the same.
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
from mpact_core.scene import Answer, Scene, SeenObject, Surface
from mpact_perception.clip import Clip
from mpact_perception.cloud import Cloud, grown
from mpact_perception.household import Household, Shape
from mpact_perception.phrases import Phrase, colour_shares, ranking

_PROMPTS = ("a photo of a {}", "a {} on a table")
_SHARPNESS = 100.0  # CLIP's own factor from cosines to logits
_MIN_FIT = -3.0  # the log odds of a name against all its rivals
_CLEAR_LEAD = 2.0
_UNKNOWN_PRIOR = -1.5
_MIN_COLOUR_SHARE = 0.2
_CROP_MARGIN = 1.2
_BESIDE_M, _TELLING_M = 0.3, 0.008


@dataclass(frozen=True, eq=False)
class Appearance:
    """What a thing looked like."""

    embedding: Floats
    priors: Floats  # for each household name, from the shape and the colour
    logits: Floats  # for each household name, from those and the picture together
    name: str
    colour_shares: Mapping[str, float]
    stamp_ns: int


class Namer:
    """Studies things once, and then answers any name from that."""

    def __init__(self, clip: Clip) -> None:
        self._clip = clip
        self._household = Household()
        self._names = self._household.names

    def load(self) -> None:
        """Load the model and the household names."""
        self._rivals @ self._clip.image_features(np.zeros((8, 8, 3), np.uint8), pooled=True)
        self._embedded("thing")

    def study(
        self, frame: CameraFrame, cloud: Cloud, own: Ints, others: list[Ints], shape: Shape
    ) -> Appearance:
        """Look at some pixels of a cloud, with those of other things painted over."""
        embedding = self._clip.image_features(_cut_out(frame, cloud, own, others), pooled=True)
        colours = colour_shares(cloud.colour.reshape(-1, 3)[own[:: 1 + len(own) // 500]])
        priors = self._household.shape_fits(shape) + self._household.colour_fits(colours)
        logits = _SHARPNESS * self._rivals @ embedding + priors
        name = self._names[logits.argmax()]
        return Appearance(embedding, priors, logits, name, colours, frame.stamp_ns)

    def answer(
        self,
        phrase: Phrase,
        scene: Scene,
        looks: Mapping[int, Appearance],
        odom_from_camera: Floats,
    ) -> Answer:
        """The one object or surface that a phrase means, or why there is not one."""
        if phrase.means_table or phrase.means_floor:
            return _surface_for(phrase, scene.surfaces, odom_from_camera)
        things = scene.objects
        if phrase.landmark:
            landmark = self.answer(phrase.landmark, scene, looks, odom_from_camera)
            if not landmark.found:
                return Answer(phrase.text, reason=landmark.reason)
            things = _related(phrase.relation, landmark.found, things, odom_from_camera)
        if phrase.noun or phrase.colour:
            fits = {t: self.fit(phrase, looks[t.id]) for t in things if t.id in looks}
            lead = 2 * _CLEAR_LEAD if phrase.chooser else _CLEAR_LEAD
            # Two things that both fit well are two, however much better one of them fits.
            enough = max(_MIN_FIT, min(max(fits.values(), default=0.0), _CLEAR_LEAD) - lead)
            things = [thing for thing, fit in fits.items() if fit >= enough]
        if not things:
            return Answer(phrase.text, reason=f"I see no {phrase.text.strip()}")
        if phrase.relation == "beside":
            things = things[:1]
        things = _chosen(phrase.chooser, things, odom_from_camera)
        if len(things) > 1:
            count = {2: "two", 3: "three"}.get(len(things), str(len(things)))
            reason = f"there are {count} that could be the {phrase.text.strip()}; say which, as in "
            return Answer(phrase.text, reason=f'{reason}"the left one" or "the nearest one"')
        return Answer(phrase.text, things[0])

    def fit(self, phrase: Phrase, look: Appearance) -> float:
        """The log odds that a thing is what a phrase says."""
        colour_fit = 0.0
        if phrase.colour:
            share = look.colour_shares[phrase.colour]
            if share < _MIN_COLOUR_SHARE:
                return -np.inf
            colour_fit = float(np.interp(share, (0.2, 0.35, 0.6), (-3.0, -1.5, 1.5)))
        if not phrase.kind:
            return colour_fit
        meant, wider = (
            self._household.meant_by(phrase.kind),
            self._household.wider_than(phrase.kind),
        )
        # A name that is not listed takes the shape of its kind, as "can of beans" that of cans.
        alike = meant if meant.any() else self._household.meant_by_any(wider)
        prior = look.priors[alike].max() if alike.any() else _UNKNOWN_PRIOR
        own_logit = _SHARPNESS * self._embedded(phrase.kind) @ look.embedding + prior
        in_favour = logsumexp([own_logit, *look.logits[meant]])
        return float(in_favour - logsumexp(look.logits[~meant & ~wider])) + colour_fit

    def _embedded(self, name: str) -> Floats:
        total = np.sum([self._clip.text_features(prompt.format(name)) for prompt in _PROMPTS], 0)
        embedding: Floats = total / np.linalg.norm(total)
        return embedding

    @cached_property
    def _rivals(self) -> Floats:
        digest = hashlib.sha256(repr((_PROMPTS, self._names)).encode()).hexdigest()[:16]
        path = self._clip.cache / f"names-{digest}.npy"
        if not path.exists():
            with atomic_path(path) as draft:
                np.save(draft, [self._embedded(name) for name in self._names])
        embeddings: Floats = np.load(path)
        return embeddings


def _cut_out(frame: CameraFrame, cloud: Cloud, own: Ints, others: list[Ints]) -> RgbImage:
    """A square picture of one thing, in which its neighbours have the background's colour."""
    is_own, is_other = np.zeros((2, *cloud.depth_m.shape), bool)
    is_own.ravel()[own] = True
    for pixels in others:
        is_other.ravel()[pixels] = True
    is_other = grown(is_other, 1) & ~is_own
    is_background = grown(is_own, 12) & ~grown(is_own, 2) & ~is_other
    background = np.median(cloud.colour[is_background if is_background.any() else is_own], axis=0)
    x0, y0, x1, y1 = cloud.box_of(own)
    side = round(_CROP_MARGIN * max(x1 - x0, y1 - y0)) + 4
    shift = np.array([[1, 0, (side - x0 - x1) // 2], [0, 1, (side - y0 - y1) // 2]], float)
    square: RgbImage = cv2.warpAffine(
        frame.colour, shift, (side, side), borderValue=background.tolist()
    )
    painted = cv2.warpAffine(
        is_other.astype(np.uint8), shift * (cloud.stride, cloud.stride, 1), (side, side)
    )
    square[painted > 0] = background
    return square


def _surface_for(phrase: Phrase, surfaces: list[Surface], odom_from_camera: Floats) -> Answer:
    """The nearest one, unless the phrase chooses another."""
    fitting = [surface for surface in surfaces if surface.is_floor == phrase.means_floor]
    if not fitting:
        return Answer(phrase.text, reason=f"I see no {phrase.text.strip()}")
    as_things = {SeenObject(0, s.centre_m[None], 0.0, s.box_px): s for s in fitting}
    chooser = phrase.chooser if phrase.chooser in ("left", "right", "farthest") else "nearest"
    chosen = max(as_things, key=ranking(chooser, odom_from_camera))
    return Answer(phrase.text, surface=as_things[chosen])


def _related(
    relation: str, landmark: SeenObject | Surface, things: list[SeenObject], pose: Floats
) -> list[SeenObject]:
    """The things that stand so to a landmark, nearest to it first."""
    if isinstance(landmark, Surface):
        return [thing for thing in things if abs(thing.base_m - landmark.height_m) < 0.1]
    if relation == "on":
        return [thing for thing in things if thing.support_id == landmark.id]
    gaps_m = {t: float(np.linalg.norm(t.centre_m - landmark.centre_m)) for t in things}
    others = sorted((thing for thing in things if thing is not landmark), key=gaps_m.__getitem__)
    if relation == "beside":
        return [thing for thing in others if gaps_m[thing] < _BESIDE_M]
    rank = ranking(relation, pose)
    return [thing for thing in others if rank(thing) > rank(landmark) + _TELLING_M]


def _chosen(chooser: str, things: list[SeenObject], pose: Floats) -> list[SeenObject]:
    """The one that a chooser means, or all between which it cannot tell."""
    if not chooser:
        return things
    if chooser == "middle":
        in_order = sorted(things, key=ranking("left", pose))
        return in_order[(len(things) - 1) // 2 : len(things) // 2 + 1]
    rank = ranking(chooser, pose)
    best_m = max(map(rank, things))
    return [thing for thing in things if rank(thing) > best_m - _TELLING_M]
