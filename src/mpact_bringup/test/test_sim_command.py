"""`mpact sim`, as a user runs it: the real graph over real DDS."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import imageio_ffmpeg
import pytest

from mpact_core import g1
from mpact_node import interface
from mpact_node.messages import to_time
from mpact_planner.settings import SHIPPED_MODELS
from mpact_policy.settings import SHIPPED_TRACKER
from mpact_tools.reading import read_messages

TASK = ("sim", "--task", "touch the red block")
DEMO = ("sim", "--task", "put the red block in the tray")


def test_the_demo_succeeds_in_real_time_and_leaves_a_video_and_a_replayable_recording(
    run_mpact, tmp_path
):
    finished = run_mpact(*DEMO, "--json", cwd=tmp_path, XDG_STATE_HOME=tmp_path)
    report = json.loads(finished.stdout)
    assert (finished.returncode, report["success"], report["fell"]) == (0, True, False), (
        finished.stderr
    )
    assert report["placed"] == ["red"]
    assert imageio_ffmpeg.count_frames_and_secs(report["video"])[1] > 1

    (recording,) = tmp_path.glob("mpact/recordings/*.mcap")
    replay = json.loads(run_mpact("replay", recording, "--json").stdout)
    assert replay["success"] and replay["ticks"] > 50
    assert (replay["decisions"], replay["decisions_that_differ"]) == (report["primitives"], 0)
    decisions = [message for *_, message in read_messages(recording, interface.DECISION)]
    assert len(decisions) == report["primitives"] + 1 and decisions[-1].done


def test_lock_step_repeats_exactly(run_mpact):
    first, second = (
        run_mpact(*TASK, "--headless", "--json", "--lock-step", "--seed", 3) for _ in range(2)
    )
    assert first.stdout == second.stdout and json.loads(first.stdout)["success"], first.stderr


def test_lock_step_shows_a_state_only_once_the_tracker_has_answered_it(start_stack):
    with start_stack({"scene": "flat", "lock_step": True, "run_until_s": 0}) as stack:
        stamps_ns, tracker = [], stack.launcher.running["tracker"]
        stack.on_robot_state(lambda state: stamps_ns.append(state.stamp_ns))
        stack.wait(lambda: stamps_ns, "a state")
        next_ns = stamps_ns[0] + g1.TICK_NS
        tracker.send_signal(signal.SIGSTOP)
        try:
            stack.call(interface.RUN_UNTIL, time=to_time(next_ns))
            assert not stack.spin_until(lambda: next_ns in stamps_ns, time.monotonic() + 0.5)
        finally:
            tracker.send_signal(signal.SIGCONT)
        stack.wait(lambda: next_ns in stamps_ns, "the next state")


def children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def is_running(pid):
    status = Path(f"/proc/{pid}/status")
    return status.exists() and "zombie" not in status.read_text()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_nothing_is_left_behind(mpact_command, how):
    command = [*mpact_command, "sim", "--scene", "flat", "--headless"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as sim:
        assert any("The stack is up" in line for line in sim.stderr)
        nodes = children(sim.pid)
        os.killpg(sim.pid, how)
        assert "Traceback" not in sim.stderr.read()
    deadline = time.monotonic() + 20 * (how == signal.SIGKILL)
    while any(map(is_running, nodes)) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert len(nodes) == 9 and not any(map(is_running, nodes))


def assert_one_message(finished, *words):
    errors = [line for line in finished.stderr.splitlines() if "error" in line.lower()]
    assert finished.returncode == 2 and len(errors) == 1 and "Traceback" not in finished.stderr, (
        finished.stderr
    )
    assert all(word in errors[0] for word in words), errors[0]


def test_an_empty_instruction(run_mpact):
    assert_one_message(run_mpact("sim", "--task", "  "), "instruction is empty")


def test_an_unknown_parameter(run_mpact, tmp_path):
    (file := tmp_path / "p.yaml").write_text("ik:\n  ros__parameters:\n    hand_speed: 0.2\n")
    assert_one_message(run_mpact(*TASK, "--params-file", file), "hand_speed'", "hand_speed_m_s")


def test_a_damaged_bundle(run_mpact, tmp_path):
    bundle = shutil.copytree(SHIPPED_TRACKER, tmp_path / "tracker")
    (bundle / "policy.onnx").write_bytes(b"")
    assert_one_message(
        run_mpact("sim", "--scene", "flat", "--tracker", bundle),
        "policy.onnx is missing or damaged",
    )


def test_a_mismatched_bundle(run_mpact):
    assert_one_message(
        run_mpact(*TASK, "--decoder", SHIPPED_MODELS / "primitives"), "a decoder bundle is needed"
    )


def test_offline_the_robot_stands_and_a_task_says_what_is_missing(run_mpact, tmp_path):
    empty_caches = dict.fromkeys(("XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE"), tmp_path)
    finished = run_mpact(*TASK, "--headless", "--json", HF_HUB_OFFLINE=1, **empty_caches)
    report = json.loads(finished.stdout)
    assert (finished.returncode, report["success"], report["fell"]) == (1, False, False)
    assert not report["faults"]
    assert "could not be downloaded" in report["outcome"] and "--clip" in report["outcome"]


def test_a_home_that_cannot_be_written_only_keeps_the_models_from_being_cached():
    program = (
        "import mpact; mpact.connect(95).close(); "
        "print(mpact.simulate().do('touch the red block').reason)"
    )
    folders = dict.fromkeys(("XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"), "")
    environment = os.environ | folders | {"HOME": os.devnull}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert "set XDG_CACHE_HOME" in printed
