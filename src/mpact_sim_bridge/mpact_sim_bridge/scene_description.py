"""What stands round the simulated robot: the fields of a scene file, and of every other scene.

Metres; x forward and y left from the floor under the pelvis, where the robot starts.
"""

from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from mpact_core.arrays import Floats
from mpact_core.errors import require_choice
from mpact_core.rotations import matrix_from_rotvec

MAX_TABLES, MAX_OBJECTS = 20, 50
TABLE_THICKNESS_M = 0.03

_Name = Annotated[str, Meta(min_length=1, max_length=60)]
_Coordinate = Annotated[float, Meta(ge=-50, le=50)]
_Length = Annotated[float, Meta(ge=0.002, le=10)]
_Angle = Annotated[float, Meta(ge=-360, le=360)]
_Slope = Annotated[float, Meta(ge=-15, le=15)]
_Share = Annotated[float, Meta(ge=0, le=1)]
_Leeway = Annotated[float, Meta(ge=0, le=1)]
_Offset = Annotated[float, Meta(ge=-3.2, le=3.2)]

Rgb = tuple[_Share, _Share, _Share]
Colour = str | Rgb  # a name, "#rrggbb", or red, green and blue from 0 to 1


class _Entry(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Table(_Entry, frozen=True):
    """A level top on four legs."""

    position_m: tuple[_Coordinate, _Coordinate] = (0.5, 0.0)  # the middle of the top
    size_m: tuple[_Length, _Length] = (0.6, 1.1)  # along its own x and y
    height_m: Annotated[float, Meta(ge=0.1, le=2)] = 0.8
    yaw_deg: _Angle = 0.0
    colour: Colour = (0.76, 0.66, 0.52)
    grain: _Share = 0.0  # how strongly the top is streaked, as wood is
    rise_m: _Leeway = 0.0  # each seed raises or lowers it by up to this

    def covers(self, point_m: Floats | tuple[float, ...]) -> bool:
        """Whether a point lies over or under the top."""
        offset_m = np.subtract(point_m[:2], self.position_m)
        own_m = offset_m @ turn_about_z(self.yaw_deg)[:2, :2]
        return bool((np.abs(own_m) <= np.divide(self.size_m, 2)).all())


class SceneObject(_Entry, frozen=True):
    """One thing: a generated `shape`, or a `mesh` file."""

    name: _Name
    # The middle of its base. Without z it stands on the table that is there, or on the floor.
    position_m: Annotated[tuple[_Coordinate, ...], Meta(min_length=2, max_length=3)]
    shape: str | None = None
    mesh: str | None = None
    yaw_deg: _Angle = 0.0
    size_m: tuple[_Length, _Length, _Length] | None = None  # the box round it
    scale: Annotated[float, Meta(ge=1e-4, le=100)] = 1.0
    colour: Colour | None = None
    mass_kg: Annotated[float, Meta(ge=0.001, le=1000)] | None = None
    hollow: bool = False  # a mesh that things can be put in, whose inside must collide exactly
    fixed: bool = False
    # Each seed moves it by up to this along x and y, and turns it by up to this, either way.
    shift_m: tuple[_Leeway, _Leeway] = (0.0, 0.0)
    turn_deg: Annotated[float, Meta(ge=0, le=180)] = 0.0


class Mark(_Entry, frozen=True):
    """A disc that is painted on a table, or on the floor."""

    name: _Name
    position_m: tuple[_Coordinate, _Coordinate]
    diameter_m: _Length = 0.1
    colour: Colour = "yellow"
    shift_m: tuple[_Leeway, _Leeway] = (0.0, 0.0)


class Condition(_Entry, frozen=True):
    """How one object has to stand for a taught task to have succeeded. All that is given counts."""

    object: _Name
    rests_on: _Name | None = None
    rests_in: _Name | None = None
    near: _Name | None = None  # an object or a mark
    within_m: _Length = 0.03  # from middle to middle, as seen from above
    upright: bool = False
    held: bool = False  # otherwise it has to be at rest, and clear of the robot


class Floor(_Entry, frozen=True):
    """A plane through the origin."""

    slope_deg: tuple[_Slope, _Slope] = (0.0, 0.0)  # how steeply it rises ahead, and to the left
    colour: Colour | None = None  # blue-grey tiles without one
    size_m: tuple[_Length, _Length] | None = None  # makes it a platform, with a drop all round

    def height_m(self, point_m: Floats | tuple[float, ...]) -> float:
        """How high the floor is under a point."""
        return float(np.tan(np.radians(self.slope_deg)) @ np.asarray(point_m[:2]))


class Light(_Entry, frozen=True):
    """The room's light."""

    brightness: Annotated[float, Meta(ge=0, le=3)] = 1.0
    direction: tuple[_Offset, _Offset, _Offset] = (-0.3, 0.2, -1.0)
    colour: Colour = (1.0, 1.0, 1.0)


class SceneDescription(_Entry, frozen=True):
    """Everything in a simulation but the robot."""

    tables: Annotated[tuple[Table, ...], Meta(max_length=MAX_TABLES)] = ()
    objects: Annotated[tuple[SceneObject, ...], Meta(max_length=MAX_OBJECTS)] = ()
    floor: Floor = Floor()
    light: Light = Light()
    mjcf: str | None = None  # a user's own MuJoCo file, whose world is added
    # Where the head camera really is, if not where the parameter of this name says.
    camera_mount: tuple[_Offset, _Offset, _Offset, _Offset, _Offset, _Offset] | None = None
    right_arm: Literal["hanging", "raised"] = "hanging"
    marks: Annotated[tuple[Mark, ...], Meta(max_length=MAX_OBJECTS)] = ()
    success: Annotated[tuple[Condition, ...], Meta(max_length=MAX_OBJECTS)] = ()

    @property
    def is_empty(self) -> bool:
        """Whether there is only an endless floor."""
        return not (self.tables or self.objects or self.mjcf or self.floor.size_m)

    def object(self, name: str) -> SceneObject:
        """The object of this name."""
        by_name = {thing.name: thing for thing in self.objects}
        require_choice("object", name, by_name)
        return by_name[name]

    def without(self, name: str) -> "SceneDescription":
        """The same scene, less one object, and so with no condition of success."""
        gone = self.object(name)
        objects = tuple(thing for thing in self.objects if thing is not gone)
        return replace(self, objects=objects, success=())

    def surface_height_m(self, point_m: Floats | tuple[float, ...]) -> float:
        """The height of the highest table at a point, or else of the floor."""
        tops_m = [table.height_m for table in self.tables if table.covers(point_m)]
        return max([self.floor.height_m(point_m), *tops_m])


def turn_about_z(yaw_deg: float) -> Floats:
    """The rotation matrix of a yaw."""
    return matrix_from_rotvec(np.array([0.0, 0.0, np.radians(yaw_deg)]))
