"""Starting the driver and the watchdog: out of reach of the terminal, the launcher and ROS."""

import faulthandler
import json
import os
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

from mpact_core.processes import runtime_folder
from mpact_g1_bridge.settings import G1Settings


def log_path(settings: G1Settings) -> Path:
    """Where the driver's and the watchdog's errors are kept. Each run adds to the file."""
    return runtime_folder() / f"{settings.driver_name}.log"


def start_detached(
    module: str, settings: G1Settings, stdin: int = subprocess.DEVNULL
) -> "subprocess.Popen[bytes]":
    """Run a module in a session of its own. It gets its settings from `read_settings`."""
    # A system ROS brings a Cyclone build of its own, which must not take the place of the SDK's.
    libraries = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    kept = os.pathsep.join(path for path in libraries if path and not path.startswith("/opt/ros"))
    with log_path(settings).open("ab") as log:
        return subprocess.Popen(
            [sys.executable, "-m", module, json.dumps(asdict(settings))],
            env={**os.environ, "LD_LIBRARY_PATH": kept},
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=log,
            start_new_session=True,
        )


def read_settings() -> G1Settings:
    """In a detached process, the settings that it was started with."""
    return G1Settings.parse(json.loads(sys.argv[1]))


def log_crashes_only() -> None:
    """From now on a traceback reaches the log, also that of a crash in a library; nothing else.

    Cyclone DDS would complain of a pulled cable at every message, and a disk can block.
    """
    log = os.fdopen(os.dup(sys.stderr.fileno()), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    faulthandler.enable(log)

    def log_traceback(*error: object) -> None:
        sys.stderr = log
        sys.__excepthook__(*error)  # type: ignore[arg-type]

    sys.excepthook = log_traceback
