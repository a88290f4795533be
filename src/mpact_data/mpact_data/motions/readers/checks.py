"""What every reader checks: the size of a file, and that its numbers can be G1 motion."""

import math
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_core.motion import JOINTS, QPOS_SIZE, QUAT, resampled

MAX_FILE_BYTES = 2**30
MAX_CLIP_S = 4 * 3600
_RATES_HZ = (1, 2000)
_MAX_PELVIS_HEIGHT_M = 5.0


def require_size(size_bytes: int) -> None:
    if size_bytes > MAX_FILE_BYTES:
        raise InputError(f"it holds {size_bytes / 2**30:.1f} GiB, and the limit is 1 GiB; split it")


def text_lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8-sig", errors="replace").splitlines()


def require_timing(frames: int, fps: float) -> None:
    if not _RATES_HZ[0] <= fps <= _RATES_HZ[1]:
        raise InputError(f"a rate of {fps:g} fps is outside {_RATES_HZ[0]} to {_RATES_HZ[1]}")
    if frames < 2:
        raise InputError("it holds fewer than two frames")
    if frames / fps > MAX_CLIP_S:
        raise InputError(f"at {fps:g} fps it lasts over {MAX_CLIP_S // 3600} hours; split it")


def checked_qpos(qpos: Floats, fps: float) -> Floats:
    """Frames as a file has them, at 50 Hz."""
    if qpos.ndim != 2 or qpos.shape[1] != QPOS_SIZE:
        raise InputError(
            f"its frames have {qpos.shape[-1] - 7} joints; only the 29-DoF G1's motion can be read"
        )
    require_timing(len(qpos), fps)
    if not np.isfinite(qpos).all():
        frame = np.isfinite(qpos).all(axis=1).argmin() + 1
        raise InputError(f"frame {frame} holds a value that is not finite; cut or fill the gap")
    length = np.linalg.norm(qpos[:, QUAT], axis=1)
    if np.abs(length - 1).max() > 0.05:
        frame = np.abs(length - 1).argmax()
        raise InputError(
            f"the root quaternion of frame {frame + 1} has length {length[frame]:.3g}, not 1; "
            "a frame is the root position, its quaternion and 29 joints"
        )
    largest_rad = np.abs(qpos[:, JOINTS]).max(axis=0)
    if largest_rad.max() > 2 * math.pi:
        joint = g1.BODY_JOINTS[largest_rad.argmax()]
        raise InputError(f"{joint} reaches {largest_rad.max():.4g}; angles must be in radians")
    height_m = np.median(qpos[:, 2])
    if not 0 < height_m < _MAX_PELVIS_HEIGHT_M:
        raise InputError(f"the pelvis is at height {height_m:.4g}; positions must be metres, z up")
    return resampled(qpos, fps)
