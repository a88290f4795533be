"""Shapes from mesh files, split into the convex pieces that MuJoCo can collide."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull, KDTree, QhullError

from mpact_core.arrays import Floats
from mpact_core.errors import InputError, require_choice
from mpact_sim_bridge.objects.shape import Mesh, Shape

MESH_SUFFIXES = (".obj", ".stl", ".ply", ".glb")
MAX_MESH_BYTES, MAX_TRIANGLES = 50_000_000, 200_000
_MAX_PICTURE_PX = 512
_SURFACE_POINTS = 12_000
# How far a hull may stand off the surface, as a share of the longest side, and how many there are.
_SOLID_FIT, _HOLLOW_FIT = (0.12, 8), (0.02, 48)
_MIN_PIECE_POINTS = 40


def mesh_shape(path: Path, *, hollow: bool) -> Shape:
    """The mesh in a file, in its own units, with z up. A hollow one is split more finely."""
    require_choice("kind of mesh file", path.suffix.lower(), MESH_SUFFIXES)
    if not path.is_file():
        raise InputError(f"there is no mesh file {path}")
    if path.stat().st_size > MAX_MESH_BYTES:
        raise InputError(f"{path} may have at most {MAX_MESH_BYTES} bytes")
    return _read(path, path.stat().st_mtime_ns, hollow)


@lru_cache(maxsize=128)
def _read(path: Path, _version: int, hollow: bool) -> Shape:
    import trimesh  # it takes half a second, which most scenes need not spend

    try:
        loaded = trimesh.load_mesh(path, process=False)
        vertices, faces = np.asarray(loaded.vertices), np.asarray(loaded.faces)
        mesh = _painted(Mesh(vertices, faces, (0.7, 0.7, 0.7)), loaded.visual)
        is_sound = 0 < len(faces) <= MAX_TRIANGLES and np.isfinite(vertices[faces]).all()
    except Exception as error:  # trimesh's readers raise whatever they run into
        raise InputError(f"{path} is not a readable mesh: {error}") from error
    if not is_sound:
        raise InputError(f"{path} must have from 1 to {MAX_TRIANGLES} triangles, all finite")
    if path.suffix.lower() == ".glb":  # glTF has y up
        loaded.vertices = vertices[:, [0, 2, 1]] * [1, -1, 1]
        mesh = replace(mesh, vertices_m=np.asarray(loaded.vertices))
    try:
        corners = mesh.vertices_m[np.unique(faces)]
        corners = corners[ConvexHull(corners).vertices]
        sampled, *_ = trimesh.sample.sample_surface(loaded, _SURFACE_POINTS, seed=0)
        pieces = convex_pieces(np.concatenate([corners, sampled]), hollow=hollow)
    except QhullError as error:
        raise InputError(f"{path} is flat, and an object needs a thickness") from error
    return Shape([mesh], pieces)


def _painted(mesh: Mesh, visual: Any) -> Mesh:
    material = getattr(visual, "material", None)
    picture = getattr(material, "image", None) or getattr(material, "baseColorTexture", None)
    if picture is not None and visual.uv is not None:
        picture = picture.convert("RGB")
        picture.thumbnail((_MAX_PICTURE_PX, _MAX_PICTURE_PX))
        return replace(mesh, paint=np.asarray(picture), uv=visual.uv * [1, -1] + [0, 1])
    red, green, blue, _ = (material or visual).main_color / 255
    return replace(mesh, paint=(red, green, blue))


@dataclass(frozen=True, eq=False)
class _Piece:
    points: Floats
    corners: Floats
    misfit: float  # how far its hull stands off the surface

    @classmethod
    def of(cls, points: Floats, surface: KDTree) -> "_Piece":
        hull = ConvexHull(points, qhull_options="QJ")
        distances, _ = surface.query(points[hull.simplices].mean(axis=1))
        can_be_cut = len(points) > _MIN_PIECE_POINTS
        return cls(points, points[hull.vertices], distances.max() if can_be_cut else 0.0)


def convex_pieces(surface_points: Floats, *, hollow: bool) -> list[Floats]:
    """Cut the piece that fits worst across its length, until all the hulls fit."""
    share, max_pieces = _HOLLOW_FIT if hollow else _SOLID_FIT
    max_misfit = share * np.ptp(surface_points, axis=0).max()
    surface = KDTree(surface_points)
    pieces = [_Piece.of(surface_points, surface)]
    while len(pieces) < max_pieces:
        worst = max(pieces, key=lambda piece: piece.misfit)
        if worst.misfit <= max_misfit:
            break
        along = worst.points[:, np.ptp(worst.points, axis=0).argmax()]
        # The halves overlap a little, so that no crack opens between them.
        middle, overlap = np.median(along), 0.03 * np.ptp(along)
        halves = worst.points[along <= middle + overlap], worst.points[along >= middle - overlap]
        pieces.remove(worst)
        pieces += [_Piece.of(half, surface) for half in halves]
    return [piece.corners for piece in pieces]
