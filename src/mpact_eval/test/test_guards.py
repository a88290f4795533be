"""The supervisor against the emulated robot, through the wire format, on simulated time."""

import numpy as np
import pytest

from mpact_bringup.gestures import GESTURES, gesture_goals
from mpact_core import g1
from mpact_core.bodies import BODIES
from mpact_eval.trials.bench_site import BenchSite
from mpact_eval.trials.guard_trials import guard_trials
from mpact_eval.trials.site import Mishandled
from mpact_g1_bridge.wire import CommandEncoder
from mpact_ik.planner import ArmPlanner
from mpact_ik.settings import IkSettings
from mpact_policy.settings import SHIPPED_TRACKER
from mpact_safety.faults import FAULTS, Fault, Response
from mpact_safety.supervisor import Supervisor
from mpact_safety.whole_body import DAMPING

TRIALS = list(guard_trials())


@pytest.mark.parametrize("trial", TRIALS, ids=lambda trial: trial.title)
def test_the_fault_is_handled(trial):
    assert trial.run(SHIPPED_TRACKER) is None  # it raises Mishandled otherwise


def trial_named(title):
    return next(trial for trial in TRIALS if trial.title == title)


@pytest.mark.parametrize(
    ("name", "response"),
    [("stop_button", "REST"), ("hot", "DAMP"), ("overheated", "REST"), ("arm_push", "STAND")],
)
def test_a_wrong_row_in_the_table_of_faults_fails_its_trial(name, response, monkeypatch):
    trial = trial_named(f"whole-body/standing/{name}")
    monkeypatch.setitem(FAULTS, trial.fault, Fault(Response[response], ""))
    with pytest.raises(Mishandled):
        trial.run(SHIPPED_TRACKER)


@pytest.mark.parametrize("name", ["tracker_late", "target_jump", "hot"])
def test_the_trial_fails_without_its_guard(name, monkeypatch):
    trial = trial_named(f"arms/standing/{name}")
    report = Supervisor.report

    def report_others(supervisor, fault):
        if getattr(fault, "name", fault) != trial.fault:
            report(supervisor, fault)

    monkeypatch.setattr(Supervisor, "report", report_others)
    with pytest.raises(Mishandled):
        trial.run(SHIPPED_TRACKER)


def idle(control, *lines):
    site = BenchSite(control, SHIPPED_TRACKER)
    for line in lines:
        site.send(line)
    site.pause(4)
    return site


@pytest.mark.parametrize("control", g1.CONTROLS)
@pytest.mark.parametrize(
    "obstacle", ["fault low_battery", "fault motor_error", "fault hot", "no tracker"]
)
def test_nothing_is_sent_until_the_checks_pass(control, obstacle):
    site = idle(control, *[obstacle] * obstacle.startswith("fault"))
    if obstacle == "no tracker":
        site.tamper = lambda _: None
    site.press("F1+DOWN")
    site.press("F1+UP")
    assert site.status.mode == "idle" and site.status.conditions
    assert site.truth("commands_accepted") == site.truth("commands_rejected") == 0


def test_the_factory_controller_is_released_only_on_the_gantry_and_only_if_it_lets_go():
    site = idle("whole-body", "fault stuck_factory")
    site.press("F1+UP")
    assert site.status.mode == "idle"
    site.press("F1+DOWN")
    site.press("F1+UP")
    site.expect(
        lambda: site.status.faults == ["release_failed"] and site.status.mode == "idle",
        "a refusal",
        12,
    )
    assert site.truth("commands_rejected") == 0


def test_a_hanging_robot_is_not_engaged_and_the_ramp_has_no_step():
    site, targets_rad = idle("whole-body"), []
    site.press("F1+DOWN")
    site.send("press F1+UP")
    site.passes(
        lambda: (
            site.status.mode == "ramping"
            and targets_rad.append(site.robot.user_command.target_rad[g1.BODY])
        ),
        6,
    )
    assert np.abs(np.diff(targets_rad[1:], axis=0)).max() < 0.02
    site.press("F1+UP")
    assert site.status.mode == "holding" and "Lower" in site.status.prompt


@pytest.mark.parametrize("presses", [1, 2])
def test_the_emergency_button_works_during_entry(presses):
    site = idle("whole-body")
    site.press("F1+DOWN")
    site.press("F1+UP")
    site.pause(3 * (presses - 1))
    site.send("press L2+B")
    site.expect(lambda: site.truth("damping"), "damping", 0.06)


def test_one_slip_cannot_damp_a_working_robot_and_a_damped_one_needs_the_whole_entry():
    site = idle("whole-body")
    site.arm()
    site.press("F1+DOWN")
    assert site.status.mode == "tracking"
    site.press("F2")
    site.support_and_damp()
    site.send("gantry hang")
    site.pause(2)
    site.press("F1+LEFT")
    assert (
        site.status.faults == []
        and site.status.mode == "damping"
        and "gantry" in site.status.prompt
    )


def test_a_fault_cannot_be_cleared_while_its_cause_lasts():
    site = idle("whole-body")
    site.arm()
    site.send("fault low_battery")
    site.pause(0.1)
    assert site.supervisor.clear_faults() == ["battery_low"]


@pytest.mark.parametrize(
    ("control", "body"), [("whole-body", "29dof"), *(("arms", body) for body in BODIES)]
)
def test_gestures_work_on_every_body_and_raise_no_false_alarm(control, body):
    site, planner = (
        BenchSite(control, SHIPPED_TRACKER, body),
        ArmPlanner(IkSettings(hands="none", body=body)),
    )
    site.arm()
    reference = site.controller.reference
    for index, name in enumerate(GESTURES):
        for goal in gesture_goals(name, g1.SIDES[index % 2]):
            path = planner.plan(goal, site.state, reference.joint_rad(site.state.stamp_ns))
            reference.follow(path, site.state.stamp_ns)
            site.pause(path.duration_ns / 1e9 + 0.3)
            assert planner.miss(path, site.state)[0] < 0.02, name
    assert site.status.mode == "tracking" and not site.truth("fell")


def test_the_emulator_rejects_a_bad_crc_and_a_wrong_mode_machine():
    robot = idle("arms").robot
    robot.firmware.arm_service_on = False
    good = CommandEncoder(robot.mode_machine).encode(DAMPING)
    for data in (good[:-1] + bytes([good[-1] ^ 1]), CommandEncoder(6).encode(DAMPING), good):
        robot.receive("arms", data)
    assert (robot.rejected, robot.accepted) == (2, 1)
