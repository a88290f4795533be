"""The npz files of BeyondMimic, mjlab and holosoma, which share keys but not joint order."""

import io
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpact_core import g1
from mpact_core.motion import POSITION, QUAT
from mpact_data.limits import require_size
from mpact_data.motions.readers.pickle_file import joint_names_in, unpickled
from mpact_data.motions.readers.stored_motion import StoredMotion

SIMULATOR_KEYS = {"joint_pos", "body_pos_w", "body_quat_w"}


class NpzArrays(Mapping[str, NDArray[Any]]):
    """The arrays of an npz file, each read when asked for. No pickle in it is ever run."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        require_size(sum(member.file_size for member in archive.infolist()))
        self._archive = archive
        self._members = {name.removesuffix(".npy"): name for name in archive.namelist()}

    def __getitem__(self, key: str) -> NDArray[Any]:
        file = io.BytesIO(self._archive.read(self._members[key]))
        is_version_1 = np.lib.format.read_magic(file) == (1, 0)
        read_header = (
            np.lib.format.read_array_header_1_0
            if is_version_1
            else np.lib.format.read_array_header_2_0
        )
        _, _, kind = read_header(file)
        if kind.hasobject:
            return np.asarray(unpickled(file))
        file.seek(0)
        return np.lib.format.read_array(file)

    def __contains__(self, key: object) -> bool:
        return key in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)


def npz_keys(path: Path) -> list[str]:
    """The names of the arrays in an npz file."""
    with zipfile.ZipFile(path) as archive:
        return list(NpzArrays(archive))


def simulator_motion(arrays: NpzArrays) -> StoredMotion:
    """The clip of a file with SIMULATOR_KEYS."""
    joint_rad, names = arrays["joint_pos"], joint_names_in(arrays)
    body_positions_m = arrays["body_pos_w"]
    if joint_rad.shape[1] == QUAT.stop + len(names or g1.BODY_JOINTS):  # holosoma's root is first
        position_m, quaternion = joint_rad[:, POSITION], joint_rad[:, QUAT]
        joint_rad = joint_rad[:, QUAT.stop :]
    else:
        bodies = arrays.get("body_names", np.array([g1.PELVIS_FRAME])).astype(str).tolist()
        pelvis = bodies.index(g1.PELVIS_FRAME)
        position_m, quaternion = body_positions_m[:, pelvis], arrays["body_quat_w"][:, pelvis]
    return StoredMotion(
        position_m,
        quaternion,
        joint_rad,
        float(arrays["fps"].item()) if "fps" in arrays else None,
        names,
        usual_order="wxyz",
        body_positions_m=body_positions_m,
    )
