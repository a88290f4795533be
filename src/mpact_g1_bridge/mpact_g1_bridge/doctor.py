"""Checks before a run. Nothing here writes to a topic that moves the robot."""

import logging
import os
import resource
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.errors import MpactError, SetupError
from mpact_core.kinematics import Kinematics
from mpact_core.processes import claim_real_time
from mpact_core.rotations import matrix_from_quat
from mpact_core.state import MotorCommand, RobotState, SensorReading
from mpact_g1_bridge import dds
from mpact_g1_bridge.dds_port import DdsPort
from mpact_g1_bridge.driver import ANSWER_BUDGET_S, DRIVER_PRIORITY
from mpact_g1_bridge.link import RobotLink
from mpact_g1_bridge.low_state import require_variant
from mpact_g1_bridge.settings import G1Settings
from mpact_policy.controller import Controller
from mpact_policy.model import TrackerModel
from mpact_safety.arms import why_arms_are_not_lent
from mpact_safety.faults import FAULTS
from mpact_safety.findings import from_readings
from mpact_safety.guards import STATE_TIMEOUT_S
from mpact_safety.health import Health, fsm_name
from mpact_safety.loop import ControlLoop
from mpact_safety.remote import STOP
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
    "hand_fault": "let it cool and check its cable, or set hands to none",
    **dict.fromkeys(("hot", "heating", "overheated"), "let the robot cool"),
}


class Advice(MpactError):
    """What a check raises if the robot can be run all the same."""


def run_check(check: Callable[[], str]) -> dict[str, str]:
    """A check returns what it found, or raises an MpactError that gives the remedy."""
    try:
        result, detail = "ok", check()
    except MpactError as error:
        result, detail = "warning" if isinstance(error, Advice) else "failed", str(error)
    return {"check": check.__name__, "result": result, "detail": detail}


class _ReadOnlyRobot:
    """The control loop's plant in a dry run. It sends nothing, and times each tick."""

    def __init__(self, link: RobotLink) -> None:
        self.costs_s: list[float] = []
        self.healths: list[Health] = []
        self._link, self._due_s = link, time.monotonic()

    def sense(self) -> tuple[SensorReading, Health]:
        reading, health = self._link.read(time.time_ns())
        self.healths.append(health)
        return reading, health

    def apply(self, _: MotorCommand) -> None:
        self.costs_s.append(time.monotonic() - self._due_s)
        self._due_s = time.monotonic() + g1.TICK_S
        time.sleep(g1.TICK_S)


