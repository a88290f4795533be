"""Count the labelled sentences that are understood, declined and misread.

Each line of FILE is like {"text": "turn around", "steps": [{"do": "move", "turn_deg": 180}]}, with
null for the steps of a sentence that must be declined.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", type=Path, metavar="FILE", help="default: the shipped held-out set"
    )
    parser.add_argument(
        "--list",
        choices=("misread", "declined"),
        help="also show the sentences that were misread, or the orders that were declined",
    )
    arguments.add_library(parser)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_core.bundle import Bundle
    from mpact_core.steps import describe
    from mpact_eval.sentences import HELD_OUT, read_labelled, score

    library = Bundle.load(options.library, "library")["loops"]
    scores = score(read_labelled(options.file or HELD_OUT), library)
    orders = [scored.verdict for scored in scores if scored.label.steps]
    others = [scored.verdict for scored in scores if not scored.label.steps]
    report: dict[str, Any] = {
        "orders": len(orders),
        "understood": orders.count("understood"),
        "understood_rate": orders.count("understood") / len(orders) if orders else None,
        "orders_declined": orders.count("declined"),
        "others": len(others),
        "others_declined": others.count("declined"),
        "misread": (orders + others).count("misread"),
    }
    if options.list:
        report["sentences"] = [
            {
                "text": scored.label.text,
                "label": "; ".join(map(describe, scored.label.steps or ())) or "declined",
                "instead": "; ".join(map(describe, scored.steps)) or scored.reason,
            }
            for scored in scores
            if scored.verdict == options.list and (scored.label.steps or scored.steps)
        ]
    return report
