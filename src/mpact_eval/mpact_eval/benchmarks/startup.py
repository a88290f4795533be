"""How long a user waits for `mpact --help` and for `mpact sim`, by the wall clock."""

import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import Any

from mpact_core.errors import SetupError
from mpact_core.processes import ERROR_PREFIX

_MPACT = (sys.executable, "-m", "mpact_bringup")
_BARE_PYTHON = (sys.executable, "-c", "import argparse")
# What any Python program pays that simulates a robot under a learned policy, on ROS.
_BARE_LIBRARIES = (sys.executable, "-c", "import mujoco, onnxruntime, pinocchio, rclpy.node")
_STANDING, _READY = "supervisor: Tracking", "The stack is up"


def compare_startup(runs: int) -> dict[str, Any]:
    """Medians. `ours_ms` ends when the tracker holds the robot, `ready_ms` when all is up."""
    rows = [
        {
            **_simulation_ms(),
            "baseline_ms": _command_ms(_BARE_LIBRARIES),
            "help_ms": _command_ms([*_MPACT, "--help"]),
            "help_baseline_ms": _command_ms(_BARE_PYTHON),
        }
        for _ in range(runs)
    ]
    return {key: statistics.median(row[key] for row in rows) for key in rows[0]}


def _command_ms(command: Sequence[str]) -> float:
    started_s = time.monotonic()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return 1000 * (time.monotonic() - started_s)


def _simulation_ms() -> dict[str, float]:
    started_s, seen_ms, line = time.monotonic(), dict[str, float](), ""
    command = [*_MPACT, "sim", "--headless"]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as sim:
        try:
            for line in sim.stderr or ():
                for words in (_STANDING, _READY):
                    if line.startswith(words):
                        seen_ms.setdefault(words, 1000 * (time.monotonic() - started_s))
                if len(seen_ms) == 2:
                    return {"ours_ms": seen_ms[_STANDING], "ready_ms": seen_ms[_READY]}
        finally:
            sim.send_signal(signal.SIGINT)
            sim.communicate()
    raise SetupError(f"mpact sim did not start: {line.removeprefix(ERROR_PREFIX).strip()}")