class Doctor:
    """Each check is a method. `key_wait_s` is how long the owner has to press the stop key."""

    def __init__(self, settings: G1Settings, key_wait_s: float) -> None:
        self._settings, self._key_wait_s = settings, key_wait_s
        self.state: RobotState | None = None  # once the dry run has been made

    def examine(self) -> Iterator[dict[str, str]]:
        """The checks of the robot need an interface, and the checks before them."""
        has_robot = bool(self._settings.interface)
        for check in (self.models, self.sdk, self.network) if has_robot else (self.models,):
            yield (outcome := run_check(check))
            if outcome["result"] != "ok":
                return
        if has_robot:
            yield from map(run_check, (self.variant, self.hands, self.dry_run, self.imus))
            yield from map(run_check, (self.controller, self.rival_writers, self.health))
            yield run_check(self.stop_key)
        yield run_check(self.scheduling)

    def models(self) -> str:
        """The tracker loads."""
        self._model = TrackerModel(Path(self._settings.tracker))
        return f"tracker {self._model.bundle.id} gives its reference outputs"

    def sdk(self) -> str:
        """Unitree's SDK is installed."""
        dds.require_sdk()
        return f"unitree_sdk2py with cyclonedds {dds.CYCLONE_VERSION}"

    def network(self) -> str:
        """The robot's state arrives, and its services answer."""
        port = DdsPort(self._settings)
        self._torso_imu = port.bus.reader(dds.TORSO_IMU, port.bus.hg.IMUState_)
        self._link = RobotLink(port, self._settings)
        self._link.connect()
        library = dds.loaded_cyclone_libraries()[0]
        return f"the robot answers on {self._settings.interface}, through {library}"

    def variant(self) -> str:
        """The body is the one that the settings name."""
        require_variant(self._link.mode_machine, self._settings, self._model)
        return f"mode_machine {self._link.mode_machine}, a {self._settings.body} body"

    def hands(self) -> str:
        """The hands are those that the settings name."""
        self._link.require_hands()
        return self._settings.hands

    def dry_run(self) -> str:
        """Two seconds of the supervisor and the tracker on the live state keep their time."""
        settings = self._settings
        self._supervisor = Supervisor(self._model, settings, settings.control)
        controller = Controller(self._model, settings.control)
        claim_real_time(DRIVER_PRIORITY)
        robot = _ReadOnlyRobot(self._link)
        loop = ControlLoop(
            robot, self._supervisor, lambda state: [controller.step(state, in_control=False)]
        )
        for _ in range(_DRY_RUN_TICKS):
            loop.tick()
        self.state, self._health = loop.state, robot.healths[-1]
        is_late = max(health.frozen_s for health in robot.healths) > STATE_TIMEOUT_S / 2
        if is_late or self._link.decoder.rejected:
            raise SetupError(
                "states were late or damaged; use a cable, and keep other traffic off it"
            )
        cost_ms, budget_ms = 1000 * np.quantile(robot.costs_s, 0.95), 1000 * ANSWER_BUDGET_S
        if cost_ms > budget_ms:
            raise SetupError(
                f"a tick takes {cost_ms:.1f} ms of {budget_ms:g}; close other programs"
            )
        return f"95% of ticks take under {cost_ms:.1f} ms of {budget_ms:g}"

    def imus(self) -> str:
        """Both see gravity the same way, once the waist is allowed for."""
        assert self.state
        if not (torso_imu := self._torso_imu.take()):
            raise SetupError(f"nothing came on {dds.TORSO_IMU}; update the robot's firmware")
        kinematics = Kinematics("none")
        kinematics.update(self.state.joint_rad)
        torso = (
            matrix_from_quat(self.state.pelvis_quat_wxyz)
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

    def controller(self) -> str:
        """In arms mode, Unitree's controller is in a state that lends the arms."""
        factory = self._link.factory
        if self._settings.control != "arms":
            return f"Unitree's controller is {'active' if factory.is_active else 'released'}"
        if reason := why_arms_are_not_lent(self._health):
            raise SetupError(reason)
        if factory.reported_fsm_id is None:
            raise Advice("its state is not reported, so mpact cannot let go when it changes")
        if factory.arm_service_on is None:
            raise Advice("its services are not listed; switch g1_arm_example off in Unitree's app")
        service = "will be switched off while mpact runs" if factory.arm_service_on else "is off"
        return f"in {fsm_name(factory.reported_fsm_id)}; its arm service {service}"

    def rival_writers(self) -> str:
        """No other program commands the motors."""
        self._require_clear(lambda name: name == "rival_writer")
        return f"none on {dds.COMMAND[self._settings.control]}"

    def health(self) -> str:
        """No other fault would bar arming."""
        self._require_clear(lambda name: name not in ("rival_writer", "stop"))
        readings = self._supervisor.status().readings
        return "remote on, battery {battery_share:.0%}, windings to {winding_c:.0f} C".format(
            **readings
        )

    def stop_key(self) -> str:
        """The owner knows which key stops the robot, and it works."""
        if not self._key_wait_s:
            raise Advice("not tried; run the doctor at a terminal, or with --key-wait SECONDS")
        logging.getLogger("mpact").info(
            "Press the stop key on the remote, alone: F2, which some remotes print as F3."
        )
        deadline, others = time.monotonic() + self._key_wait_s, set()
        while time.monotonic() < deadline:
            time.sleep(g1.TICK_S)
            buttons = self._link.read(time.time_ns())[1].buttons
            if buttons == STOP:
                return "it works; remember it"
            others |= {button.name for button in buttons or ()}
        seen = f", only {', '.join(sorted(map(str, others)))}" if others else ""
        raise SetupError(f"it was not pressed{seen}; do not arm the robot until you have found it")

    def scheduling(self) -> str:
        """The control loop may go ahead of other programs."""
        most_priority = resource.getrlimit(resource.RLIMIT_RTPRIO)[0]
        if os.geteuid() and 0 <= most_priority < _REAL_TIME_PRIORITY:
            raise Advice(
                f"no real-time priority; grant rtprio {_REAL_TIME_PRIORITY} in "
                "/etc/security/limits.conf"
            )
        return "this user may ask for real-time priority"

    def _require_clear(self, concerns: Callable[[str], bool]) -> None:
        status = self._supervisor.status()
        findings, complaints = from_readings(status.readings), []
        for name in status.conditions:
            if name in FAULTS and concerns(name):
                measured = f" ({findings[name].measurement})" if name in findings else ""
                remedy = _REMEDIES.get(name, "see docs/safety.md")
                complaints.append(f"{FAULTS[name].meaning}{measured}: {remedy}")
        if complaints:
            raise SetupError("; ".join(complaints))
