"""Shapes from mesh files, split into the convex pieces that MuJoCo can collide."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from mpact_core.arrays import Floats
from mpact_core.errors import InputError, require_choice
from mpact_sim_bridge.objects.shape import Mesh, Shape

MESH_SUFFIXES = (".obj", ".stl", ".ply", ".glb")
MAX_MESH_BYTES, MAX_TRIANGLES = 50_000_000, 200_000
_MAX_PICTURE_PX = 512
_SURFACE_POINTS = 6000
# How deep a dent may be filled in, as a share of the longest side, and with how many pieces.
_SOLID_FIT, _HOLLOW_FIT = (0.1, 8), (0.025, 40)
_CUT_DIRECTIONS = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, -1, 0]])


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
    volume: float
    dent: float  # how far its deepest point lies inside its hull

    @classmethod
    def of(cls, points: Floats) -> "_Piece":
        hull = ConvexHull(points, qhull_options="QJ")
        outside = points[:: 1 + len(points) // 300] @ hull.equations[:, :3].T + hull.equations[:, 3]
        return cls(points, points[hull.vertices], hull.volume, -outside.max(axis=1).min())


def convex_pieces(surface_points: Floats, *, hollow: bool) -> list[Floats]:
    """Cut the most dented piece in two, where that frees most room, until the hulls fit."""
    dent_share, max_pieces = _HOLLOW_FIT if hollow else _SOLID_FIT
    max_dent = dent_share * np.ptp(surface_points, axis=0).max()
    pieces = [_Piece.of(surface_points)]
    while len(pieces) < max_pieces:
        worst = max(pieces, key=lambda piece: piece.dent if len(piece.points) > 40 else 0.0)
        cuts = []
        for along in _CUT_DIRECTIONS @ worst.points.T if worst.dent > max_dent else ():
            # The halves overlap a little, so that no crack opens between them.
            past_middle = (along - along.min()) / np.ptp(along) - 0.5
            halves = worst.points[past_middle < 0.03], worst.points[past_middle > -0.03]
            if min(map(len, halves)) >= 10:
                cuts.append([_Piece.of(half) for half in halves])
        if not cuts:
            break
        pieces.remove(worst)
        pieces += min(cuts, key=lambda cut: sum(half.volume for half in cut))
    return [piece.corners for piece in pieces]
