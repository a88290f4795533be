"""What each seed asks of the robot: a scene, a sentence, and the steps that the sentence means."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from mpact_core.floor_pose import FloorPose
from mpact_core.steps import Go, Pick, Place, Step, Touch
from mpact_sim_bridge.errand_scenes import random_errand
from mpact_sim_bridge.objects.catalogue import Catalogue
from mpact_sim_bridge.random_scenes import random_scene
from mpact_sim_bridge.scene_description import SceneDescription
from mpact_sim_bridge.scenes import BLOCK_COLOURS, Layout

TaskName = Literal["touch", "pick", "place", "fetch"]

# Model-written, apart from the parser's own sentences. The plainest comes first.
_WORDINGS: dict[TaskName, tuple[str, ...]] = {
    "touch": (
        "touch the {thing}",
        "tap the {thing}",
        "please touch the {thing}",
        "Could you tap the {thing}?",
        "put your hand on the {thing}",
        "reach out and touch the {thing}",
    ),
    "pick": (
        "pick up the {thing}",
        "grab the {thing}",
        "lift the {thing}",
        "Pick the {thing} up, please.",
        "can you pick up the {thing}",
        "take the {thing}",
        "grasp the {thing} and lift it",
        "lift the {thing} off the table",
    ),
    "place": (
        "put the {thing} {relation} the {container}",
        "place the {thing} {relation} the {container}",
        "pick up the {thing} and put it {relation} the {container}",
        "Please put the {thing} {relation}to the {container}.",
        "could you set the {thing} {relation} the {container}?",
        "grab the {thing}, then place it {relation} the {container}",
        "move the {thing} {relation}to the {container}",
    ),
    "fetch": (
        "go to the desk, pick up the {thing}, go to the shelf and put it {relation} the "
        "{container}",
        "walk to the desk and grab the {thing}, then go to the shelf and place it {relation} the "
        "{container}",
        "Go over to the desk. Take the {thing}. Walk to the shelf. Put it {relation} the "
        "{container}.",
    ),
}


@dataclass(frozen=True)
class TaskTrial:
    """The robot gets only the sentence and the places. The steps are for the referee."""

    seed: int
    scene: SceneDescription
    target: str  # its name in the scene
    sentence: str
    steps: list[Step]
    places: dict[str, FloorPose] = field(default_factory=dict)


def block_episode(task: TaskName, seed: int, colours_on: int = 0) -> TaskTrial:
    """The scene `tabletop` and the plainest words. Each seed names the next colour."""
    colour = BLOCK_COLOURS[(seed + colours_on) % len(BLOCK_COLOURS)]
    sentence, steps = _order(task, _WORDINGS[task][0], f"{colour} block", "tray")
    return TaskTrial(seed, Layout.random(seed).scene(), colour, sentence, steps)


def object_episode(
    task: TaskName, seed: int, catalogue: Catalogue, heights_m: tuple[float, float]
) -> TaskTrial:
    """A random scene of a catalogue's objects, and any of the wordings."""
    wording = str(np.random.default_rng(seed).choice(_WORDINGS[task]))
    if task == "fetch":
        errand = random_errand(seed, catalogue, heights_m)
        sentence, steps = _order(task, wording, errand.target, errand.container)
        return TaskTrial(seed, errand.scene, errand.target, sentence, steps, errand.places)
    drawn = random_scene(seed, catalogue, heights_m=heights_m)
    sentence, steps = _order(task, wording, drawn.target, drawn.container)
    return TaskTrial(seed, drawn.scene, drawn.target, sentence, steps)


def _order(task: TaskName, wording: str, thing: str, container: str) -> tuple[str, list[Step]]:
    place = Place("on" if container.endswith("plate") else "in", container)
    steps: dict[TaskName, list[Step]] = {
        "touch": [Touch(thing)],
        "pick": [Pick(thing)],
        "place": [Pick(thing), place],
        "fetch": [Go("desk"), Pick(thing), Go("shelf"), place],
    }
    return wording.format(thing=thing, container=container, relation=place.relation), steps[task]
