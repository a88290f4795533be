"""Give the running simulator or emulator a fresh scene and a standing robot.

The emulated robot restarts, and has to be armed again.
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("--seed", type=arguments.seed, help="by default, the one after the last")
    parser.add_argument("--scene", default="", help="another scene, as `mpact sim` takes it")


def run(options: Namespace) -> dict[str, Any]:
    """Reset, and report the seed and what the supervisor says then."""
    import mpact

    with mpact.connect() as robot:
        seed, status = robot.reset(options.seed, options.scene), robot.state()
    return {"success": True, "seed": seed, "mode": status.mode, "prompt": status.prompt}
