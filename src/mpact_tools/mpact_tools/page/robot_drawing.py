"""The robot for a browser to draw: light meshes from the URDF, and where each one is."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from xml.etree import ElementTree

import msgspec
import numpy as np
import pinocchio as pin

from mpact import RobotStatus
from mpact_core.arrays import Floats
from mpact_core.bodies import RobotSettings
from mpact_core.files import atomic_path, cache_folder
from mpact_core.kinematics import Kinematics
from mpact_core.rotations import matrix_from_quat

_CELLS_ALONG_MESH = 20  # what is smaller than one is merged
_FINEST_CELL_M, _COARSEST_CELL_M = 0.005, 0.011
_MESH_UNIT_M = 1e-4
_VISIBLE_M, _VISIBLE_RAD = 0.004, 0.012  # a smaller change, as from noise, is not drawn


@dataclass(frozen=True)
class LinkMesh:
    """One link's looks. Both arrays are little-endian, with three numbers to a row."""

    link: str
    is_dark: bool
    vertices: bytes  # int16, in tenths of a millimetre, in the link's frame
    triangles: bytes  # uint16


def link_meshes(urdf: str) -> list[LinkMesh]:
    """Every visual mesh of a description. Making them takes seconds, so they are cached."""
    recipe = f"{urdf} {_CELLS_ALONG_MESH} {_FINEST_CELL_M} {_COARSEST_CELL_M} {_MESH_UNIT_M}"
    path = cache_folder() / "page" / f"{hashlib.sha256(recipe.encode()).hexdigest()[:16]}.msgpack"
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode(path.read_bytes(), type=list[LinkMesh])
    meshes = _made_meshes(urdf)
    with suppress(OSError), atomic_path(path) as draft:  # the home may be read-only
        draft.write_bytes(msgspec.msgpack.encode(meshes))
    return meshes


def _made_meshes(urdf: str) -> list[LinkMesh]:
    meshes = []
    for link in ElementTree.fromstring(urdf).iterfind("link"):
        for visual in link.iterfind("visual"):
            if (mesh := visual.find("geometry/mesh")) is not None:
                vertices_m, triangles = _decimated(mesh.attrib["filename"])
                origin = visual.find("origin")
                xyz, rpy = (_numbers(origin, name) for name in ("xyz", "rpy"))
                vertices_m = vertices_m @ pin.rpy.rpyToMatrix(rpy).T + xyz
                packed = np.rint(vertices_m / _MESH_UNIT_M).astype("<i2").tobytes()
                is_dark = visual.find("material[@name='dark']") is not None
                meshes.append(LinkMesh(link.attrib["name"], is_dark, packed, triangles))
    return meshes


def _numbers(origin: ElementTree.Element | None, name: str) -> Floats:
    return np.zeros(3) if origin is None else np.array(origin.get(name, "0 0 0").split(), float)


def _decimated(path: str) -> tuple[Floats, bytes]:
    """Vertices that share a cell of a grid become one, and triangles that collapse are dropped."""
    import trimesh  # it takes half a second, and a page that nobody opens needs none of it

    corners_m = np.asarray(trimesh.load_mesh(path, process=False).triangles).reshape(-1, 3)
    size_m = np.ptp(corners_m, axis=0).max()
    cell_m = np.clip(size_m / _CELLS_ALONG_MESH, _FINEST_CELL_M, _COARSEST_CELL_M)
    cells = ((corners_m - corners_m.min(axis=0)) / cell_m).astype(np.int64)
    _, merged, counts = np.unique(
        cells @ (1, 1 << 16, 1 << 32), return_inverse=True, return_counts=True
    )
    sums_m = np.stack([np.bincount(merged, along_m) for along_m in corners_m.T], axis=1)
    triangles = np.sort(merged.reshape(-1, 3), axis=1)  # the page draws both sides
    triangles = np.unique(triangles[np.diff(triangles, axis=1).all(axis=1)], axis=0)
    return sums_m / counts[:, None], triangles.astype("<u2").tobytes()


class LinkPoses:
    """Follows the robot's own idea of its pose."""

    def __init__(self, settings: RobotSettings) -> None:
        self._kinematics = Kinematics(*settings.build)
        self.urdf = self._kinematics.urdf
        links = ElementTree.fromstring(self.urdf).iterfind("link[visual]")
        self._links = [link.attrib["name"] for link in links]
        self._shown: RobotStatus | None = None

    def if_moved(self, status: RobotStatus) -> dict[str, list[float]] | None:
        """Each link's 4 x 4 pose in odom, column by column; None if it would look as before."""
        if self._shown and not _differ_visibly(status, self._shown):
            return None
        self._shown = status
        self._kinematics.update(np.array([*status.joint_rad.values()]))
        turn = matrix_from_quat(np.array(status.orientation_wxyz))
        pelvis = pin.SE3(turn, np.array(status.position_m))
        poses = [
            (pelvis * self._kinematics.pelvis_from(link)).homogeneous.T for link in self._links
        ]
        return dict(zip(self._links, np.reshape(poses, (-1, 16)).round(4).tolist(), strict=True))


def _differ_visibly(one: RobotStatus, other: RobotStatus) -> bool:
    joint_rad = np.subtract([*one.joint_rad.values()], [*other.joint_rad.values()])
    turn_rad = 2 * np.linalg.norm(np.subtract(one.orientation_wxyz, other.orientation_wxyz))
    moved_m = np.linalg.norm(np.subtract(one.position_m, other.position_m))
    return bool(max(np.abs(joint_rad).max(), turn_rad) > _VISIBLE_RAD or moved_m > _VISIBLE_M)
