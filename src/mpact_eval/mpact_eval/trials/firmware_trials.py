"""Trials against what Unitree documents of its firmware: states, buttons, services and hands.

They run in one process, on simulated time.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import MotionError
from mpact_eval.trials.bench_site import BenchSite
from mpact_eval.trials.outcomes import holds_on, stands
from mpact_safety.findings import from_readings

_ELBOW = g1.JOINTS.index("right_elbow_joint")


@dataclass(frozen=True)
class FirmwareTrial:
    """`act` gets a robot that has not been armed. `parameters` are the bridge's."""

    name: str
    act: Callable[[BenchSite], None]
    control: g1.Control = "arms"
    parameters: dict[str, Any] = field(default_factory=dict)

    @property
    def title(self) -> str:
        """The mode and the trial's name."""
        return f"{self.control}/firmware/{self.name}"

    def run(self, tracker: Path) -> None:
        """Raises Mishandled unless the stack behaves."""
        self.act(BenchSite(self.control, tracker, **self.parameters))


def _expect_nothing_written(site: BenchSite, seconds: float) -> None:
    site.pause(seconds)
    heard = site.truth("commands_accepted") + site.truth("commands_rejected")
    site.expect(lambda: heard == 0 and not site.truth("powered_hands"), "that nothing is written")


def _refuses_to_arm(line: str, advice: str, site: BenchSite) -> None:
    site.send("gantry lower")
    site.send(line)
    site.link.factory.forget_robot()  # as if mpact had started only now
    site.pause(1.5)
    site.send("press F1+UP")
    _expect_nothing_written(site, 1.5)
    site.expect(lambda: site.truth("arm_service_on"), "Unitree's arm service left alone")
    site.expect(lambda: advice in site.status.prompt, f"the advice '{advice}'")


def _arms_on_the_owners_word(site: BenchSite) -> None:
    site.send("fault old_firmware")
    site.link.factory.forget_robot()
    site.arm()
    site.expect(lambda: site.truth("arm_weight") == 1, "the arms taken")


def _stands_up_by_the_manual(site: BenchSite) -> None:
    site.send("gantry hang")
    for buttons in ("L2+B", "L2+UP"):
        site.press(buttons)
    site.send("gantry lower")
    site.pause(1.5)
    site.press("R1+Y")
    site.arm()
    site.expect_standing()
    site.expect(lambda: site.truth("commands_rejected") == 0, "no command before it is welcome")


def _lets_go_in_running_mode(site: BenchSite) -> None:
    site.arm()
    site.send("press R2+A")
    site.expect(lambda: "factory_changed" in site.status.faults, "the fault factory_changed", 0.3)
    site.expect(lambda: site.status.mode == "idle", "the arms let go", 2.2)
    site.press("R1+Y")
    site.expect(lambda: site.truth("arm_weight") == 0, "that the arms are not taken again")


def _falls_on_the_damping_chord(site: BenchSite) -> None:
    site.arm()
    site.send("press L2+B")
    site.expect(lambda: site.supervisor.weight == 0, "the arms let go without a fade", 0.3)
    site.expect(lambda: site.truth("fell"), "a fall, which nothing can prevent", 3)


def _gives_up_on_a_stuck_arm_service(site: BenchSite) -> None:
    site.send("fault stuck_factory")
    site.pause(1.5)
    site.press("F1+UP")
    site.expect(lambda: site.status.faults == ["release_failed"], "the fault release_failed", 11)
    _expect_nothing_written(site, 0.1)


def _keeps_off_a_restarted_robot(cut_s: float, site: BenchSite) -> None:
    site.arm()
    site.send("fault cut_link")
    site.pause(cut_s)
    site.send("reset")
    _expect_nothing_written(site, 3.0)
    site.expect(lambda: "robot_restarted" in site.status.faults, "the fault robot_restarted")
    site.press("F1+LEFT")
    site.arm()


def _survives_a_hand(injection: str, words: str, site: BenchSite) -> None:
    site.arm()
    site.send(f"fault {injection}")
    if injection == "finger_nan":
        site.pause(0.04)
        site.send("fault silent_hand")
    site.expect(lambda: site.status.faults, "a fault", 0.3)
    stands(site)
    site.expect(lambda: site.status.faults == ["hand_fault"], "the fault hand_fault, and no other")
    found = from_readings(site.status.readings)["hand_fault"]
    site.expect(lambda: words in found.measurement, f"'{words}' named")
    if injection == "finger_hot":
        site.expect(lambda: site.truth("powered_hands") == ["left"], "a limp right hand")


def _arm_and_raise_a_forearm(site: BenchSite) -> None:
    site.arm()
    for bend_rad in np.linspace(0, 1, 40):
        offset_rad = np.where(np.arange(len(g1.JOINTS)) == _ELBOW, -bend_rad, 0)
        site.tamper = lambda c, by=offset_rad: replace(c, target_rad=c.target_rad + by)  # type: ignore[misc]
        site.pause(g1.TICK_S)


def _holds_a_raised_arm_without_ros(site: BenchSite) -> None:
    _arm_and_raise_a_forearm(site)
    site.supervisor.report("ros_lost")
    holds_on(site)
    site.press("F1+DOWN")
    site.expect_let_go()


