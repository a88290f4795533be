"""Clear the running supervisor's faults, as far as their causes are gone."""

from argparse import Namespace
from typing import Any


def run(_: Namespace) -> dict[str, Any]:
    import mpact
    from mpact_core.errors import MotionError

    with mpact.connect() as robot:
        try:
            robot.resume()
        except MotionError as error:
            return {"success": False, "outcome": str(error)}
    return {"success": True, "outcome": "cleared"}
