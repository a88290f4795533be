"""Let a policy on a GR00T or an openpi server drive the running stack, through a stream.

A server's API token is read from the variable MPACT_VLA_TOKEN. Ctrl-C ends the run.
"""

import os
from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path
from typing import Any

from mpact_bringup import arguments

_GREETING_S = 10.0  # a server that is up answers at once, however long its policy thinks


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("server", choices=("gr00t", "openpi"))
    add("address", metavar="HOST:PORT")
    add("instruction", metavar="TEXT")
    add("--mapping", type=Path, metavar="FILE", help="the policy's keys and its rate, in YAML")
    add("--rate", type=arguments.positive, metavar="HZ", help="of the actions; as it was trained")
    add("--seconds", type=arguments.positive, default=30.0, help="from the first chunk; default 30")
    add("--timeout", type=arguments.positive, default=60.0, help="for one reply; default 60 s")


def run(options: Namespace) -> dict[str, Any]:
    from msgspec.structs import replace

    import mpact
    from mpact import vla
    from mpact_core.settings import checked_number

    is_gr00t, token = options.server == "gr00t", os.environ.get("MPACT_VLA_TOKEN", "")
    mapping = vla.UNITREE_G1 if is_gr00t else vla.ARMS_AND_HANDS
    if options.mapping:
        mapping = vla.KeyMapping.load(options.mapping)
    if options.rate:
        mapping = replace(mapping, rate_hz=checked_number("--rate", options.rate, 1, 200))
    kind = vla.Gr00tClient if is_gr00t else vla.OpenpiClient
    timeout_s = min(options.timeout, _GREETING_S)
    with (
        mpact.connect() as robot,
        closing(kind(options.address, mapping, token=token, timeout_s=timeout_s)) as client,
    ):
        result = vla.run(
            robot, client, options.instruction, seconds=options.seconds, timeout_s=options.timeout
        )
    return {
        "success": result.success,
        "reason": result.reason,
        "chunks": result.chunks,
        "late": result.late,
        "unusable": result.unusable,
        "median_reply_s": result.median_reply_s if result.reply_times_s else None,
        "hindrances": result.hindrances,
    }
