"""Retarget human BVH or AMC motion to the G1, put it on the floor, and report what was cut."""

import argparse
from pathlib import Path
from typing import Any

from mpact_core import g1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="files or folders")
    parser.add_argument("--out", type=Path, required=True, help="the .npz corpus to write")
    parser.add_argument(
        "--up",
        choices=("x", "y", "z"),
        help="the files' vertical axis; needed only where the performer does not stand",
    )
    parser.add_argument(
        "--hands", choices=g1.HANDS, default="dex3", help="those to keep clear of the body"
    )


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from mpact_data.motions.cleaning import cleaned
    from mpact_data.motions.corpus import require_corpus_path, summary, write_corpus
    from mpact_data.motions.retarget import retarget_files

    require_corpus_path(arguments.out, arguments.paths)
    clips, changes = cleaned(retarget_files(arguments.paths, arguments.up, arguments.hands))
    write_corpus(arguments.out, clips)
    return {**changes, "out": arguments.out, **summary(clips)}
