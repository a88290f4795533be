"""The pictures on generated things: peel, seams, labels and grain."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mpact_core.arrays import Floats, RgbImage
from mpact_sim_bridge.scene_description import Rgb

_WIDTH, _HEIGHT = 256, 128


def mottled(colour: Rgb, other: Rgb, patches: tuple[int, int]) -> RgbImage:
    """One colour shading into another, in so many patches across and down."""
    coarse = np.random.default_rng(0).random(patches[::-1], dtype=np.float32) ** 2
    coarse[:, -1] = coarse[:, 0]  # it meets itself round a fruit
    share = np.asarray(Image.fromarray(coarse).resize((_WIDTH, _HEIGHT), Image.Resampling.BILINEAR))
    return _blend(colour, other, share)


def seamed(colour: Rgb, seam: Rgb) -> RgbImage:
    """The one winding seam of a tennis ball or a baseball."""
    height, around = np.mgrid[1 : -1 : _HEIGHT * 1j, 0 : 2 * np.pi : _WIDTH * 1j]
    off_seam = np.arcsin(height) - 0.85 * np.sin(2 * around)
    width = 0.07 * np.hypot(1, 1.7 * np.cos(2 * around))
    return _blend(colour, seam, (np.abs(off_seam) < width).astype(float))


def label(colour: Rgb, word: str, times: int = 1) -> RgbImage:
    """A printed package: a word on a pale band, so many times across."""
    picture = Image.new("RGB", (_WIDTH, _HEIGHT), _bytes(colour))
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 0.32 * _HEIGHT, _WIDTH, 0.68 * _HEIGHT), "ivory")
    for share in (0.08, 0.88):
        draw.rectangle((0, share * _HEIGHT, _WIDTH, (share + 0.03) * _HEIGHT), "gold")
    font = ImageFont.load_default(min(44, 1.3 * _WIDTH / times / len(word)))
    ink = _bytes((colour[0] / 2, colour[1] / 2, colour[2] / 2))
    for copy in range(times):
        centre = ((copy + 0.5) * _WIDTH / times, _HEIGHT / 2)
        draw.text(centre, word.upper(), ink, font, anchor="mm", stroke_width=1)
    return np.asarray(picture)


def pips(colour: Rgb) -> RgbImage:
    """The five of a die."""
    down, across = np.mgrid[-1 : 1 : _HEIGHT * 1j, -1 : 1 : _HEIGHT * 1j]
    distance = np.minimum(np.hypot(down, across), np.hypot(abs(down) - 0.55, abs(across) - 0.55))
    ink = (0.0, 0.0, 0.0) if sum(colour) > 1.6 else (1.0, 1.0, 1.0)
    return _blend(colour, ink, (distance < 0.2).astype(float))


def _blend(colour: Rgb, other: Rgb, share: Floats) -> RgbImage:
    mixed = np.array(colour) + share[..., None] * np.subtract(other, colour)
    return np.asarray(255 * mixed, dtype=np.uint8)


def _bytes(colour: Rgb) -> tuple[int, ...]:
    return tuple(round(255 * share) for share in colour)
