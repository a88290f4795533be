"""Read-only checks before a run. Nothing here writes to a topic that moves the robot."""

import os
import resource
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mpact_core import g1
from mpact_core.errors import MpactError, SetupError
from mpact_core.kinematics import Kinematics
from mpact_core.rotations import matrix_from_quat
from mpact_core.state import RobotState
from mpact_g1_bridge import dds
from mpact_g1_bridge.driver import ANSWER_BUDGET_S
from mpact_g1_bridge.link import RobotLink
from mpact_g1_bridge.low_state import require_variant
from mpact_g1_bridge.settings import G1Settings
from mpact_policy.controller import make_controller
from mpact_policy.model import TrackerModel
from mpact_safety.faults import FAULTS
from mpact_safety.guards import STATE_TIMEOUT_S
from mpact_safety.supervisor import Supervisor

_DRY_RUN_TICKS = 100
_IMU_AGREEMENT_RAD = 0.1
_REAL_TIME_PRIORITY = 30
_REMEDIES = {
    "remote_lost": "switch the remote on",
    "rival_writer": "end that program",
    "battery_low": "charge or swap it",
    "fall": "stand or hang the robot upright",
    "motor_error": "look the error up in Unitree's app",
    **dict.fromkeys(("hot", "heating", "overheated"), "let the robot cool"),
}


class Doctor:
    """A check returns what it found, or raises an MpactError that gives the remedy."""

    def __init__(self, settings: G1Settings) -> None:
        self._settings = settings

    def examine(self) -> Iterator[dict[str, str]]:
        """The checks of the robot need the ones before them, and an interface."""
        basics = [self.models, *([self.sdk, self.network] if self._settings.interface else [])]
        for check in basics:
            yield (outcome := run_check(check))
            if outcome["result"] != "ok":
                return
        if self._settings.interface:
            checks = (
                self.variant,
                self.hands,
                self.dry_run,
                self.imus,
                self.rival_writers,
                self.health,
            )
            yield from map(run_check, checks)
        yield run_check(self.scheduling, on_error="warning")

    def models(self) -> str:
        self._model = TrackerModel(Path(self._settings.tracker))
        return f"tracker {self._model.bundle.id} gives its reference outputs"

    def sdk(self) -> str:
        dds.require_sdk()
        return f"unitree_sdk2py with cyclonedds {dds.CYCLONE_VERSION}"

    def network(self) -> str:
        self._link = RobotLink(self._settings, read_only=True)
        self._torso_imu = self._link.bus.reader(dds.TORSO_IMU, self._link.bus.hg.IMUState_)
        return (
            f"the robot answers on {self._settings.interface}, through "
            f"{dds.loaded_cyclone_libraries()[0]}"
        )

    def variant(self) -> str:
        require_variant(self._link.mode_machine, self._settings, self._model)
        return f"mode_machine {self._link.mode_machine}, a {self._settings.body} body"

    def hands(self) -> str:
        self._link.require_hands()
        return self._settings.hands

    def dry_run(self) -> str:
        """Two seconds of the supervisor and the tracker on the live state, sending nothing."""
        settings = self._settings
        self._supervisor = supervisor = Supervisor(self._model, settings, settings.control)
        controller, costs_s, ages_s = make_controller(settings.control, self._model), [], []
        for _ in range(_DRY_RUN_TICKS):
            due_s = time.monotonic() + g1.TICK_S
            time.sleep(g1.TICK_S)
            reading, health = self._link.read(time.time_ns())
            self._state: RobotState = supervisor.observe(reading, health)
            supervisor.submit(controller.step(self._state, in_control=False))
            supervisor.decide()
            costs_s.append(time.monotonic() - due_s)
            ages_s.append(health.frozen_s)
        cost_ms = 1000 * float(np.quantile(costs_s, 0.95))
        if max(ages_s) > STATE_TIMEOUT_S / 2 or self._link.decoder.rejected:
            raise SetupError(
                "states were late or damaged; use a cable, and keep other traffic off it"
            )
        if cost_ms > 1000 * ANSWER_BUDGET_S:
            raise SetupError(
                f"a tick takes {cost_ms:.1f} ms of {1000 * ANSWER_BUDGET_S:g}; close other programs"
            )
        return f"95% of ticks take under {cost_ms:.1f} ms of {1000 * ANSWER_BUDGET_S:g}"

    def imus(self) -> str:
        """Both must see gravity the same way, once the waist is allowed for."""
        if not (torso_imu := self._torso_imu.take()):
            raise SetupError(f"nothing came on {dds.TORSO_IMU}; update the robot's firmware")
        kinematics = Kinematics("none")
        kinematics.update(self._state.joint_rad)
        torso = (
            matrix_from_quat(self._state.pelvis_quat_wxyz)
            @ kinematics.pelvis_from(g1.TORSO_FRAME).rotation
        )
        agreement = torso[2] @ matrix_from_quat(np.array(torso_imu.quaternion))[2]
        angle_rad = float(np.arccos(np.clip(agreement, -1, 1)))
        if not angle_rad < _IMU_AGREEMENT_RAD:
            raise SetupError(
                f"pelvis and torso differ by {np.degrees(angle_rad):.0f} degrees; calibrate the "
                "IMUs and the waist"
            )
        return f"pelvis and torso agree to {np.degrees(angle_rad):.1f} degrees"

    def rival_writers(self) -> str:
        self._require_clear(lambda name: name == "rival_writer")
        factory = "the factory controller is " + (
            "active" if self._link.factory.is_active else "released"
        )
        return f"none on {dds.COMMAND[self._settings.control]}; {factory}"

    def health(self) -> str:
        self._require_clear(lambda name: name != "rival_writer")
        readings = self._supervisor.status().readings
        return "remote on, battery {battery_share:.0%}, windings to {winding_c:.0f} C".format(
            **readings
        )

    def scheduling(self) -> str:
        if (
            os.geteuid()
            and 0 <= resource.getrlimit(resource.RLIMIT_RTPRIO)[0] < _REAL_TIME_PRIORITY
        ):
            raise SetupError(
                f"no real-time priority; grant rtprio {_REAL_TIME_PRIORITY} in "
                "/etc/security/limits.conf"
            )
        return "this user may ask for real-time priority"

    def _require_clear(self, concerns: Callable[[str], bool]) -> None:
        names = [
            name
            for name in self._supervisor.status().conditions
            if name in FAULTS and concerns(name)
        ]
        if names:
            raise SetupError(
                "; ".join(
                    f"{FAULTS[n].meaning}: {_REMEDIES.get(n, 'see docs/safety.md')}" for n in names
                )
            )


def run_check(check: Callable[[], Any], on_error: str = "failed") -> dict[str, str]:
    try:
        return {"check": check.__name__, "result": "ok", "detail": check()}
    except MpactError as error:
        return {"check": check.__name__, "result": on_error, "detail": str(error)}
