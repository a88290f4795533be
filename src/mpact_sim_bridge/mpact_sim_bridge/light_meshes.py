"""Coarse copies of the robot's meshes, whose 460,000 triangles are slow to compile and to draw."""

from functools import cache, partial
from pathlib import Path

import mujoco
import numpy as np

from mpact_core.arrays import Floats, Ints
from mpact_core.meshes import derived_from_mesh, hull_corners_m

_HAND_CELL_M, _BODY_CELL_M = 0.004, 0.01  # the camera sees the hands from near by


def lighten_meshes(spec: mujoco.MjSpec) -> None:
    """Draw each mesh file coarsely, and collide its exact convex hull."""
    colliding = [geom for geom in spec.geoms if geom.meshname and geom.contype]
    for mesh in list(spec.meshes):
        cell_m = _HAND_CELL_M if "hand" in mesh.name or "wrist" in mesh.name else _BODY_CELL_M
        vertices_m, faces, hull_m = _light_copy(Path(mesh.file), cell_m)
        mesh.file, mesh.uservert, mesh.userface = "", vertices_m.ravel(), faces.ravel()
        mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
        users = [geom for geom in colliding if geom.meshname == mesh.name]
        if users:
            hull = spec.add_mesh(name=f"{mesh.name}/hull", uservert=hull_m.ravel())
            for geom in users:
                geom.meshname = hull.name


@cache
def _light_copy(binary_stl: Path, cell_m: float) -> tuple[Floats, Ints, Floats]:
    """The coarse vertices and faces, and the hull's corners."""
    merge = partial(_merged_in_cells, cell_m=cell_m)
    vertices_m, faces = derived_from_mesh(binary_stl, f"in cells of {cell_m}", merge)
    return vertices_m, faces, hull_corners_m(binary_stl)


def _merged_in_cells(corners_m: Floats, cell_m: float) -> tuple[Floats, Ints]:
    """Merge the corners in each cell of a grid, and drop the triangles that collapse."""
    cells = ((corners_m - corners_m.min(axis=0)) // cell_m).astype(int)
    keys = np.ravel_multi_index(tuple(cells.T), cells.max(axis=0) + 1)
    _, vertex, counts = np.unique(keys, return_inverse=True, return_counts=True)
    sums_m = np.column_stack([np.bincount(vertex, axis_m) for axis_m in corners_m.T])
    faces = vertex.reshape(-1, 3)
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    return sums_m / counts[:, None], np.unique(faces, axis=0)
