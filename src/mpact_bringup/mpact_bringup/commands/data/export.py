"""Write a folder of recorded episodes as a LeRobot v3.0 data set."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="episodes from: mpact data record")
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the data set")


def run(options: Namespace) -> dict[str, Any]:
    from mpact_data.hands.lerobot_writer import write_lerobot

    return write_lerobot(options.folder, options.out)
