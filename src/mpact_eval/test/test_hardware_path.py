"""The unchanged hardware path against the emulator: real processes, Cyclone DDS and ROS."""

import json
import math
import os
import signal
import subprocess
from importlib.util import find_spec

import pytest

from mpact_core import g1
from mpact_eval.trials import process_trials
from mpact_eval.trials.live_site import live_site

pytestmark = pytest.mark.skipif(not find_spec("unitree_sdk2py"), reason="needs Unitree's SDK")

TRIALS = {trial.title: trial for trial in process_trials.process_trials()}


def flags(site):
    return (
        "--interface",
        "lo",
        "--loopback-domain",
        str(site.graph.settings["g1_bridge"].loopback_domain),
    )


@pytest.mark.parametrize("control", g1.CONTROLS)
def test_the_touch_task_and_ctrl_c(control):
    with live_site(control, seed=4) as site:
        site.arm()
        result = site.robot.do("touch the blue block")
        assert result.success and site.truth("touched") == ["blue"], result.reason
        assert (
            site.diagnostics["supervisor"] == "Tracking." and site.truth("commands_rejected") == 0
        )
        process_trials.end_by_ctrl_c(site)


def test_a_walking_robot_survives_its_nodes_and_the_watchdog_outlives_the_supervisor():
    with live_site("whole-body", scene="flat") as site:
        site.arm()
        for name in (
            "walking/kill_tracker",
            "walking/kill_g1_bridge",
            "standing/freeze_ik",
            "standing/full_disk",
        ):
            TRIALS[f"whole-body/{name}"].run(site)
        start_m = site.truth("pelvis_m")
        site.send("sticks 0.6 0 0")
        site.expect(
            lambda: math.dist(site.truth("pelvis_m"), start_m) > 0.5, "a walk by the remote", 10
        )
        os.kill(site.pid("driver"), signal.SIGSTOP)
        site.expect(lambda: site.truth("damping"), "the watchdog's damping", 5)


def test_without_the_watchdog_its_trial_fails():
    with live_site("arms", scene="flat", hands="none") as site:
        site.arm()
        site.kill_driver()
        assert not site.passes(lambda: site.truth("arm_weight") < 1, 1)


def test_a_first_day_with_inspire_hands_on_a_23_dof_body(run_mpact, mpact_command):
    with live_site("arms", scene="flat", hands="inspire", body="23dof") as site:
        site.nodes.stop()  # the owner's own commands take the place of the trial's nodes
        site.kill_driver()
        robot = (*flags(site), "--hands", "inspire")
        checks = json.loads(run_mpact("doctor", *robot, "--json").stdout)["checks"]
        failed = {
            check["check"]: check["detail"] for check in checks if check["result"] == "failed"
        }
        assert "set body to 23dof" in failed.pop("variant") and failed.keys() <= {"dry_run"}
        assert site.truth("commands_accepted") == 0

        environment = os.environ | {"ROS_DOMAIN_ID": "93"}
        command = [*mpact_command, "robot", *robot, "--body", "23dof"]
        with subprocess.Popen(
            command, env=environment, stderr=subprocess.PIPE, text=True, process_group=0
        ) as stack:
            try:
                assert any("Hold F1+Up" in line for line in stack.stderr)
                domain = {"ROS_DOMAIN_ID": environment["ROS_DOMAIN_ID"]}
                site.press("F1+UP")
                site.expect(lambda: site.truth("arm_weight") > 0, "that it takes the arms", 5)
                assert any("Tracking" in line for line in stack.stderr)
                moved = run_mpact(
                    "hand", "left", 0.25, 0.2, 0.2, "--aperture", 0.1, "--json", **domain
                )
                assert moved.returncode == 0, moved.stderr
                assert json.loads(moved.stdout)["position_error_m"] < 0.02
            finally:
                os.killpg(stack.pid, signal.SIGINT)
                assert "Traceback" not in stack.stderr.read()
        assert stack.returncode == 0 and site.truth("arm_weight") == 0 and not site.truth("fell")


def test_our_bytes_are_the_sdks_over_dds(run_mpact):
    assert json.loads(run_mpact("bench", "sdk", "--messages", 50, "--json").stdout)[
        "identical_bytes"
    ]


def test_no_robot_gives_one_message(run_mpact):
    finished = run_mpact("robot", "--interface", "lo", "--loopback-domain", 49, "--hands", "none")
    assert finished.returncode == 2 and "no state came on rt/lowstate over lo" in finished.stderr
