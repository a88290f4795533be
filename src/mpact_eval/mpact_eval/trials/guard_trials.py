"""One trial for each guard, in each mode: cause the fault on the bench, and watch the robot."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.paths import ArmPath, minimum_jerk
from mpact_eval.trials.bench_site import BenchSite, Tampering
from mpact_safety.faults import FAULTS, Response

_ELBOW = g1.JOINTS.index("right_elbow_joint")
_RAISE_RAD = -0.7
_WALKED = ("tracker_silent", "command_nan", "stop_button", "low_battery")


@dataclass(frozen=True)
class GuardTrial:
    name: str
    fault: str
    cause: Callable[[BenchSite], object]
    within_s: float = 0.2
    control: g1.Control = "whole-body"
    walking: bool = False

    @property
    def title(self) -> str:
        return f"{self.control}/{'walking' if self.walking else 'standing'}/{self.name}"

    def run(self, tracker: Path) -> None:
        site = BenchSite(self.control, tracker)
        site.arm()
        lowers_arms = FAULTS[self.fault].response is Response.REST and not self.walking
        if self.walking:
            site.start_walking()
        elif lowers_arms:
            _bend_elbow(site)
        self.cause(site)
        if self.name == "cut_link":  # the robot hears the response only once the link is back
            site.pause(0.2 if self.control == "whole-body" else 3.0)
            site.send("repair")
        if self.name == "shove" and self.control == "arms":  # it falls whatever the arms do
            site.expect(lambda: self.fault in site.status.faults, "a fall", self.within_s)
            site.expect(
                lambda: site.truth("arm_weight") == 0 and not site.truth("damping"), "a fade", 3
            )
            return
        site.expect_response(self.fault, self.within_s)
        if lowers_arms and self.control == "whole-body":
            hanging_rad = g1.HANGING_ARM_RAD["right"][3]
            site.expect(
                lambda: abs(site.state.joint_rad[_ELBOW] - hanging_rad) < 0.15, "lowered arms", 2
            )


def _bend_elbow(site: BenchSite) -> None:
    reference, stamp_ns = site.controller.reference, site.state.stamp_ns
    start_rad = reference.joint_rad(stamp_ns)[g1.limb_indices("right")]
    reference.follow(
        ArmPath("right", start_rad + np.outer(minimum_jerk(30), _RAISE_RAD * np.eye(14)[3])),
        stamp_ns,
    )
    site.pause(0.8)


def _line(line: str) -> Callable[[BenchSite], object]:
    return lambda site: site.send(line)


def _tampered(tamper: Tampering) -> Callable[[BenchSite], object]:
    return lambda site: setattr(site, "tamper", tamper)


def _elbow_plus(offset_rad: float) -> Callable[[BenchSite], object]:
    is_elbow = np.arange(len(g1.JOINTS)) == _ELBOW
    return _tampered(
        lambda c: replace(c, target_rad=c.target_rad + np.where(is_elbow, offset_rad, 0))
    )


def _injected(name: str, fault: str, within_s: float = 0.2) -> GuardTrial:
    return GuardTrial(name, fault, _line(f"fault {name}"), within_s)


_TRIALS = (
    GuardTrial("tracker_silent", "command_expired", _tampered(lambda _: None), within_s=0.04),
    GuardTrial(
        "tracker_late",
        "command_expired",
        _tampered(lambda c: replace(c, stamp_ns=c.stamp_ns - 3 * g1.TICK_NS)),
        within_s=0.04,
    ),
    GuardTrial("command_nan", "command_invalid", _elbow_plus(np.nan), within_s=0.02),
    GuardTrial(
        "command_short",
        "command_invalid",
        _tampered(lambda c: replace(c, target_rad=c.target_rad[1:])),
    ),
    GuardTrial("target_jump", "target_jump", _elbow_plus(-1.8), within_s=0.02),
    GuardTrial("target_range", "target_range", _elbow_plus(5.0), within_s=0.02),
    GuardTrial("stop_button", "stop", _line("press F2"), within_s=0.02),
    GuardTrial("emergency_button", "emergency", _line("press L2+B"), within_s=0.02),
    _injected("cut_link", "state_lost"),
    _injected("bad_crc", "state_lost"),
    _injected("frozen_state", "state_frozen"),
    _injected("nan_state", "state_invalid"),
    _injected("overspeed", "joint_speed"),
    _injected("out_of_range", "joint_range"),
    _injected("overload", "overload", 2),
    _injected("hot", "hot"),
    _injected("heating", "heating", 10),
    _injected("overheated", "overheated"),
    _injected("motor_error", "motor_error"),
    _injected("low_battery", "battery_low"),
    _injected("remote_off", "remote_lost", 3.1),
    _injected("rival_writer", "rival_writer"),
    _injected("shove", "fall", 2),
    _injected("arm_push", "arm_contact", 1),
    _injected("shake", "oscillation", 1.5),
)


def guard_trials() -> Iterator[GuardTrial]:
    for trial in _TRIALS:
        yield trial
        yield replace(trial, control="arms")
        if trial.name in _WALKED:
            yield replace(trial, walking=True)
