"""Starting the driver and the watchdog: out of reach of the terminal, the launcher and ROS."""

import json
import os
import subprocess
import sys
from dataclasses import asdict

from mpact_g1_bridge.settings import G1Settings


def start_detached(
    module: str, settings: G1Settings, *, stderr: int, stdin: int = subprocess.DEVNULL
) -> "subprocess.Popen[str]":
    # A system ROS brings a Cyclone build of its own, which must not take the place of the SDK's.
    libraries = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    kept = os.pathsep.join(path for path in libraries if path and not path.startswith("/opt/ros"))
    return subprocess.Popen(
        [sys.executable, "-m", module, json.dumps(asdict(settings))],
        env={**os.environ, "LD_LIBRARY_PATH": kept},
        stdin=stdin,
        stdout=subprocess.DEVNULL,
        stderr=stderr,
        text=True,
        start_new_session=True,
    )


def read_settings() -> G1Settings:
    return G1Settings.parse(json.loads(sys.argv[1]))