def _holds_a_raised_arm_over_a_cut(cut_s: float, site: BenchSite) -> None:
    _arm_and_raise_a_forearm(site)
    site.send("fault cut_link")
    site.pause(cut_s)
    site.send("repair")
    site.pause(3.0)
    holds_on(site)
    site.press("F1+DOWN")
    site.expect_let_go()


def _leaves_a_dropped_arm_alone(site: BenchSite) -> None:
    """Firmware might time our commands out; the old target must not then snatch the arm up."""
    _arm_and_raise_a_forearm(site)
    site.send("fault cut_link")
    site.robot.arm_weight = 0.0
    site.pause(4.0)
    site.send("repair")
    is_taken = site.passes(lambda: site.truth("arm_weight") > 0, 1.0)
    site.expect(lambda: not is_taken and site.status.mode == "idle", "arms that are left alone")


def _drive(site: BenchSite, velocity: list[float], seconds: float) -> Floats:
    """Stream a velocity as `cmd_vel` would, and return how far the robot truly went."""
    start_m = site.truth("pelvis_m")
    for _ in range(round(seconds / 0.1)):
        with suppress(MotionError):  # the supervisor has taken over
            site.arbiter.teleoperate("cmd_vel", np.array(velocity))
        site.pause(0.1)
    return np.asarray(np.subtract(site.truth("pelvis_m"), start_m))


def _stops_walking(cause: Callable[[BenchSite], object] | None, site: BenchSite) -> None:
    """Without a cause, the velocities cease. With one, they go on."""
    site.arm()
    forward_m = _drive(site, [0.4, 0, 0], 2.5)[0]
    site.expect(lambda: 0.6 < forward_m < 1.1, f"a walk of about 0.9 m, not {forward_m:.2f}")
    if cause:
        cause(site)
        _drive(site, [0.4, 0, 0], 2.0)
    else:
        site.pause(2.0)
    crept_m = np.linalg.norm(_drive(site, [0.4 if cause else 0, 0, 0], 1.0))
    site.expect(lambda: crept_m < 0.03 and not site.truth("fell"), "a robot that stands still")


def _never_walks_in_a_locked_stand(site: BenchSite) -> None:
    site.send("gantry lower")
    site.press("L2+UP")
    site.pause(1.0)
    site.press("F1+UP")
    site.expect(lambda: site.status.mode == "tracking", "tracking", 3)
    _drive(site, [0.4, 0, 0], 0.5)
    site.expect(lambda: not site.robot.firmware.velocity.any(), "no request to walk")


def firmware_trials() -> Iterator[FirmwareTrial]:
    """All of them."""
    for name, line, advice in (
        ("running", "press R2+A", "R1+X"),
        ("damping", "press L2+B", "L2+Up"),
        ("an_unknown_state", "fault old_firmware", "assume_standing"),
    ):
        yield FirmwareTrial(f"no_arming_in_{name}", partial(_refuses_to_arm, line, advice))
    yield FirmwareTrial(
        "assume_standing", _arms_on_the_owners_word, "arms", {"assume_standing": True}
    )
    yield FirmwareTrial("standing_up", _stands_up_by_the_manual)
    yield FirmwareTrial("running_while_armed", _lets_go_in_running_mode)
    yield FirmwareTrial("damping_chord", _falls_on_the_damping_chord)
    yield FirmwareTrial("stuck_arm_service", _gives_up_on_a_stuck_arm_service)
    yield FirmwareTrial("ros_lost_with_a_raised_arm", _holds_a_raised_arm_without_ros)
    for name, cut_s in (("short", 1.0), ("long", 5.0)):
        hold = partial(_holds_a_raised_arm_over_a_cut, cut_s)
        yield FirmwareTrial(f"{name}_cut_with_a_raised_arm", hold)
    yield FirmwareTrial("cut_that_drops_the_arms", _leaves_a_dropped_arm_alone)
    yield FirmwareTrial("walk_in_a_locked_stand", _never_walks_in_a_locked_stand)
    causes: dict[str, Callable[[BenchSite], object] | None] = {
        "silence": None,
        "stop_key": lambda site: site.send("press F2"),
        "cut_link": lambda site: site.send("fault cut_link"),
        "lost_tracker": lambda site: setattr(site, "tamper", lambda _: None),
    }
    for name, cause in causes.items():
        yield FirmwareTrial(f"walk_ends_on_{name}", partial(_stops_walking, cause))
    with_hands = {"hands": "dex3"}
    for control in g1.CONTROLS:
        restart = partial(_keeps_off_a_restarted_robot, 30.0 if control == "arms" else 3.5)
        yield FirmwareTrial("restart_behind_a_cut_link", restart, control, with_hands)
        for injection, words in (
            ("finger_nan", "right_hand_thumb_1_joint position nan"),
            ("silent_hand", "right hand's silence"),
            ("finger_hot", "90 C, limit 80"),
            ("finger_error", "error code 1"),
        ):
            act = partial(_survives_a_hand, injection, words)
            yield FirmwareTrial(injection, act, control, with_hands)
