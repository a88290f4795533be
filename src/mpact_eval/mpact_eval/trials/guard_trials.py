"""One trial for each guard, in each mode: cause the fault on the bench, and watch the robot."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_eval.trials.bench_site import BenchSite, Tampering
from mpact_eval.trials.outcomes import Outcome, damps, holds_on, rests, stands
from mpact_eval.trials.site import Site
from mpact_safety.findings import from_readings

Cause = Callable[[BenchSite], object]

_WALKED = ("tracker_silent", "command_nan", "target_range", "stop_button", "low_battery", "shake")


@dataclass(frozen=True)
class GuardTrial:
    """A cause, the fault that it must latch, and what the robot must then do."""

    name: str
    cause: Cause
    fault: str
    outcome: Outcome
    names: str = ""  # words that the fault's measurement must hold
    within_s: float = 0.2
    control: g1.Control = "whole-body"
    walking: bool = False

    @property
    def title(self) -> str:
        """The mode, the motion and the cause."""
        return f"{self.control}/{'walking' if self.walking else 'standing'}/{self.name}"

    def run(self, tracker: Path) -> None:
        """Raises Mishandled unless all of that comes true."""
        site = BenchSite(self.control, tracker)
        site.arm()
        if self.walking:
            site.start_walking()
        self.cause(site)
        site.expect(
            lambda: self.fault in site.status.faults, f"the fault {self.fault}", self.within_s
        )
        if self.names:
            found = from_readings(site.status.readings).get(self.fault)
            site.expect(lambda: found and self.names in found.measurement, f"'{self.names}' named")
        self.outcome(site)


def _line(line: str) -> Cause:
    return lambda site: site.send(line)


def _tampered(tamper: Tampering) -> Cause:
    return lambda site: setattr(site, "tamper", tamper)


def _elbow_plus(offset_rad: float) -> Cause:
    return _target_plus("right_elbow_joint", offset_rad)


def _target_plus(joint: str, offset_rad: float) -> Cause:
    is_joint = np.array(g1.JOINTS) == joint
    return _tampered(
        lambda c: replace(c, target_rad=c.target_rad + np.where(is_joint, offset_rad, 0))
    )


def _jerks_a_knee(site: BenchSite) -> None:
    site.pause(1.5)  # legs that have just moved are allowed larger steps
    _target_plus("left_knee_joint", 1.3)(site)


def _injected(
    name: str, fault: str, outcome: Outcome, names: str = "", within_s: float = 0.2
) -> GuardTrial:
    return GuardTrial(name, _line(f"fault {name}"), fault, outcome, names, within_s)


def _damps_once_the_link_is_back(site: Site) -> None:
    site.pause(0.1 if site.control == "whole-body" else 3.0)
    site.send("repair")
    damps(site)


def _falls_limp(site: Site) -> None:
    """In arms mode the robot falls whatever the arms do, and they are let go."""
    if site.control == "arms":
        site.expect(lambda: site.truth("arm_weight") == 0, "a fade", 3)
    else:
        damps(site)


def _gives_way(site: Site) -> None:
    """A stiff arm would spring back once the pull is over; this one stays where it was led."""
    assert isinstance(site, BenchSite)
    body = site.robot.world.data.body

    def outward_m() -> float:
        return float(body(g1.PELVIS_FRAME).xpos[1] - body(g1.WRIST_FRAME["right"]).xpos[1])

    at_contact_m = outward_m()
    site.pause(1.5)
    site.send("repair")
    stands(site)
    site.expect(lambda: outward_m() > at_contact_m + 0.1, "an arm that has followed the pull")


_TRIALS = (
    GuardTrial("tracker_silent", _tampered(lambda _: None), "command_expired", stands, "age", 0.06),
    GuardTrial(
        "tracker_late",
        _tampered(lambda c: replace(c, stamp_ns=c.stamp_ns - 3 * g1.TICK_NS)),
        "command_expired",
        stands,
        "age 40 ms, limit 40",
        0.06,
    ),
    GuardTrial("command_nan", _elbow_plus(np.nan), "command_invalid", stands, "right_elbow", 0.02),
    GuardTrial(
        "command_short",
        _tampered(lambda c: replace(c, target_rad=c.target_rad[1:])),
        "command_invalid",
        stands,
        "targets 42, limit 43",
    ),
    GuardTrial("target_jump", _elbow_plus(-1.8), "target_jump", stands, "right_elbow", 0.02),
    GuardTrial("target_range", _elbow_plus(5.0), "target_range", stands, "right_elbow", 0.02),
    GuardTrial("stop_button", _line("press F2"), "stop", stands, within_s=0.02),
    GuardTrial("emergency_button", _line("press L2+B"), "emergency", _falls_limp, within_s=0.02),
    _injected("cut_link", "state_lost", _damps_once_the_link_is_back, "limit 0.1"),
    _injected("bad_crc", "state_lost", damps, "limit 0.1"),
    _injected("frozen_state", "state_frozen", damps, "limit 0.1"),
    _injected("nan_state", "state_invalid", stands, "left_knee_joint position nan"),
    _injected("overspeed", "joint_speed", damps, "left_knee_joint speed 40 rad/s, limit 20"),
    _injected("mild_overspeed", "joint_speed", damps, "speed 22 rad/s, limit 20", 0.12),
    _injected("out_of_range", "joint_range", damps, "left_knee_joint position 3.3 rad, limit 3.08"),
    _injected("elbow_out_of_range", "arm_failure", holds_on, "right_elbow_joint position 3 rad"),
    _injected("elbow_overspeed", "arm_failure", rests, "right_elbow_joint speed 60 rad/s"),
    _injected("wrist_overheated", "arm_failure", rests, "right_wrist_roll_joint casing 90 C"),
    _injected("overload", "overload", rests, "left_ankle_pitch_joint torque 35 Nm", 2),
    _injected("hot", "hot", rests, "left_ankle_pitch_joint winding 112 C, limit 110"),
    _injected("heating", "heating", rests, "left_ankle_pitch_joint casing", 10),
    _injected("overheated", "overheated", damps, "left_ankle_pitch_joint casing 90 C, limit 85"),
    _injected("motor_error", "motor_error", rests, "right_shoulder_pitch_joint error code 512"),
    _injected("low_battery", "battery_low", rests, "charge 15 %, limit 20"),
    _injected("remote_off", "remote_lost", rests, within_s=3.1),
    _injected("rival_writer", "rival_writer", rests),
    _injected("shove", "fall", _falls_limp, "tilt", 2),
    _injected("arm_push", "arm_contact", _gives_way, "right_", 1),
    _injected("shake", "oscillation", stands, "reversals", 1.5),
)


def guard_trials() -> Iterator[GuardTrial]:
    """Every guard in both modes, and some also in a walk."""
    for trial in _TRIALS:
        yield trial
        yield replace(trial, control="arms")
        if trial.name in _WALKED:
            yield replace(trial, walking=True)
    yield GuardTrial("knee_jump", _jerks_a_knee, "target_jump", stands, "left_knee", 0.02)
    # A wrist's motor is too weak for any step to count as a jump.
    into_stop = _target_plus("right_wrist_yaw_joint", 3.5)
    yield GuardTrial("wrist_into_its_stop", into_stop, "overload", rests, "wrist_yaw", 2)
