"""What the robot has seen, for a browser to draw, and words for the things in it."""

import io
from collections import Counter
from typing import Any

import cv2
import numpy as np
from PIL import Image

from mpact import HandDecision, Look, Robot
from mpact_core.arrays import Floats, RgbImage
from mpact_core.camera import transformed
from mpact_core.errors import InputError
from mpact_core.scene import Scene, SeenObject
from mpact_perception.phrases import colour_shares

_UNNAMED = "object"
_UNSEEN_COLOUR = np.full((1, 3), 150, np.uint8)
_CHOOSERS = ("left", "right", "nearest", "farthest", "middle", "biggest", "smallest")
_MOST_OBSTACLES, _MOST_ARROWS = 4000, 5
_PICTURE_WIDTH_PX = 480


class SceneDrawing:
    """Gives each object the colour that it had when it was last in clear view."""

    def __init__(self) -> None:
        self.colour_changes = 0
        self._pixels: dict[int, RgbImage] = {}  # some of each object's, by its id

    def learn_colours(self, look: Look) -> None:
        """Take them from where each object's points fall in the look's frame."""
        frame, known = look.frame, self._pixels
        if not (frame and frame.intrinsics):
            return
        camera_from_odom = np.linalg.inv(look.odom_from_camera)
        height, width, _ = frame.colour.shape
        pixels = {thing.id: known.get(thing.id, _UNSEEN_COLOUR) for thing in look.scene.objects}
        for thing in look.scene.objects:
            if not thing.is_hidden:
                places = frame.intrinsics.project(transformed(camera_from_odom, thing.points_m))
                columns, rows = np.rint(places).astype(int).clip(0, (width - 1, height - 1)).T
                pixels[thing.id] = frame.colour[rows, columns]
        self._pixels = pixels
        self.colour_changes += 1

    def as_json(self, scene: Scene) -> dict[str, Any]:
        """The tables and the things as upright prisms, and other obstacles as points."""
        namesakes = Counter(_noun(thing) for thing in scene.objects)
        stride = len(scene.obstacles_m) // _MOST_OBSTACLES + 1
        return {
            "surfaces": [
                {"outline": _rounded(surface.outline_m), "top": round(surface.height_m, 3)}
                for surface in scene.surfaces
                if not surface.is_floor
            ],
            "objects": [
                {
                    "id": thing.id,
                    "label": self._coloured_name(thing)
                    if namesakes[_noun(thing)] > 1
                    else thing.name or _UNNAMED,
                    "colour": np.median(
                        self._pixels.get(thing.id, _UNSEEN_COLOUR), axis=0
                    ).tolist(),
                    "outline": _rounded(_footprint_m(thing)),
                    "base": round(thing.base_m, 3),
                    "top": round(thing.top_m, 3),
                    "inner_floor": thing.hollow and round(thing.hollow.floor_m, 3),
                }
                for thing in scene.objects
            ],
            "obstacles": _rounded(scene.obstacles_m[::stride].ravel()),
        }

    def words_for(self, robot: Robot, object_id: int) -> str:
        """The simplest name that the robot itself takes to mean this object and no other."""
        thing = robot.scene().object_with(object_id)
        if thing is None:
            raise InputError("that thing is no longer there")
        kinds = [thing.name or _UNNAMED, self._coloured_name(thing)]
        names = kinds + [f"{word} {kind}" for kind in [*kinds, _UNNAMED] for word in _CHOOSERS]
        for group in (names[: len(kinds)], names[len(kinds) :]):  # each new name costs time
            for answer in robot.look(*group).answers:
                if answer.object and answer.object.id == object_id:
                    return answer.name
        raise InputError('no short name tells it from the others; try "the ... next to the ..."')

    def _coloured_name(self, thing: SeenObject) -> str:
        name, pixels = thing.name or _UNNAMED, self._pixels.get(thing.id, _UNSEEN_COLOUR)
        if pixels is _UNSEEN_COLOUR:
            return name
        shares = colour_shares(pixels)
        return f"{max(shares, key=shares.__getitem__)} {name}"


def _noun(thing: SeenObject) -> str:
    """A "toy block" and a "block" are namesakes."""
    return thing.name.rpartition(" ")[2]


def _footprint_m(thing: SeenObject) -> Floats:
    """The outline from above, but for stray points."""
    points_m = thing.points_m[:, :2]
    lowest_m, highest_m = np.quantile(points_m, (0.01, 0.99), axis=0)
    hull = cv2.convexHull(points_m.clip(lowest_m, highest_m).astype(np.float32))
    return np.asarray(cv2.approxPolyDP(hull, 0.002, closed=True)[:, 0], float)


def arrows_of(decision: HandDecision) -> dict[str, Any]:
    """The motion that was chosen, and the likeliest others, in `torso_link`."""
    ranked = sorted(
        zip(decision.probabilities, decision.candidates_m, strict=False), key=lambda pair: -pair[0]
    )
    return {
        "from": _rounded(decision.wrist_m),
        "chosen": _rounded(decision.chosen_m),
        "others": [_rounded(motion_m) for _, motion_m in ranked[:_MOST_ARROWS]],
    }


def as_jpeg(image: RgbImage, longest_side_px: int = _PICTURE_WIDTH_PX) -> bytes:
    """A compressed copy of a camera image, made smaller if it is larger."""
    picture, file = Image.fromarray(image), io.BytesIO()
    picture.thumbnail((longest_side_px, longest_side_px), Image.Resampling.BILINEAR)
    picture.save(file, "JPEG", quality=80)
    return file.getvalue()


def _rounded(values_m: Floats) -> Any:
    return np.asarray(values_m, float).round(3).tolist()
