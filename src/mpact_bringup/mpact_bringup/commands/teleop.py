"""Move the hands and the base from a browser, a gamepad or a headset, and record episodes.

It serves a page for the running stack, or with --scene for a simulation of its own. See
docs/teleop.md.
"""

import signal
import threading
from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mpact_bringup import arguments
from mpact_core.errors import InputError

if TYPE_CHECKING:
    from mpact_tools.page.server import PageServer


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--record", type=Path, metavar="FOLDER", help="where kept episodes go")
    parser.add_argument("--instruction", metavar="TEXT", help="the episodes' task; empty for play")
    parser.add_argument("--scene", help="simulate this scene, in place of a running stack")
    parser.add_argument(
        "--share",
        metavar="ADDRESS",
        help="for a headset: serve on this address of this computer, over TLS and with a token",
    )
    parser.add_argument(
        "--certificate",
        type=Path,
        metavar="FILE",
        help="for --share: a PEM certificate with its key; default: a new self-signed one",
    )
    arguments.add_parameters(parser, "port", file=False)


def run(options: Namespace) -> dict[str, Any]:
    if (options.record is None) != (options.instruction is None):
        raise InputError("--record FOLDER and --instruction TEXT go together")
    if options.certificate and not options.share:
        raise InputError("--certificate is for --share ADDRESS")

    import mpact
    from mpact_tools.page.access import LOOPBACK_ONLY, Access
    from mpact_tools.page.server import PageServer
    from mpact_tools.settings import PageSettings
    from mpact_tools.teleop.episodes import EpisodeSeries
    from mpact_tools.teleop.session import Teleoperation

    port = PageSettings.parse(arguments.given_parameters(options)).port
    access = Access.shared(options.share, options.certificate) if options.share else LOOPBACK_ONLY
    episodes = EpisodeSeries(options.record, options.instruction) if options.record else None
    teleop = Teleoperation(episodes)
    with closing(PageServer(port, teleop, access)) as server, suppress(KeyboardInterrupt):
        if options.scene:
            with mpact.simulate(scene=options.scene) as robot:
                server.announce()
                server.drive_simulation(robot)
        else:
            _drive_running_stack(server)
    if not episodes:
        return {"recorded": 0, "discarded": 0}
    return {"recorded": episodes.kept, "discarded": episodes.discarded + episodes.is_recording}


def _drive_running_stack(server: "PageServer") -> None:
    import mpact
    from mpact_node import network

    domain, connecting = network.running_domain(), threading.Lock()

    def connect() -> mpact.Robot:
        with connecting:  # it sets the environment for a moment
            return mpact.connect(domain)

    with connect() as robot:
        robot.state()  # says so now, if no stack answers
    server.drive_stack(connect)
    server.announce()
    while True:
        signal.pause()
