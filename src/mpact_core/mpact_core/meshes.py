"""The robot's mesh files. What is slow to work out from one is kept in the cache."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpact_core.arrays import Floats
from mpact_core.files import atomic_path, cache_folder

_STL_HEADER_BYTES = 84
_STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("unused", "<u2")])

Arrays = tuple[NDArray[Any], ...]


def hull_corners_m(binary_stl: Path) -> Floats:
    """The corners of a mesh's convex hull."""

    def make(corners_m: Floats) -> Arrays:
        from scipy.spatial import ConvexHull  # slow to import, and seldom needed

        return (corners_m[ConvexHull(corners_m).vertices],)

    return derived_from_mesh(binary_stl, "hull", make)[0]


def derived_from_mesh(binary_stl: Path, what: str, make: Callable[[Floats], Arrays]) -> Arrays:
    """What `make` gives for the corners of all triangles. `what` names it in the cache."""
    identity = f"{binary_stl.name} {binary_stl.stat().st_size} {what}"
    path = cache_folder() / "meshes" / f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}.npz"
    with suppress(OSError), np.load(path) as saved:
        return tuple(saved.values())
    triangles = np.fromfile(binary_stl, _STL_TRIANGLE, offset=_STL_HEADER_BYTES)
    arrays = make(triangles["corners"].reshape(-1, 3).astype(np.float64))
    with suppress(OSError), atomic_path(path) as draft:  # the home may be read-only
        np.savez(draft, *arrays)
    return arrays
