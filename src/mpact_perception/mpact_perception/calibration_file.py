"""Where the camera's calibration is kept, and whether this robot has one."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec

from mpact_core.errors import InputError
from mpact_core.files import atomic_path

_Offset = Annotated[float, msgspec.Meta(ge=-3.2, le=3.2)]


@dataclass(frozen=True)
class Calibration:
    """The head camera's mount, as `mpact calibrate` found it."""

    camera_mount: Annotated[tuple[_Offset, ...], msgspec.Meta(min_length=6, max_length=6)]
    moved_m: float  # from the mount that was in use
    turned_rad: float
    misfit_m: float  # between the hands as seen and as modelled
    sightings: int


def calibration_path(*, is_real: bool) -> Path:
    """The default file. The emulator has its own, so that it never passes for a robot's."""
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return data / "mpact" / "calibration" / ("robot.json" if is_real else "emulator.json")


def read_calibration(path: Path) -> Calibration | None:
    """The stored calibration, or None if the robot has not been calibrated."""
    if not path.is_file():
        return None
    try:
        return msgspec.json.decode(path.read_bytes(), type=Calibration)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is damaged ({error}); delete it and calibrate again") from error


def write_calibration(path: Path, calibration: Calibration) -> None:
    """Store a calibration in the place of any older one."""
    with atomic_path(path) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(calibration)) + b"\n")
