"""Whether what the referee saw is what a sentence's steps asked for, and which scene suits them."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from mpact_core.steps import Go, Pick, Place, Step, Task, Touch
from mpact_planner.sentences import Declined, Known, parse
from mpact_sim_bridge.objects.generated import KINDS
from mpact_sim_bridge.objects.shape import PAINTS
from mpact_sim_bridge.referee import Outcome, Relation
from mpact_sim_bridge.scene_description import SceneDescription
from mpact_sim_bridge.scenes import open_scene

_SURFACES = {"table", "desk", "counter", "shelf", "bench", "surface"}
_SYNONYMS = {"cube": "block", "dice": "die"}
_NOUNS = {_SYNONYMS.get(word, word) for kind in KINDS for word in kind.split()} - {"of"}
_WHEREABOUTS = re.compile(r" (in|inside|on|from|beside|near|next to|behind|left of|right of) .*")


def scene_for(steps: Sequence[Step]) -> str:
    """The name of the scene in which these steps make most sense."""
    if any(isinstance(step, Task) for step in steps):
        return "tabletop"
    if any(isinstance(step, Go) for step in steps):
        return "errand"
    phrases = [step.object for step in steps if isinstance(step, Touch | Pick)]
    phrases += [step.target for step in steps if isinstance(step, Place) and step.target]
    if not phrases:
        return "flat"
    words = {word for phrase in phrases for word in _words(phrase)}
    everyday = {word for thing in open_scene("everyday").objects for word in _words(thing.name)}
    if words & (everyday - set(PAINTS)):
        return "everyday"
    return "tabletop" if words & {"block", "box", "tray", "red", "green", "blue"} else "everyday"


def is_achieved(steps: Sequence[Step], outcome: Outcome, scene: SceneDescription) -> bool:
    """Whether the steps that handle objects came true, and no other object was handled."""
    if scene.success and any(isinstance(step, Task) for step in steps):
        return not outcome.unmet
    steps = [part for step in steps for part in _spelled_out(step)]
    wishes = _last_wishes(steps, words_by_object(outcome, scene))
    are_met = all(_is_met(step, names, targets, outcome) for step, names, targets in wishes)
    return are_met and not wrong_objects(steps, outcome, scene)


def wrong_objects(steps: Sequence[Step], outcome: Outcome, scene: SceneDescription) -> set[str]:
    """What was lifted without being named; or touched, by steps that only touch."""
    known = words_by_object(outcome, scene)
    handling = [step for step in steps if isinstance(step, Touch | Pick)]
    named = {name for step in handling for name in objects_meant(step.object, known)}
    only_touches = all(isinstance(step, Touch) for step in handling)
    return set(outcome.touched if only_touches else outcome.lifted) - named if handling else set()


def words_by_object(outcome: Outcome, scene: SceneDescription) -> dict[str, set[str]]:
    """The words that fit each object. Those of an MJCF show only once they have been touched."""
    words = {name: _words(name) for name in outcome.touched}
    for thing in scene.objects:
        colour = thing.colour if isinstance(thing.colour, str) else ""
        words[thing.name] = _words(f"{thing.name} {thing.shape or ''} {colour}")
    return words


def objects_meant(phrase: str, known: Mapping[str, Collection[str]]) -> set[str]:
    """The objects that share most words with a phrase, but for those of another colour.

    A phrase with no word that a simulation knows, such as "fruit", may mean any of them.
    """
    words = _words(_WHEREABOUTS.sub("", phrase.lower()))
    colours = words & PAINTS.keys() - {"orange"}  # which is a fruit too
    shared = {
        name: len(words.intersection(own))
        for name, own in known.items()
        if not (colours and PAINTS.keys() & own and colours.isdisjoint(own))
    }
    most = max(shared.values(), default=0)
    if most == 0 and words & _NOUNS:
        return set()
    return {name for name, count in shared.items() if count == most}


def _spelled_out(step: Step) -> Sequence[Step]:
    """Without a scene's `success`, a taught task is judged only if its name is a sentence."""
    with suppress(Declined):
        return parse(step.name, Known()).steps if isinstance(step, Task) else [step]
    return []


def _last_wishes(
    steps: Sequence[Step], known: Mapping[str, Collection[str]]
) -> list[tuple[Step, set[str], set[str]]]:
    """Each step whose effect lasts to the end, with the objects and the targets it may mean."""
    wishes: list[tuple[Step, set[str], set[str]]] = []
    in_hand = set(known)
    for step in steps:
        if isinstance(step, Touch):
            wishes.append((step, objects_meant(step.object, known), set()))
        elif isinstance(step, Pick | Place):
            in_hand = objects_meant(step.object, known) if isinstance(step, Pick) else in_hand
            target = step.target if isinstance(step, Place) else None
            wishes = [wish for wish in wishes if isinstance(wish[0], Touch) or wish[1] != in_hand]
            wishes.append((step, in_hand, objects_meant(target, known) if target else set()))
    return wishes


def _is_met(step: Step, names: set[str], targets: set[str], outcome: Outcome) -> bool:
    if not isinstance(step, Place):
        done = outcome.held if isinstance(step, Pick) else outcome.touched + outcome.bumped
        is_furniture = isinstance(step, Touch) and _words(step.object) & _SURFACES
        return outcome.touched_table if is_furniture else not names.isdisjoint(done)
    if step.relation == "down":
        return any(found.name in names for found in outcome.relations)
    if _words(step.target or "") & _SURFACES:
        return any(Relation(name, "down") in outcome.relations for name in names)
    wanted = {Relation(name, step.relation, target) for name in names for target in targets}
    return not wanted.isdisjoint(outcome.relations)


def _words(text: str) -> set[str]:
    return {_SYNONYMS.get(word, word) for word in re.findall(r"[^\W_]+", text.lower())}
