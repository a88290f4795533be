"""Find the head camera's mount from the robot's own hands and a table, and store it.

Stand the robot before a clear table, with empty hands. Each arm moves for about ten seconds.
"""

import math
from argparse import Namespace
from typing import Any


def run(_: Namespace) -> dict[str, Any]:
    """Report the mount, how far it is from the one that was in use, and where it is kept."""
    import mpact

    with mpact.connect() as robot:
        calibration, file = robot.calibrate()
    return {
        "camera_mount": list(calibration.camera_mount),
        "moved_mm": 1000 * calibration.moved_m,
        "turned_deg": math.degrees(calibration.turned_rad),
        "misfit_mm": 1000 * calibration.misfit_m,
        "sightings": calibration.sightings,
        "stored_in": file,
    }
