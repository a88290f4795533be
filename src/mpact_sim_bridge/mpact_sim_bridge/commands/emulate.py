"""Run a MuJoCo G1 on Unitree's DDS topics, on loopback; or operate a running one with --send."""

import logging
import time
from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_parameters(
        parser, "scene", "seed", "gantry", "hands", "body", "loopback_domain", file=False
    )
    parser.add_argument(
        "--send",
        metavar="LINE",
        help="press F1+UP, sticks 0.5 0 0, gantry hang|lower|off, fault NAME|list, repair, "
        "reset or status",
    )


def run(options: Namespace) -> dict[str, Any]:
    from mpact_bringup.launcher import Launcher
    from mpact_core.channel import Channel
    from mpact_sim_bridge.emulator.console import Console
    from mpact_sim_bridge.emulator.injection import INJECTIONS
    from mpact_sim_bridge.graph import emulator_processes
    from mpact_sim_bridge.settings import EmulatorSettings

    settings = EmulatorSettings.parse(arguments.given_parameters(options))
    if options.send and options.send.lower().split() in (["fault"], ["fault", "list"]):
        return {"faults": INJECTIONS}
    if options.send:
        with closing(Console(settings)) as console:
            return console.operate(options.send)

    with suppress(KeyboardInterrupt), Launcher(emulator_processes(settings), {}) as launcher:
        while not (control := Channel.connect(settings.emulator_name)):
            launcher.check()
            time.sleep(0.1)
        control.close()
        logging.getLogger("mpact").info("Emulating a G1. Connect with: mpact robot --interface lo")
        while True:
            launcher.check()
            time.sleep(0.1)
    return {"mode": "off"}
