"""The unchanged hardware path against the emulator: real processes, Cyclone DDS and ROS."""

import json
import math
import os
import signal
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.util import find_spec
from subprocess import PIPE

import pytest

from mpact_bringup.graph import robot_graph
from mpact_core import g1
from mpact_core.processes import is_claimed, runtime_folder
from mpact_core.table import NO_TABLE
from mpact_eval.trials import process_trials
from mpact_eval.trials.live_site import CONTROL_NODES, live_site

pytestmark = pytest.mark.skipif(not find_spec("unitree_sdk2py"), reason="needs Unitree's SDK")

TRIALS = {trial.title: trial for trial in process_trials.process_trials()}


def flags(site):
    return "--interface", "lo", "--loopback-domain", site.driver_name.rpartition("-")[2]


@contextmanager
def running(command, **environment):
    """Ends with Ctrl-C, after which there must be neither a traceback nor an alarm."""
    with subprocess.Popen(
        command, env=os.environ | environment, stderr=PIPE, text=True, process_group=0
    ) as stack:
        deadline = threading.Timer(200, stack.terminate)  # or a wait for a line would never end
        deadline.start()
        try:
            yield stack
        finally:
            deadline.cancel()
            os.killpg(stack.pid, signal.SIGINT)
            last_words = stack.stderr.read()
    assert "Traceback" not in last_words and "STILL ARMED" not in last_words


@pytest.mark.parametrize("control", g1.CONTROLS)
def test_the_touch_task_and_ctrl_c(control):
    with live_site(control, seed=4) as site:
        site.arm()
        result = site.robot.do("touch the blue block")
        assert result.success and site.truth("touched") == ["blue"], result.reason
        assert (
            site.diagnostics["supervisor"] == "Tracking." and site.truth("commands_rejected") == 0
        )
        site.nodes.stop()
        if control == "arms":  # the hand is still over the table
            assert not site.passes(lambda: site.truth("arm_weight") < 1, 1)
            site.send("press F1+DOWN")
        process_trials.expect_clean_end(site)


def test_a_walking_robot_survives_its_nodes_and_the_watchdog_outlives_the_supervisor():
    with live_site("whole-body", only=(*CONTROL_NODES, "ik", "recorder"), scene="flat") as site:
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


def test_stop_reaches_every_stack_in_a_shell_that_unitree_has_set_up(run_mpact, tmp_path):
    with ExitStack() as exits:
        start = partial(live_site, "arms", only=CONTROL_NODES, scene="flat")
        site = exits.enter_context(start(hands="inspire_ftp"))
        os.environ["ROS_DOMAIN_ID"] = ""
        other = exits.enter_context(start(hands="none"))
        other.await_nodes()
        site.arm()
        assert site.truth("powered_hands") == ["left", "right"]
        # In a folder of its own the command finds these two stacks, and none of the user's.
        (locks := tmp_path / runtime_folder().name).mkdir()
        for name in (f"ros-domain-{site.domain}.lock", f"ros-domain-{other.domain}.lock"):
            (locks / name).symlink_to(runtime_folder() / name)
        shell = {
            "RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp",
            "ROS_DOMAIN_ID": "",
            "TMPDIR": tmp_path,
        }
        stopped = run_mpact("stop", **shell)
        assert stopped.returncode == 0, stopped.stderr
        assert site.passes(lambda: "stop" in site.status.faults, 10)
        assert other.passes(lambda: "stop" in other.status.faults, 10)

        site.kill_driver()  # and the watchdog: nothing else may make its trials pass
        assert not site.passes(lambda: site.truth("arm_weight") < 1, 1)


def test_a_killed_driver_leaves_a_standing_robot_limp_fingers_and_a_way_to_go_on():
    with live_site("arms", only=CONTROL_NODES, scene="flat") as site:
        site.arm()
        TRIALS["arms/standing/kill_supervisor_in_a_walk"].run(site)
        assert site.truth("powered_hands") == []
        site.client.status = type(site.status)()
        site.nodes.restart("g1_bridge")
        site.arm()
        assert site.truth("powered_hands") == ["left", "right"]
        TRIALS["arms/standing/crash_supervisor"].run(site)


def test_a_first_day_with_inspire_hands_on_a_23_dof_body(run_mpact, mpact_command):
    with live_site("arms", only=(), scene="flat", hands="inspire", body="23dof") as site:
        robot = (*flags(site), "--hands", "inspire")
        graph = robot_graph(
            {"interface": "lo", "loopback_domain": int(flags(site)[-1])}, asks_emulator=True
        )
        assert graph.settings["ik"].table_m == NO_TABLE  # the emulator has said so
        doctor = [*mpact_command, "doctor", *robot, "--key-wait", "60", "--json"]
        with subprocess.Popen(doctor, stdout=PIPE, stderr=PIPE, text=True) as examining:
            assert any("Press the stop key" in line for line in examining.stderr)
            site.send("press F3")
            checks = {check.pop("check"): check for check in json.load(examining.stdout)["checks"]}
        assert "set body to 23dof" in checks["variant"]["detail"]
        assert {checks[name]["result"] for name in ("stop_key", "controller", "camera")} == {"ok"}
        assert "mpact calibrate" in checks["calibration"]["detail"]
        assert site.truth("commands_accepted") == 0 and site.truth("arm_service_on")

        command = [*mpact_command, "robot", *robot, "--body", "23dof", "--camera", "none"]
        with running(command, ROS_DOMAIN_ID="93") as stack:
            assert any("Hold F1+Up" in line for line in stack.stderr)
            site.press("F1+UP")
            site.expect(lambda: site.truth("arm_weight") > 0, "that it takes the arms", 5)
            assert any("Tracking" in line for line in stack.stderr)
            moved = run_mpact(
                "hand", "left", 0.25, 0.2, 0.2, "--aperture", 0.1, "--json", ROS_DOMAIN_ID=93
            )
            assert moved.returncode == 0, moved.stderr
            assert json.loads(moved.stdout)["position_error_m"] < 0.02

            os.killpg(stack.pid, signal.SIGINT)  # with that arm still raised
            assert any("STILL ARMED. The arms are held" in line for line in stack.stderr)
            assert site.truth("arm_weight") == 1
            status = json.loads(run_mpact("status", "--json", ROS_DOMAIN_ID=93).stdout)
            assert status["faults"] == ["shutdown"] and "F1+Down" in status["next"]
            site.press("F1+DOWN")
        assert stack.returncode == 0 and site.truth("arm_weight") == 0 and not site.truth("fell")


def test_ctrl_c_while_the_driver_starts_leaves_no_driver_and_no_alarm(mpact_command):
    command = [*mpact_command, "robot", "--interface", "lo", "--loopback-domain", "48"]
    with running(command, ROS_DOMAIN_ID="94") as stack:
        while not is_claimed("g1-driver-48") and stack.poll() is None:
            time.sleep(0.05)
    assert stack.returncode == 0 and not is_claimed("g1-driver-48")


def test_our_bytes_are_the_sdks_over_dds(run_mpact):
    assert json.loads(run_mpact("bench", "sdk", "--messages", 50, "--json").stdout)[
        "identical_bytes"
    ]


def test_no_robot_gives_one_message(run_mpact):
    finished = run_mpact("robot", "--interface", "lo", "--loopback-domain", 49, "--hands", "none")
    assert finished.returncode == 2 and "no state came on rt/lowstate over lo" in finished.stderr
