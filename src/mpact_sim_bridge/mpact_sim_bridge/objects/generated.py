"""Everyday objects, built from a few numbers each at their usual size."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from mpact_core.arrays import Floats, RgbImage
from mpact_core.rotations import matrix_from_rotvec
from mpact_sim_bridge.objects.pictures import label, mottled, pips, seamed
from mpact_sim_bridge.objects.shape import (
    PAINTS,
    Cuboid,
    Mesh,
    Shape,
    carton,
    lathe,
    solid,
    tube,
    vessel,
)
from mpact_sim_bridge.scene_description import Rgb

# A target is to be picked up, a container to be filled, and a distractor only stands in the way.
Role = Literal["target", "container", "distractor"]

_STEEL, _LEAF = (0.75, 0.76, 0.78), (0.15, 0.45, 0.1)
_BROWN, _WHITE, _BLACK = PAINTS["brown"], PAINTS["white"], PAINTS["black"]
_ON_ITS_SIDE = matrix_from_rotvec(np.array([0.0, np.pi / 2, 0.0]))
_POLAR_RAD = np.linspace(0, np.pi, 15)


def _round(radius_m: float, half_height_m: float | Floats, paint: Rgb | RgbImage) -> Mesh:
    profile_m = np.column_stack(
        [radius_m * np.sin(_POLAR_RAD), -half_height_m * np.cos(_POLAR_RAD)]
    )
    return lathe(profile_m, paint)


def _disc(radius_m: float, low_m: float, high_m: float, paint: Rgb | RgbImage) -> Mesh:
    rim = [(radius_m, low_m)] * 2 + [(radius_m, high_m)] * 2  # twice, for a sharp edge
    return lathe([(0, low_m), *rim, (0, high_m)], paint)


def _stalk(low_m: float, colour: Rgb = _BROWN) -> Mesh:
    path_m = np.array([[0, 0], [0.001, 0.01], [0.005, 0.02]])
    return tube(path_m, 0.0018, colour).placed((0, 0, low_m))


def _dimpled(radius_m: float, half_height_m: float, paint: Rgb | RgbImage) -> Mesh:
    return _round(radius_m, half_height_m * (1 - 0.3 * np.cos(_POLAR_RAD) ** 12), paint)


def _apple(colour: Rgb) -> Shape:
    leaf = _round(0.006, 0.013, _LEAF).placed((-0.012, 0, 0.036), _ON_ITS_SIDE)
    peel = mottled(colour, (0.8, 0.5 * (colour[1] + 0.7), 0.15), (30, 3))
    return solid(_dimpled(0.036, 0.037, peel), trim=[_stalk(0.024), leaf])


def _tomato(colour: Rgb) -> Shape:
    sepal = _round(0.0025, 0.016, _LEAF).placed((0, 0, 0.0245), _ON_ITS_SIDE)
    turns = [matrix_from_rotvec(np.array([0, 0, third * np.pi / 3])) for third in range(3)]
    sepals = [sepal.placed((0, 0, 0), turn) for turn in turns]
    return solid(_dimpled(0.033, 0.028, colour), trim=[_stalk(0.014, _LEAF), *sepals])


def _orange(colour: Rgb) -> Shape:
    peel = mottled(colour, (0.88, 0.36, 0.0), (128, 64))
    return solid(_dimpled(0.036, 0.037, peel), trim=[_disc(0.003, 0.02, 0.0295, _LEAF)])


def _lemon(colour: Rgb) -> Shape:
    peel = mottled(colour, (colour[0] * 0.87, colour[1] * 0.87, 0.0), (128, 64))
    fruit = _round(0.028, 0.034 + 0.008 * np.cos(_POLAR_RAD) ** 60, peel)
    return solid(fruit.placed((0, 0, 0), _ON_ITS_SIDE))


def _pear(colour: Rgb) -> Shape:
    radii_mm = (0, 16, 27, 33, 33, 28, 20, 16, 13, 8, 0)
    heights_mm = (0, 0, 7, 20, 33, 47, 60, 71, 81, 88, 90)
    peel = mottled(colour, (0.75, 0.6, 0.2), (40, 20))
    return solid(lathe(np.column_stack([radii_mm, heights_mm]) / 1000, peel), trim=[_stalk(0.088)])


def _banana(colour: Rgb) -> Shape:
    angle_rad = np.linspace(-0.85, 0.95, 13)
    path_m = 0.11 * np.column_stack([np.sin(angle_rad), np.cos(angle_rad)])
    radius_m = np.array([4, 12, 16, 18, 18, 18, 18, 18, 17, 15, 10, 5, 5]) / 1000
    flat = matrix_from_rotvec(np.array([np.pi / 2, 0.0, 0.0]))
    fruit = tube(path_m, radius_m, colour).placed((0, 0, 0), flat)
    ends = [_round(0.006, 0.006, _BROWN).placed((x, -z, 0)) for x, z in path_m[[0, -1]]]
    rings_m = fruit.vertices_m.reshape(len(path_m), -1, 3)
    return Shape([fruit, *ends], [rings_m[at : at + 5].reshape(-1, 3) for at in (0, 4, 8)])


def _ball(radius_m: float, seam: Rgb | None, colour: Rgb) -> Shape:
    return solid(_round(radius_m, radius_m, colour if seam is None else seamed(colour, seam)))


def _can(radius_m: float, height_m: float, word: str, colour: Rgb) -> Shape:
    rim = [(radius_m, -0.004), (radius_m, 0.002), (radius_m - 0.003, 0.002), (radius_m - 0.004, 0)]
    lid = lathe([*rim, (0, 0.0005)], _STEEL).placed((0, 0, height_m + 0.0005))
    tab = carton((0.022, 0.012, 0.002), (0.4, 0.4, 0.42)).placed((0.01, 0, height_m))
    return solid(_disc(radius_m - 0.0003, 0, height_m, label(colour, word, 3)), trim=[lid, tab])


def _bottle(radius_m: float, height_m: float, word: str, colour: Rgb) -> Shape:
    shoulder = [(radius_m, 0.62), (0.85 * radius_m, 0.72), (0.014, 0.84), (0.012, 0.92)]
    return solid(
        _disc(radius_m, 0, 0.62 * height_m, label(colour, word, 3)),
        lathe(np.array(shoulder) * [1, height_m], colour),
        _disc(0.015, 0.91 * height_m, height_m, _WHITE),
    )


def _jar(colour: Rgb) -> Shape:
    return solid(_disc(0.031, 0, 0.07, label(colour, "jam", 3)), _disc(0.029, 0.07, 0.085, _STEEL))


def _cup(colour: Rgb) -> Shape:
    return vessel([(0.024, 0), (0.035, 0.08)], 0.004, colour, staves=8)


def _mug(colour: Rgb) -> Shape:
    body = vessel([(0.035, 0), (0.036, 0.082)], 0.005, colour, staves=8)
    angle_rad = np.linspace(-1.6, 1.6, 9)
    path_m = 0.025 * np.column_stack([np.cos(angle_rad), np.sin(angle_rad)]) + [0.035, 0.043]
    handle = tube(path_m, 0.005, colour)
    return Shape([*body.meshes, handle], [*body.hulls_m, handle.vertices_m])


def _box(size_m: tuple[float, float, float], word: str, colour: Rgb) -> Shape:
    return solid(carton(size_m, label(colour, word)))


def _block(colour: Rgb) -> Shape:
    return Shape(cuboids=[Cuboid(np.array([[0.0] * 3, [0.05] * 3]), colour)])


def _die(colour: Rgb) -> Shape:
    return solid(carton((0.045,) * 3, pips(colour)))


def _toy_brick(colour: Rgb) -> Shape:
    stud = _disc(0.006, 0.036, 0.042, (colour[0] * 0.8, colour[1] * 0.8, colour[2] * 0.8))
    studs = [stud.placed((x, y, 0)) for x in (-0.03, -0.01, 0.01, 0.03) for y in (-0.01, 0.01)]
    return solid(carton((0.08, 0.04, 0.038), colour), trim=studs)


def _sponge(colour: Rgb) -> Shape:
    foam = carton((0.09, 0.058, 0.032), mottled(colour, (0.5, 0.4, 0.1), (60, 40)))
    scourer = carton((0.09, 0.058, 0.008), _LEAF)
    return solid(foam.placed((0, 0, 0.008)), scourer)


def _duck(colour: Rgb) -> Shape:
    body = _round(0.027, 0.037, colour).placed((0, 0, 0), _ON_ITS_SIDE)
    foot = _disc(0.02, -0.028, -0.015, colour)
    head = _round(0.019, 0.019, colour).placed((0.018, 0, 0.036))
    beak = _round(0.007, 0.013, PAINTS["orange"]).placed((0.038, 0, 0.034), _ON_ITS_SIDE)
    tail = tube(np.array([[-0.025, 0.005], [-0.044, 0.024]]), np.array([0.014, 0.001]), colour)
    eyes = [_round(0.003, 0.003, _BLACK).placed((0.029, y, 0.045)) for y in (-0.011, 0.011)]
    return solid(body, foot, head, trim=[beak, tail, *eyes])


def _bowl(colour: Rgb) -> Shape:
    return vessel([(0.04, 0), (0.066, 0.02), (0.08, 0.055)], 0.005, colour)


def _plate(colour: Rgb) -> Shape:
    return vessel([(0.065, 0), (0.1, 0.016)], 0.005, colour)


def _pan(radius_m: float, height_m: float, colour: Rgb) -> Shape:
    body = vessel([(radius_m - 0.012, 0), (radius_m, height_m)], 0.005, colour)
    path_m = np.array([[0, -0.01], [0.02, -0.005], [0.1, 0.005], [0.104, 0.005]])
    handle = tube(path_m, np.array([0.006, 0.009, 0.01, 0.001]), _BLACK)
    handle = handle.placed((radius_m, 0, height_m))
    return Shape([*body.meshes, handle], [*body.hulls_m, handle.vertices_m])


def _open_box(half_width_m: float, height_m: float, colour: Rgb) -> Shape:
    outer, inner = half_width_m, half_width_m - 0.004
    floor_and_walls_m = [
        [(-outer, -outer, 0), (outer, outer, 0.002)],
        [(-outer, -outer, 0), (-inner, outer, height_m)],
        [(inner, -outer, 0), (outer, outer, height_m)],
        [(-outer, -outer, 0), (outer, -inner, height_m)],
        [(-outer, inner, 0), (outer, outer, height_m)],
    ]
    return Shape(cuboids=[Cuboid(np.array(corners_m), colour) for corners_m in floor_and_walls_m])


def _book(colour: Rgb) -> Shape:
    cover = carton((0.11, 0.16, 0.003), label(colour, "novel"))
    pages = carton((0.106, 0.155, 0.02), _WHITE).placed((0, 0, 0.003))
    spine = carton((0.003, 0.16, 0.026), colour).placed((-0.054, 0, 0))
    meshes = [cover, pages, spine, cover.placed((0, 0, 0.023))]
    return Shape(meshes, [np.concatenate([mesh.vertices_m for mesh in meshes])])


def _pen(colour: Rgb) -> Shape:
    tip = lathe([(0.007, 0.11), (0.0, 0.135)], _STEEL)
    parts = [_disc(0.007, 0, 0.11, colour), _disc(0.008, 0, 0.035, _BLACK), tip]
    return solid(*(part.placed((0, 0, 0), _ON_ITS_SIDE) for part in parts))


@dataclass(frozen=True)
class ObjectKind:
    """A kind of thing. One that comes in several colours is called by its colour too."""

    role: Role
    build: Callable[[Rgb], Shape]
    mass_kg: float
    colours: tuple[str, ...] = tuple(PAINTS)


_BRIGHT = ("red", "green", "blue", "yellow", "orange", "purple")
KINDS = {
    "apple": ObjectKind("target", _apple, 0.15, ("#c81e1e",)),
    "tomato": ObjectKind("target", _tomato, 0.1, ("#f02814",)),
    "orange": ObjectKind("target", _orange, 0.15, ("orange",)),
    "lemon": ObjectKind("target", _lemon, 0.09, ("#ffe61e",)),
    "lime": ObjectKind("target", _lemon, 0.07, ("#5aaa1e",)),
    "pear": ObjectKind("target", _pear, 0.16, ("#b4c83c",)),
    "banana": ObjectKind("target", _banana, 0.12, ("#fadc32",)),
    "ball": ObjectKind("target", partial(_ball, 0.03, None), 0.05, ("blue", "purple", "pink")),
    "tennis ball": ObjectKind("target", partial(_ball, 0.033, _WHITE), 0.058, ("#cde632",)),
    "baseball": ObjectKind("target", partial(_ball, 0.036, PAINTS["red"]), 0.145, ("white",)),
    "can": ObjectKind("target", partial(_can, 0.031, 0.11, "soda"), 0.3, _BRIGHT),
    "tin of tuna": ObjectKind("target", partial(_can, 0.036, 0.042, "tuna"), 0.16, ("#1e64b4",)),
    "jar of jam": ObjectKind("target", _jar, 0.25, ("#8c1432",)),
    "bottle": ObjectKind("target", partial(_bottle, 0.028, 0.17, "juice"), 0.25, _BRIGHT),
    "cup": ObjectKind("target", _cup, 0.03),
    "mug": ObjectKind("target", _mug, 0.2),
    "box": ObjectKind("target", partial(_box, (0.09, 0.052, 0.06), "tea"), 0.08, _BRIGHT),
    "block": ObjectKind("target", _block, 0.08, _BRIGHT),
    "die": ObjectKind("target", _die, 0.05, ("white",)),
    "toy brick": ObjectKind("target", _toy_brick, 0.04, _BRIGHT),
    "sponge": ObjectKind("target", _sponge, 0.02, ("#f5dc46",)),
    "rubber duck": ObjectKind("target", _duck, 0.04, ("yellow",)),
    "bowl": ObjectKind("container", _bowl, 0.2),
    "plate": ObjectKind("container", _plate, 0.3),
    "tray": ObjectKind("container", partial(_open_box, 0.069, 0.02), 0.2),
    "bin": ObjectKind("container", partial(_open_box, 0.075, 0.06), 0.25),
    "frying pan": ObjectKind("container", partial(_pan, 0.09, 0.035), 0.5, ("#323236",)),
    "saucepan": ObjectKind("container", partial(_pan, 0.078, 0.065), 0.5, ("silver",)),
    "book": ObjectKind("distractor", _book, 0.3, _BRIGHT),
    "pen": ObjectKind("distractor", _pen, 0.02, _BRIGHT),
    "cereal box": ObjectKind(
        "distractor", partial(_box, (0.14, 0.05, 0.19), "cereal"), 0.35, ("#f0a01e",)
    ),
    "water bottle": ObjectKind(
        "distractor", partial(_bottle, 0.035, 0.23, "water"), 0.7, ("#8cc8f0",)
    ),
}
