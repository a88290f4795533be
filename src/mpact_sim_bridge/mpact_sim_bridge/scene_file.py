"""Reading a user's scene: a YAML file, or a MuJoCo file of their own."""

from collections import Counter
from pathlib import Path

import msgspec
from msgspec.structs import replace

from mpact_core.errors import InputError, require_choice
from mpact_core.yaml_file import reading_yaml
from mpact_sim_bridge.objects.catalogue import shape_of
from mpact_sim_bridge.objects.generated import KINDS
from mpact_sim_bridge.objects.shape import PAINTS, rgb_of
from mpact_sim_bridge.scene_description import Condition, SceneDescription, SceneObject

MAX_JSON_CHARACTERS = 40_000


def read_scene_file(path: Path) -> SceneDescription:
    """The scene in a file, with the paths in it made absolute."""
    if path.suffix.lower() == ".xml":
        return SceneDescription(mjcf=str(path.resolve()))
    with reading_yaml(path) as document:
        _refuse_lost_colours(document)
        return checked_scene(document, path.resolve().parent)


def scene_from_json(text: str) -> SceneDescription:
    """The scene that `scene_as_json` wrote, or that a program gives in the same form."""
    if len(text) > MAX_JSON_CHARACTERS:
        raise InputError(f"a scene's JSON may have at most {MAX_JSON_CHARACTERS} characters")
    try:
        document = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"the scene is not valid JSON: {error}") from error
    return checked_scene(document, Path.cwd())


def scene_as_json(scene: SceneDescription) -> str:
    """The fields of a scene file."""
    return msgspec.json.encode(scene, enc_hook=float).decode()


def checked_scene(document: object, folder: Path) -> SceneDescription:
    """A scene from the plain data of a YAML or JSON document, whose files lie in a folder."""
    try:
        scene = msgspec.convert(_without_empty_keys(document), SceneDescription, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{error}; docs/scenes.md lists the fields") from error
    scene = replace(
        scene,
        objects=tuple(_completed(thing, folder) for thing in scene.objects),
        mjcf=scene.mjcf and _beside(folder, scene.mjcf),
    )
    names = Counter([thing.name for thing in scene.objects] + [mark.name for mark in scene.marks])
    if repeated := [name for name, count in names.items() if count > 1]:
        raise InputError(f"two objects are called {repeated[0]}; give each its own name")
    if max(map(abs, scene.light.direction)) < 0.01:
        raise InputError("the light's direction cannot be zero")
    painted = [top.colour for top in scene.tables] + [mark.colour for mark in scene.marks]
    for colour in (scene.floor.colour, scene.light.colour, *painted):
        if colour is not None:
            rgb_of(colour)
    for thing in scene.objects:
        shape_of(thing)
    for condition in scene.success:
        _check_condition(condition, scene)
    return scene


def _refuse_lost_colours(document: object) -> None:
    """In `colour: #ff0000`, YAML sees a comment, and so no colour."""
    if isinstance(document, dict):
        if document.get("colour", "") is None:
            raise InputError('a colour is empty; one that begins with # needs quotes: "#c8a070"')
        document = list(document.values())
    if isinstance(document, list):
        for part in document:
            _refuse_lost_colours(part)


def _check_condition(condition: Condition, scene: SceneDescription) -> None:
    objects = [thing.name for thing in scene.objects]
    for name in filter(None, (condition.object, condition.rests_on, condition.rests_in)):
        require_choice("object in `success`", name, objects)
    if condition.near:
        places = [*objects, *(mark.name for mark in scene.marks)]
        require_choice("object or mark in `success`", condition.near, places)
    others = (condition.rests_on, condition.rests_in, condition.near)
    if condition.object in others:
        raise InputError(f"`success` relates the {condition.object} to itself")
    if not (any(others) or condition.upright or condition.held):
        raise InputError(
            f"`success` says nothing of the {condition.object}; "
            "give rests_on, rests_in, near, upright or held"
        )


def _completed(thing: SceneObject, folder: Path) -> SceneObject:
    """A name such as "red cup" says the shape and the colour that are not given."""
    thing = replace(thing, name=" ".join(thing.name.split()))
    if not thing.name.isprintable():
        raise InputError(f"the name {thing.name!r} holds a character that cannot be printed")
    if thing.mesh is not None:
        if thing.shape is not None:
            raise InputError(f"{thing.name} has both a shape and a mesh; give one")
        return replace(thing, mesh=_beside(folder, thing.mesh))
    words = f" {thing.name.lower().replace('_', ' ')} "
    shape = thing.shape or max(
        (kind for kind in KINDS if f" {kind} " in words), key=len, default=""
    )
    if not shape:
        raise InputError(f"{thing.name} needs a mesh, or one of the shapes: {', '.join(KINDS)}")
    other_words = words.replace(f" {shape} ", " ").split()
    colour = next((word for word in other_words if word in PAINTS), None)
    return replace(thing, shape=shape.lower(), colour=thing.colour or colour)


def _beside(folder: Path, path: str) -> str:
    if not path.isprintable() or len(path) > 250:
        raise InputError(f"{path[:60]!r} is not a file's name")
    return str(folder / Path(path.replace("\\", "/")))


def _without_empty_keys(document: object) -> object:
    """`objects:` with nothing under it means none."""
    if not isinstance(document, dict):
        return document
    return {key: value for key, value in document.items() if value is not None}
