"""What the robot has seen: level surfaces, the things on them, and other obstacles.

Positions are in the odom frame, in metres.
"""

from dataclasses import dataclass, field

import numpy as np

from mpact_core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Surface:
    """A level surface, such as a table's top."""

    height_m: float
    outline_m: Floats  # (corners, 2): a convex polygon, anticlockwise


@dataclass(frozen=True, eq=False)
class Hollow:
    """The inside of a container."""

    outline_m: Floats  # (corners, 2): the opening, a convex polygon, anticlockwise
    floor_m: float
    rim_m: float


@dataclass(frozen=True, eq=False)
class SeenObject:
    """One thing that stands on a surface, or lies in a container."""

    id: int  # stays the same from look to look while the thing stays near its place
    points_m: Floats  # (points, 3) on the sides that the camera saw
    base_m: float  # the height of what it stands on
    box_px: tuple[int, int, int, int]  # x0, y0, x1, y1 in the frame that last showed it
    name: str = ""  # the likeliest household name
    hollow: Hollow | None = None
    is_hidden: bool = False  # remembered, while an arm is in the way


@dataclass(frozen=True, eq=False)
class Scene:
    """Everything that is known of the robot's surroundings at one time."""

    stamp_ns: int = 0
    surfaces: list[Surface] = field(default_factory=list)
    objects: list[SeenObject] = field(default_factory=list)
    obstacles_m: Floats = field(default_factory=lambda: np.zeros((0, 3)))  # occupied points


@dataclass(frozen=True)
class Answer:
    """Which object a name means. Without one, `reason` says that there is none, or several."""

    name: str
    object: SeenObject | None = None
    reason: str = ""


@dataclass(frozen=True)
class Look:
    """A fresh scene, and one answer for each name that was asked for."""

    scene: Scene
    answers: list[Answer] = field(default_factory=list)
