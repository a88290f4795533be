"""From how well a name fits each thing to the one that it means, or to why there is not one."""

from collections.abc import Callable

import numpy as np

from mpact_core.arrays import Floats
from mpact_core.scene import Answer, Scene, SeenObject, Surface
from mpact_perception.phrases import Phrase

MIN_FIT = -3.5  # the log odds of a name against all its rivals
_SURE_FIT = 0.5  # a thing that fits so well counts, however much better another fits
_NARROW_LEAD, _WIDE_LEAD = 0.8, 3.0
_BESIDE_M, _TELLING_M = 0.3, 0.008

Fit = Callable[[Phrase, SeenObject], float]


def answer(phrase: Phrase, scene: Scene, fit: Fit, odom_from_camera: Floats) -> Answer:
    """The one object or surface that a phrase means. Left and right are the camera's."""
    if phrase.means_table or phrase.means_floor:
        return _surface_for(phrase, scene.surfaces, odom_from_camera)
    things = scene.objects
    if phrase.landmark:
        landmark = answer(phrase.landmark, scene, fit, odom_from_camera)
        if not landmark.found:
            return Answer(phrase.text, reason=landmark.reason)
        things = _related(phrase.relation, landmark.found, things, odom_from_camera)
    if phrase.kind or phrase.colour:
        things = _fitting({thing: fit(phrase, thing) for thing in things}, phrase)
    if not things:
        return Answer(phrase.text, reason=f"I see no {phrase.text.strip()}")
    if phrase.relation == "beside":
        things = things[:1]
    things = _chosen(phrase.chooser, things, odom_from_camera)
    if len(things) > 1:
        count = {2: "two", 3: "three"}.get(len(things), str(len(things)))
        reason = (
            f"there are {count} that could be the {phrase.text.strip()}; "
            'say which, as in "the left one" or "the nearest one"'
        )
        return Answer(phrase.text, reason=reason)
    return Answer(phrase.text, things[0])


def _fitting(fits: dict[SeenObject, float], phrase: Phrase) -> list[SeenObject]:
    """The thing that fits best, if well enough, and any that it cannot be told from."""
    best = max(fits, key=fits.__getitem__, default=None)

    def is_candidate(thing: SeenObject) -> bool:
        assert best is not None
        # A chooser says that there are several, and two that look alike are likely two.
        lead = _WIDE_LEAD if phrase.chooser or thing.name == best.name else _NARROW_LEAD
        return fits[thing] >= max(MIN_FIT, min(fits[best] - lead, _SURE_FIT))

    return list(filter(is_candidate, fits))


def _surface_for(phrase: Phrase, surfaces: list[Surface], odom_from_camera: Floats) -> Answer:
    """The nearest one, unless the phrase chooses another."""
    fitting = [surface for surface in surfaces if surface.is_floor == phrase.means_floor]
    if not fitting:
        return Answer(phrase.text, reason=f"I see no {phrase.text.strip()}")
    as_things = {SeenObject(0, s.centre_m[None], 0.0, s.box_px): s for s in fitting}
    chooser = phrase.chooser if phrase.chooser in ("left", "right", "farthest") else "nearest"
    chosen = max(as_things, key=_ranking(chooser, odom_from_camera))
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
    rank = _ranking(relation, pose)
    return [thing for thing in others if rank(thing) - rank(landmark) > 0.5 * gaps_m[thing]]


def _chosen(chooser: str, things: list[SeenObject], pose: Floats) -> list[SeenObject]:
    """The one that a chooser means, or all between which it cannot tell."""
    if not chooser:
        return things
    if chooser == "middle":
        in_order = sorted(things, key=_ranking("left", pose))
        return in_order[(len(things) - 1) // 2 : len(things) // 2 + 1]
    rank = _ranking(chooser, pose)
    best_m = max(map(rank, things))
    return [thing for thing in things if rank(thing) > best_m - _TELLING_M]


def _ranking(chooser: str, odom_from_camera: Floats) -> Callable[[SeenObject], float]:
    """A length by which the thing that a chooser means is the greatest, as the robot sees it."""
    left = -odom_from_camera[:3, 0] * (1, 1, 0)

    def leftward_m(thing: SeenObject) -> float:
        return float(thing.centre_m @ left)

    def distance_m(thing: SeenObject) -> float:
        return float(np.linalg.norm((thing.centre_m - odom_from_camera[:3, 3])[:2]))

    def size_m(thing: SeenObject) -> float:
        return float(np.linalg.norm(np.ptp(thing.points_m, axis=0)))

    def height_m(thing: SeenObject) -> float:
        return thing.top_m - thing.base_m

    measure, sign = {
        "left": (leftward_m, 1),
        "right": (leftward_m, -1),
        "farthest": (distance_m, 1),
        "nearest": (distance_m, -1),
        "biggest": (size_m, 1),
        "smallest": (size_m, -1),
        "tallest": (height_m, 1),
        "shortest": (height_m, -1),
    }[chooser]
    return lambda thing: sign * measure(thing)
