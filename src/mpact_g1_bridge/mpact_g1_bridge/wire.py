"""LowCmd and LowState as bytes, without the SDK's per-field Python objects.

The CRC covers the padded C struct. The wire form (little-endian CDR) is the same, except that the
first motor's mode byte moves up into the padding before it, which saves four bytes.
"""

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpact_core import g1
from mpact_core.state import MotorCommand

Record = NDArray[Any]  # zero-dimensional, of a WireFormat's type

MOTORS = len(g1.BODY_JOINTS)
WEIGHT_SLOT = 29  # on rt/arm_sdk, this unused motor's position is the blend weight

_SLOTS = 35
_CDR_LITTLE_ENDIAN = b"\x00\x01\x00\x00"
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def crc(data: bytes) -> int:
    """Unitree's CRC-32: highest bit first over 32-bit words, which is zlib's in a mirror."""
    mirrored = np.frombuffer(data, "<u4").byteswap().tobytes().translate(_REVERSED_BITS)
    inverse = zlib.crc32(mirrored) ^ 0xFFFFFFFF
    return int.from_bytes(inverse.to_bytes(4, "little").translate(_REVERSED_BITS), "big")


class WireFormat:
    """One message type: a numpy record in the C struct's shape, and its bytes on the wire."""

    def __init__(self, fields: list[tuple[Any, ...]]) -> None:
        self._type = np.dtype([*fields, ("reserve", "<u4", 4), ("crc", "<u4")], align=True)
        offsets: Any = self._type.fields
        self._motors: int = offsets["motors"][1]
        ones, fields_only = np.frombuffer(b"\xff" * self._type.itemsize, self._type), self.new()
        _copy_fields(ones[0], fields_only)
        self._not_padding = np.frombuffer(fields_only.tobytes(), np.uint8)

    def new(self) -> Record:
        """A record of zeros."""
        return np.zeros((), self._type)

    def encode(self, record: Record) -> bytes:
        """With its CRC."""
        struct, at = record.tobytes()[:-4], self._motors
        checksum = crc(struct).to_bytes(4, "little")
        parts = (
            _CDR_LITTLE_ENDIAN,
            struct[: at - 2],
            struct[at : at + 2],
            struct[at + 4 :],
            checksum,
        )
        return b"".join(parts)

    def decode(self, data: bytes) -> Record | None:
        """None unless encoding, length and CRC are right."""
        if data[:2] != _CDR_LITTLE_ENDIAN[:2] or len(data) != self._type.itemsize:
            return None
        at = self._motors + 2
        joined = b"".join([data[4:at], b"\0\0", data[at : at + 2], b"\0\0", data[at + 2 :]])
        struct = np.frombuffer(joined, np.uint8) & self._not_padding  # senders may leave it dirty
        if crc(struct[:-4].tobytes()) != int.from_bytes(data[-4:], "little"):
            return None
        return struct.view(self._type).reshape(())


def _copy_fields(source: Any, target: Any) -> None:
    for name in source.dtype.names:
        if source[name].dtype.names:
            _copy_fields(source[name], target[name])
        else:
            target[name] = source[name]


def _floats(*names: str) -> list[tuple[Any, ...]]:
    return [(name, "<f4") for name in names]


_MOTOR_COMMAND = [("mode", "u1"), *_floats("q", "dq", "tau", "kp", "kd"), ("reserve", "<u4")]
_MOTOR_STATE = [
    ("mode", "u1"),
    *_floats("q", "dq", "ddq", "tau_est"),
    ("temperature", "<i2", 2),  # casing, winding
    ("vol", "<f4"),
    ("sensor", "<u4", 2),
    ("motorstate", "<u4"),
    ("reserve", "<u4", 4),
]
_IMU = [
    ("quaternion", "<f4", 4),  # w, x, y, z
    *((name, "<f4", 3) for name in ("gyroscope", "accelerometer", "rpy")),
    ("temperature", "<i2"),
]
_MODES = [("mode_pr", "u1"), ("mode_machine", "u1")]  # mode_pr 0 means pitch and roll joints

LOW_COMMAND = WireFormat([*_MODES, ("motors", _MOTOR_COMMAND, _SLOTS)])
LOW_STATE = WireFormat(
    [
        ("version", "<u4", 2),
        *_MODES,
        ("tick", "<u4"),
        ("imu", _IMU),
        ("motors", _MOTOR_STATE, _SLOTS),
        ("wireless_remote", "u1", 40),
    ]
)


class CommandEncoder:
    """Echoes the robot's `mode_machine`, and leaves the motors that it lacks disabled."""

    def __init__(self, mode_machine: int, locked_joints: tuple[str, ...] = ()) -> None:
        self._record = LOW_COMMAND.new()
        self._record["mode_machine"] = mode_machine
        self._motors = self._record["motors"]
        self._motors["mode"][:MOTORS] = [name not in locked_joints for name in g1.BODY_JOINTS]
        self._columns = [self._motors[name][:MOTORS] for name in ("q", "kp", "kd", "tau")]

    def encode(self, command: MotorCommand, arm_weight: float = 0.0) -> bytes:
        """A LowCmd. The weight counts only on rt/arm_sdk."""
        position, stiffness, damping, torque = self._columns
        position[:], stiffness[:] = command.target_rad[:MOTORS], command.kp_nm_rad[:MOTORS]
        damping[:], torque[:] = command.kd_nm_s_rad[:MOTORS], command.feedforward_nm[:MOTORS]
        self._motors["q"][WEIGHT_SLOT] = arm_weight
        return LOW_COMMAND.encode(self._record)
