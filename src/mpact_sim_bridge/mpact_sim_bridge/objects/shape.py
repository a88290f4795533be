"""An object's shape, as it is drawn and as it collides, and the pieces that make one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL import ImageColor
from scipy.spatial import ConvexHull

from mpact_core.arrays import Floats, Ints, RgbImage
from mpact_core.errors import InputError
from mpact_sim_bridge.scene_description import Colour, Rgb

# As painted things look, where the web's colours of these names would glare.
PAINTS: dict[str, Rgb] = {
    "red": (0.85, 0.1, 0.1),
    "green": (0.1, 0.7, 0.15),
    "blue": (0.1, 0.2, 0.85),
    "yellow": (0.97, 0.85, 0.1),
    "orange": (1.0, 0.5, 0.05),
    "purple": (0.5, 0.15, 0.7),
    "pink": (1.0, 0.5, 0.7),
    "brown": (0.45, 0.27, 0.12),
    "white": (0.95, 0.95, 0.95),
    "black": (0.1, 0.1, 0.1),
}
_SIDES = 24

Profile = Sequence[tuple[float, float]]  # radius and height, from the bottom's middle outwards


def rgb_of(colour: Colour) -> Rgb:
    """Red, green and blue from 0 to 1."""
    if not isinstance(colour, str):
        return colour
    if colour.lower() in PAINTS:
        return PAINTS[colour.lower()]
    try:
        red, green, blue, *_ = ImageColor.getrgb(colour.replace(" ", ""))
    except ValueError:
        raise InputError(
            f'unknown colour {colour!r}; give a name such as red, or "#rrggbb"'
        ) from None
    return red / 255, green / 255, blue / 255


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles that are drawn, in one colour or with a picture on them."""

    vertices_m: Floats
    faces: Ints
    paint: Rgb | RgbImage
    uv: Floats | None = None  # for each vertex: across the picture, and down it

    def placed(self, offset_m: Sequence[float], rotation: Floats | None = None) -> "Mesh":
        """Turned about the origin, and then shifted."""
        turned_m = self.vertices_m if rotation is None else self.vertices_m @ rotation.T
        return replace(self, vertices_m=turned_m + np.asarray(offset_m))


@dataclass(frozen=True, eq=False)
class Cuboid:
    """An upright box that is both drawn and collides."""

    corners_m: Floats  # (2, 3): the low one and the high one
    colour: Rgb


@dataclass(frozen=True, eq=False)
class Shape:
    """What is drawn, and what collides: the convex hull of each set of points, and the cuboids."""

    meshes: Sequence[Mesh] = ()
    hulls_m: Sequence[Floats] = ()
    cuboids: Sequence[Cuboid] = ()

    @cached_property
    def points_m(self) -> Floats:
        """The corners of all that collides."""
        ends = np.indices((2, 2, 2)).reshape(3, -1).T
        boxes_m = [np.take_along_axis(cuboid.corners_m, ends, axis=0) for cuboid in self.cuboids]
        return np.concatenate([*self.hulls_m, *boxes_m])

    @property
    def size_m(self) -> Floats:
        """The sides of the upright box round it."""
        return np.asarray(np.ptp(self.points_m, axis=0))

    @cached_property
    def balance_point_m(self) -> Floats:
        """Its centre of mass, if all that collides is equally dense."""
        pieces = [*map(ConvexHull, self.hulls_m)]
        if not pieces:
            return np.asarray(self.points_m.mean(axis=0))
        # Each face of a hull makes a tetrahedron with a point inside it.
        faces_m = np.concatenate([piece.points[piece.simplices] for piece in pieces])
        inner_m = np.concatenate([[p.points.mean(axis=0)] * len(p.simplices) for p in pieces])
        volumes_m3 = np.abs(np.linalg.det(faces_m - inner_m[:, None]))
        return np.asarray(np.average((faces_m.sum(axis=1) + inner_m) / 4, 0, volumes_m3))

    def fitted(self, size_m: Floats) -> "Shape":
        """Stretched to fill a box of this size about the origin."""
        centre_m = self.points_m.min(axis=0) + self.size_m / 2

        def fit(points_m: Floats) -> Floats:
            return np.asarray((points_m - centre_m) * size_m / self.size_m)

        return Shape(
            [replace(mesh, vertices_m=fit(mesh.vertices_m)) for mesh in self.meshes],
            [fit(hull_m) for hull_m in self.hulls_m],
            [replace(cuboid, corners_m=fit(cuboid.corners_m)) for cuboid in self.cuboids],
        )


