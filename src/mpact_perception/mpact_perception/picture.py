"""A look drawn over its frame."""

import colorsys

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mpact_core.arrays import Floats
from mpact_core.camera import CameraFrame, transformed
from mpact_core.scene import Look, PixelBox, SeenObject

_SURFACE, _ASKED = (80, 200, 120), (255, 220, 0)
_TEXT_PX = 14


def colour_of(thing: SeenObject) -> tuple[int, ...]:
    """A colour that stays with an object, and differs from those of the next few ids."""
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(thing.id * 0.618 % 1, 0.6, 1))


def draw_look(look: Look, frame: CameraFrame) -> Image.Image:
    """Surfaces in green, openings in white, and what each name means in a thick yellow box."""
    picture = Image.fromarray(frame.colour)
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(_TEXT_PX)

    def outline(outline_m: Floats, height_m: float, rgb: tuple[int, ...]) -> None:
        corners_m = np.insert(outline_m, 2, height_m, axis=1)
        corners_m = transformed(np.linalg.inv(look.odom_from_camera), corners_m)
        corners_m = corners_m[corners_m[:, 2] > 0.05]
        if frame.intrinsics and len(corners_m) > 2:
            pen.polygon(frame.intrinsics.project(corners_m).ravel().tolist(), outline=rgb)

    def label(box_px: PixelBox, text: str, rgb: tuple[int, ...], width_px: int) -> None:
        pen.rectangle(box_px, outline=rgb, width=width_px)
        corner = (box_px[0] + 2, max(box_px[1] - _TEXT_PX - 3, 0))
        pen.text(corner, text, rgb, font, stroke_width=2, stroke_fill="black")

    for surface in look.scene.surfaces:
        outline(surface.outline_m, surface.height_m, _SURFACE)
    asked = {answer.found: answer.name for answer in look.answers if answer.found}
    for thing in look.scene.objects:
        if thing.hollow:
            outline(thing.hollow.outline_m, thing.hollow.rim_m, (255, 255, 255))
        if thing not in asked:
            label(thing.box_px, thing.name, colour_of(thing), 1)
    for found, name in asked.items():
        label(found.box_px, name, _ASKED, 3)
    return picture
