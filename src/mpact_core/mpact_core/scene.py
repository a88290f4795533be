"""What the robot has seen: level surfaces, the things on them, and other obstacles.

Positions are in the odom frame, in metres.
"""

from dataclasses import dataclass, field

import numpy as np

from mpact_core.arrays import Floats
from mpact_core.camera import CameraFrame

PixelBox = tuple[int, int, int, int]  # x0, y0, x1, y1; the far edges are just outside
FLOOR_BELOW_M = 0.15  # a surface lower than this in the odom frame is the floor


def depth_inside_m(outline_m: Floats, points_m: Floats) -> Floats:
    """How far inside an anticlockwise convex polygon points lie from above; negative outside."""
    along_x, along_y = (np.concatenate([outline_m[1:], outline_m[:1]]) - outline_m).T
    inward = (np.array([-along_y, along_x]) / np.maximum(np.hypot(along_x, along_y), 1e-9)).T
    # One row for each edge, since numpy is slow to reduce short rows.
    depths_m = inward @ points_m[..., :2].reshape(-1, 2).T
    depths_m -= (outline_m * inward).sum(axis=1, keepdims=True)
    depth_m: Floats = depths_m.min(axis=0).reshape(points_m.shape[:-1])
    return depth_m


@dataclass(frozen=True, eq=False)
class Surface:
    """A level surface, such as a table's top or the floor, as far as it has been seen."""

    height_m: float
    outline_m: Floats  # (corners, 2): a convex polygon, anticlockwise
    box_px: PixelBox = (0, 0, 0, 0)  # in the frame that last showed it
    # The outline, widened where the image's border cuts it: what an arm must keep out of.
    keep_out_m: Floats | None = None

    @property
    def is_floor(self) -> bool:
        """Whether the robot could stand on it."""
        return self.height_m < FLOOR_BELOW_M

    @property
    def centre_m(self) -> Floats:
        """The middle of its extent, on the surface."""
        return np.append((self.outline_m.min(0) + self.outline_m.max(0)) / 2, self.height_m)


@dataclass(frozen=True, eq=False)
class Hollow:
    """The inside of a container."""

    outline_m: Floats  # (corners, 2): the opening, a convex polygon, anticlockwise
    floor_m: float
    rim_m: float


@dataclass(frozen=True, eq=False)
class SeenObject:
    """One thing that stands on a surface, on another thing, or in a container."""

    id: int  # stays the same from look to look, also when the thing is moved
    points_m: Floats  # (points, 3) on the sides that the camera saw
    base_m: float  # the height of what it stands on
    box_px: PixelBox  # in the frame that last showed it
    name: str = ""  # the likeliest household name, once a look has asked for names
    hollow: Hollow | None = None
    is_hidden: bool = False  # remembered, while an arm is in the way or it is out of view
    support_id: int | None = None  # the object that it is in or on
    is_measured: bool = True  # false where depth failed, as on glass: its points are a guess

    @property
    def top_m(self) -> float:
        """The height of its top, but for stray points."""
        return float(np.quantile(self.points_m[:, 2], 0.98))

    @property
    def centre_m(self) -> Floats:
        """The middle of its extent from above, halfway between its base and its top."""
        middle_m = np.quantile(self.points_m[:, :2], (0.01, 0.99), axis=0).mean(axis=0)
        return np.append(middle_m, (self.base_m + self.top_m) / 2)


@dataclass(frozen=True, eq=False)
class Scene:
    """Everything that is known of the robot's surroundings at one time.

    The robot's arms, and what its hands hold in the air, are no part of it.
    """

    stamp_ns: int = 0
    surfaces: list[Surface] = field(default_factory=list)
    objects: list[SeenObject] = field(default_factory=list)
    # Occupied points that belong to no surface and no object, about 3 cm apart.
    obstacles_m: Floats = field(default_factory=lambda: np.zeros((0, 3)))

    def object_with(self, object_id: int) -> SeenObject | None:
        """The object of an earlier look as it is now, or None if it is gone."""
        return next((thing for thing in self.objects if thing.id == object_id), None)


@dataclass(frozen=True)
class Answer:
    """Which object or surface a name means. Else `reason` says that there is none, or several."""

    name: str
    object: SeenObject | None = None
    reason: str = ""
    surface: Surface | None = None  # for "table", "floor" and the like

    @property
    def found(self) -> SeenObject | Surface | None:
        """Whichever of the two it is."""
        return self.object or self.surface


@dataclass(frozen=True, eq=False)
class Look:
    """A fresh scene, and one answer for each name that was asked for."""

    scene: Scene
    answers: list[Answer] = field(default_factory=list)
    # The camera's pose, as corrected by the table and the hand.
    odom_from_camera: Floats = field(default_factory=lambda: np.eye(4))
    is_aligned: bool = False  # whether a hand has been seen well enough to correct that pose
    frame: CameraFrame | None = None  # what was looked at; over ROS, only on request
