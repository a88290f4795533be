"""From the robot's LowState messages to a sensor reading and its health."""

from dataclasses import replace

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bodies import BODIES, FULL_BODIES
from mpact_core.errors import InputError
from mpact_core.state import SensorReading
from mpact_g1_bridge.settings import G1Settings
from mpact_g1_bridge.wire import LOW_STATE, MOTORS, Record
from mpact_policy.model import TrackerModel
from mpact_safety.guards import STATE_TIMEOUT_S
from mpact_safety.health import Health
from mpact_safety.remote import Button

_REMOTE_TIMEOUT_NS = 3_000_000_000  # of all zeros, as in Unitree's SDK


class LowStateDecoder:
    """Feed it the newest message, or None, once a tick. `record` is the last good one."""

    def __init__(self, body: str) -> None:
        self.record: Record | None = None
        self.rejected = 0
        self.has_restarted = False  # true for the one tick on which that is found out
        self._present = np.array(
            [name not in BODIES[body].locked_joints for name in g1.BODY_JOINTS]
        )
        self._heard_ns = self._advanced_ns = self._now_ns = 0
        self._remote_heard_ns: int | None = None
        self._unturn: Floats | None = None

    @property
    def silent_s(self) -> float:
        """Since the last good message."""
        return (self._now_ns - self._heard_ns) / 1e9

    def feed(self, data: bytes | None, stamp_ns: int) -> None:
        """Take in a message. One that is damaged counts as none."""
        self._now_ns, self.has_restarted = stamp_ns, False
        record = LOW_STATE.decode(data) if data else None
        if record is None:
            self.rejected += data is not None
            return
        if self.record is not None and self.silent_s > STATE_TIMEOUT_S:
            # `tick` counts the milliseconds since the robot started.
            least_ms = max(int(self.record["tick"]), round(1000 * self.silent_s))
            self.has_restarted = int(record["tick"]) < least_ms
        if self.record is None or record["tick"] != self.record["tick"]:
            self._advanced_ns = stamp_ns
        if record["wireless_remote"].any():
            self._remote_heard_ns = stamp_ns
        self.record, self._heard_ns = record, stamp_ns

    def reading(self, finger_rad: Floats) -> SensorReading:
        """The IMU's own heading is arbitrary, so odom faces the way the robot did at first."""
        assert self.record is not None
        imu, motors = self.record["imu"], self.record["motors"][:MOTORS]
        quat_wxyz = imu["quaternion"].astype(np.float64)
        if self._unturn is None and np.hypot(quat_wxyz[0], quat_wxyz[3]) > 0.1:
            c, s = quat_wxyz[[0, 3]] / np.hypot(quat_wxyz[0], quat_wxyz[3])
            self._unturn = np.array([[c, 0, 0, s], [0, c, s, 0], [0, -s, c, 0], [-s, 0, 0, c]])
        joints = np.zeros((3, len(g1.JOINTS)))
        joints[:, g1.BODY] = np.where(
            self._present, [motors["q"], motors["dq"], motors["tau_est"]], 0
        )
        joints[0, g1.FINGERS] = finger_rad
        return SensorReading(
            self._now_ns,
            quat_wxyz if self._unturn is None else self._unturn @ quat_wxyz,
            imu["gyroscope"].astype(np.float64),
            imu["accelerometer"].astype(np.float64),
            *joints,
        )

    def health(self) -> Health:
        """As much of it as a LowState tells."""
        assert self.record is not None
        motors, heard_ns = self.record["motors"][:MOTORS], self._remote_heard_ns
        has_remote = heard_ns is not None and self._now_ns - heard_ns < _REMOTE_TIMEOUT_NS
        buttons = int.from_bytes(self.record["wireless_remote"][2:4].tobytes(), "little")
        left_x, right_x, _, _, left_y = self.record["wireless_remote"][4:24].view("<f4")
        casing_c, winding_c = motors["temperature"].T * self._present
        return Health(
            silent_s=self.silent_s,
            has_restarted=self.has_restarted,
            frozen_s=(self._now_ns - self._advanced_ns) / 1e9,
            casing_c=casing_c,
            winding_c=winding_c,
            motor_errors=motors["motorstate"] * self._present,
            buttons=Button(buttons) if has_remote else None,
            sticks=np.array([left_y, -left_x, -right_x], float),
        )


def require_variant(mode_machine: int, settings: G1Settings, model: TrackerModel) -> None:
    """The robot must be the body that the settings name, and in whole-body mode the bundle's."""
    body = next((name for name, body in BODIES.items() if mode_machine in body.mode_machines), None)
    if body is None:
        raise InputError(
            f"the robot reports mode_machine {mode_machine}, a body that mpact has no model of"
        )
    if settings.control == "whole-body":
        model.require_mode_machine(mode_machine)
    if mode_machine not in BODIES[settings.body].mode_machines:
        raise InputError(
            f"the robot reports mode_machine {mode_machine}; set body to {body}, not "
            f"{settings.body}"
        )


def as_reported(settings: G1Settings, mode_machine: int) -> G1Settings:
    """The settings with the very body that the robot reports, since one name covers two hips."""
    return replace(settings, body=FULL_BODIES.get(mode_machine, settings.body))