def solid(*meshes: Mesh, trim: Sequence[Mesh] = ()) -> Shape:
    """Each mesh collides as its convex hull. Trim, such as a stalk, is only drawn."""
    return Shape([*meshes, *trim], [mesh.vertices_m for mesh in meshes])


def lathe(profile: Profile | Floats, paint: Rgb | RgbImage) -> Mesh:
    """A profile swept round the z axis. A picture goes once round it, and from top to bottom."""
    radius_m, height_m = np.transpose(profile)
    turn = np.linspace(0, 1, _SIDES + 1)
    around_m = radius_m[:, None] * np.exp(2j * np.pi * turn)
    heights_m = np.broadcast_to(height_m[:, None], around_m.shape)
    down = (height_m.max() - heights_m) / np.ptp(height_m)
    uv = np.stack([np.broadcast_to(turn, down.shape), down], axis=-1)
    return _sheet(np.stack([around_m.real, around_m.imag, heights_m], axis=-1), paint, uv)


def tube(path_m: Floats, radius_m: Floats | float, paint: Rgb) -> Mesh:
    """A round tube along a path of x and z."""
    along = np.gradient(path_m, axis=0)
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    across = np.column_stack([along[:, 1], np.zeros(len(along)), -along[:, 0]])
    angle_rad = np.linspace(0, 2 * np.pi, _SIDES // 2 + 1)[:, None]
    rings = across[:, None] * np.cos(angle_rad) + np.array([0, 1, 0]) * np.sin(angle_rad)
    centres_m = np.insert(path_m, 1, 0.0, axis=1)[:, None]
    return _sheet(centres_m + rings * np.reshape(radius_m, (-1, 1, 1)), paint)


def carton(size_m: Sequence[float], paint: Rgb | RgbImage) -> Mesh:
    """A box that stands on the origin, with the whole picture on each side."""
    uv = np.array([[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]])
    x, y, z = np.eye(3)
    sides = [
        np.cross(right, up) / 2 + np.outer(uv[:, 0] - 0.5, right) + np.outer(0.5 - uv[:, 1], up)
        for right, up in ((x, z), (y, z), (-x, z), (-y, z), (x, y), (x, -y))
    ]
    faces = np.concatenate([np.array([[0, 1, 2], [0, 2, 3]]) + 4 * side for side in range(6)])
    return Mesh((np.concatenate(sides) + z / 2) * size_m, faces, paint, np.tile(uv, (6, 1)))


def vessel(wall: Profile, thickness_m: float, paint: Rgb, staves: int = 12) -> Shape:
    """A hollow thing with a flat floor. `wall` runs up its outside, from the floor's edge."""
    outside_m = np.array(wall)
    along = np.gradient(outside_m, axis=0)
    inward = along[:, ::-1] * [-1, 1] / np.linalg.norm(along, axis=1, keepdims=True)
    inside_m = outside_m + thickness_m * inward
    inside_m[0, 1] = thickness_m
    floor_m = np.array([outside_m[0], inside_m[0]])
    inner_paint = (paint[0] * 0.85, paint[1] * 0.85, paint[2] * 0.85)  # for want of shadows
    meshes = [
        lathe([(0, 0), outside_m[0], *outside_m, outside_m[-1], inside_m[-1]], paint),
        lathe([*inside_m[::-1], (0, thickness_m)], inner_paint),
    ]
    hulls_m = [lathe(floor_m, paint).vertices_m]
    # The staves start above the floor's underside, so that only the floor rests on a table.
    outside_m[0] += (outside_m[1] - outside_m[0]) * 0.001 / outside_m[1, 1]
    step = _SIDES // staves
    for low in range(len(wall) - 1):
        band = lathe(np.concatenate([outside_m[low : low + 2], inside_m[low : low + 2]]), paint)
        rings_m = band.vertices_m.reshape(4, _SIDES + 1, 3)
        hulls_m += [rings_m[:, at : at + step + 1].reshape(-1, 3) for at in range(0, _SIDES, step)]
    return Shape(meshes, hulls_m)


def _sheet(grid_m: Floats, paint: Rgb | RgbImage, uv: Floats | None = None) -> Mesh:
    """Two triangles in each cell of a grid of points."""
    index = np.arange(grid_m[..., 0].size).reshape(grid_m.shape[:2])
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    faces = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    corners_m = grid_m.reshape(-1, 3)[faces]
    spans_m2 = np.cross(corners_m[:, 1] - corners_m[:, 0], corners_m[:, 2] - corners_m[:, 0])
    faces = faces[np.linalg.norm(spans_m2, axis=1) > 1e-12]
    return Mesh(grid_m.reshape(-1, 3), faces, paint, None if uv is None else uv.reshape(-1, 2))
