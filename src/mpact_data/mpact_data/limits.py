"""The limits on the size, rate and length of any file of motion."""

from mpact_core.errors import InputError

MAX_FILE_BYTES = 2**30
MAX_RECORDING_S = 4 * 3600
_SLOWEST_HZ, _FASTEST_HZ = 1, 2000


def require_size(size_bytes: int) -> None:
    """Refuse a file, or what it unpacks to, that is too large to hold in memory."""
    if size_bytes > MAX_FILE_BYTES:
        raise InputError(f"it holds {size_bytes / 2**30:.1f} GiB, and the limit is 1 GiB; split it")


def require_timing(frames: int, fps: float) -> None:
    """Refuse a rate or a length that no recording has."""
    if not _SLOWEST_HZ <= fps <= _FASTEST_HZ:
        raise InputError(f"a rate of {fps:g} fps is outside {_SLOWEST_HZ} to {_FASTEST_HZ}")
    if frames < 2:
        raise InputError("it holds fewer than two frames")
    if frames / fps > MAX_RECORDING_S:
        raise InputError(f"at {fps:g} fps it lasts over {MAX_RECORDING_S // 3600} hours; split it")
