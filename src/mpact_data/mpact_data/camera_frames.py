"""Saved camera frames: `NAME.json`, `NAME.color.jpg` and `NAME.depth.png` (docs/perception.md)."""

import re
import warnings
from dataclasses import asdict
from pathlib import Path

import msgspec
import numpy as np
from PIL import Image

from mpact_core.arrays import Floats, RgbImage
from mpact_core.camera import MAX_SIDE_PX, CameraFrame, Intrinsics
from mpact_core.errors import InputError
from mpact_core.files import atomic_path
from mpact_core.scene import PixelBox
from mpact_data.text_files import read_json

MAX_DESCRIPTION_BYTES = 2**20
_COLOUR, _DEPTH = r"\.(colou?r|rgb)\.(jpe?g|png)", r"\.depth\.png"
_DESCRIPTION = r"\.json"
_USUAL_DEPTH_M = (0.15, 4.0)  # of the nearest tenth of a picture; beyond it, the unit is another


class LabelledBox(msgspec.Struct, frozen=True):
    """Where a named thing is in a frame."""

    name: str
    box: PixelBox


class _Description(msgspec.Struct):
    fx: float | None
    fy: float | None
    cx: float | None
    cy: float | None
    width: int | None = None
    height: int | None = None
    has_depth: bool = True
    objects: list[LabelledBox] = []


def read_frame(path: Path) -> CameraFrame:
    """The frame that `path` names: any of its three files, or the name that they share."""
    json_path, description = _read_description(path)
    colour = _read_colour(_sibling(json_path, _COLOUR, ".color.jpg"))
    height, width, _ = colour.shape
    if (description.width or width, description.height or height) != (width, height):
        raise InputError(
            f"{json_path.name} is for {description.width} x {description.height} pixels, "
            f"but its colour image has {width} x {height}"
        )
    depth_m = intrinsics = None
    if description.has_depth:
        depth_m = _read_depth(_sibling(json_path, _DEPTH, ".depth.png"), height, width)
    pinhole = [description.fx, description.fy, description.cx, description.cy]
    if any(value is not None for value in pinhole):
        intrinsics = Intrinsics(*(np.nan if value is None else value for value in pinhole))
        try:
            intrinsics.check(height, width)
        except InputError as error:
            raise InputError(f"{json_path.name}: {error}") from error
    return CameraFrame(colour, depth_m, intrinsics)


def frame_files(path: Path) -> list[Path]:
    """The files that belong to the frame that `path` names."""
    return [other for other in path.parent.glob("*") if _stem(path) == _stem(other) != other.name]


def read_labels(path: Path) -> list[LabelledBox]:
    """The named boxes that a frame's description lists, if any."""
    labels = _read_description(path)[1].objects
    return [LabelledBox(" ".join(label.name.split()), label.box) for label in labels]


def write_frame(path: Path, frame: CameraFrame) -> Path:
    """Save a frame, without its pose, under a name. Returns the path of its description."""
    stem = _stem(path)
    height, width, _ = frame.colour.shape
    with atomic_path(path.parent / f"{stem}.color.jpg") as draft:
        Image.fromarray(frame.colour).save(draft, quality=95)
    if frame.depth_m is not None:
        with atomic_path(path.parent / f"{stem}.depth.png") as draft:
            depth_mm = np.rint(1000 * frame.depth_m).clip(0, 65535).astype(np.uint16)
            Image.fromarray(depth_mm).save(draft)
    pinhole = (
        asdict(frame.intrinsics) if frame.intrinsics else dict.fromkeys(("fx", "fy", "cx", "cy"))
    )
    description = {"width": width, "height": height, "has_depth": frame.depth_m is not None}
    json_path = path.parent / f"{stem}.json"
    with atomic_path(json_path) as draft:
        draft.write_bytes(msgspec.json.encode(description | pinhole) + b"\n")
    return json_path


def _read_description(path: Path) -> tuple[Path, _Description]:
    if path.is_dir():
        raise InputError(f"{path} is a folder; name one frame's .json file in it")
    json_path = _sibling(path, _DESCRIPTION, ".json")
    if json_path.stat().st_size > MAX_DESCRIPTION_BYTES:
        raise InputError(f"{json_path.name} is over 1 MiB, so it does not describe a frame")
    return json_path, read_json(json_path, _Description)


def _stem(path: Path) -> str:
    return re.sub(f"({_COLOUR}|{_DEPTH}|{_DESCRIPTION})$", "", path.name, flags=re.IGNORECASE)


def _sibling(path: Path, ending: str, usual: str) -> Path:
    """Another of a frame's files, in any letter case."""
    expected = path.parent / f"{_stem(path)}{usual}"
    if expected.is_file():
        return expected
    pattern = re.compile(re.escape(_stem(path)) + ending, re.IGNORECASE)
    for other in sorted(path.parent.glob("*")):
        if pattern.fullmatch(other.name) and other.is_file():
            return other
    raise InputError(f"{expected} is missing; a frame is a .json, a .color.jpg and a .depth.png")


def _read_image(path: Path) -> Image.Image:
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(path, formats=("JPEG", "PNG")) as image,
        ):
            if max(image.size) > MAX_SIDE_PX:
                raise InputError(
                    f"{path.name} has a side of over {MAX_SIDE_PX} pixels; scale it down"
                )
            return image.copy()
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{path.name} is not a whole JPEG or PNG image ({error})") from error


def _read_colour(path: Path) -> RgbImage:
    image = _read_image(path)
    if image.mode.startswith("I"):  # Pillow would make it all white
        raise InputError(f"{path.name} is 16-bit grey, as depth is; save the colour image there")
    return np.asarray(image.convert("RGB"))


def _read_depth(path: Path, height: int, width: int) -> Floats:
    image = _read_image(path)
    if not image.mode.startswith("I"):
        raise InputError(f"{path.name} is a picture of depth; save 16-bit millimetres instead")
    if image.size != (width, height):
        raise InputError(f"{path.name} has another size than the colour; save aligned depth")
    depth_m = np.asarray(image, np.float32) / 1000
    if depth_m.any():
        near_m = np.quantile(depth_m[depth_m > 0], 0.1)
        if not _USUAL_DEPTH_M[0] <= near_m <= _USUAL_DEPTH_M[1]:
            raise InputError(
                f"in {path.name} the nearest things are {near_m:.3g} m away; "
                "save depth in millimetres"
            )
    return depth_m
