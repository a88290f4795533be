"""Set-up, the shell's environment, and the container's first process."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
OWN_PROCESS_IDS = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]
HUMBLE = {
    "ROS_DISTRO": "humble",
    "AMENT_PREFIX_PATH": "/home/owner/unitree_ros2/install/rmw:/opt/ros/humble",
    "PYTHONPATH": "/home/owner/unitree_ros2/install/rmw/lib:/opt/ros/humble/lib:/home/owner/code",
    "RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp",
}


def run(*command, **variables):
    environment = {"PATH": os.environ["PATH"], "HOME": "/nonexistent", **variables}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)


@pytest.fixture
def checkout(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    return tmp_path


def test_setup_refuses_an_old_python_before_it_installs_anything(checkout):
    finished = run(checkout / "scripts/setup.sh", PYTHON="/bin/false", **HUMBLE)
    assert finished.returncode == 2 and not (checkout / ".venv").exists()
    assert "ROS humble is too old" in finished.stderr and "apt install python3" in finished.stderr


def test_a_sourced_humble_is_hidden_from_the_wheels_and_the_owners_paths_stay(checkout):
    (checkout / ".venv/bin").mkdir(parents=True)
    (checkout / ".venv/bin/activate").touch()
    shown = '"$PYTHONPATH|$ROS_DISTRO$RMW_IMPLEMENTATION$AMENT_PREFIX_PATH"'
    finished = run("bash", "-c", f"source {checkout}/scripts/env.sh; echo {shown}", **HUMBLE)
    assert finished.stdout == "/home/owner/code|\n"


def test_the_image_drives_a_robot_only_if_docker_stop_waits(tmp_path):
    refused = run(sys.executable, ROOT / "docker/init.py", "mpact", "robot", "--interface", "lo")
    assert refused.returncode == 2 and "docker/run.sh" in refused.stderr
    (tmp_path / "docker").write_text('#!/bin/sh\necho "$@"\n')
    (tmp_path / "docker").chmod(0o755)
    started = run(ROOT / "docker/run.sh", "mpact", "robot", PATH=f"{tmp_path}:/usr/bin:/bin")
    assert "--stop-timeout -1 --env MPACT_STOP_WAITS=1" in started.stdout
    assert started.stdout.endswith("mpact-robot mpact robot\n")


def test_the_containers_first_process_outlasts_a_detached_driver():
    if run(*OWN_PROCESS_IDS, "true").returncode:
        pytest.skip("needs a namespace of process ids")
    # As `docker stop` does, the launcher signals process 1. The driver needs a moment to be safe.
    driver = "trap 'sleep 0.3; echo safe; exit' TERM; kill -TERM 1; while :; do sleep 0.05; done"
    launcher = f"trap 'exit 3' TERM; setsid sh -c \"{driver}\" & wait"
    finished = run(*OWN_PROCESS_IDS, sys.executable, ROOT / "docker/init.py", "sh", "-c", launcher)
    assert (finished.returncode, finished.stdout) == (3, "safe\n")
