"""Gather G1 motion files into one 50 Hz corpus.

Reads CSV, the npz files of BeyondMimic, mjlab and holosoma, GMR's pickles, and other corpora.
"""

import argparse
from pathlib import Path
from typing import Any

from mpact_bringup.arguments import add_motion_format


def add_motion_arguments(parser: argparse.ArgumentParser) -> None:
    """For every command that reads G1 motion."""
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="files or folders")
    add_motion_format(parser)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_motion_arguments(parser)
    parser.add_argument("--out", type=Path, required=True, help="the .npz corpus to write")
    parser.add_argument(
        "--clean",
        action="store_true",
        help="put the soles on the floor, and cut stretches that lie down, race or jerk",
    )


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from mpact_data.motions import load_clips, write_corpus
    from mpact_data.motions.cleaning import cleaned
    from mpact_data.motions.corpus import require_corpus_path, summary

    require_corpus_path(arguments.out, arguments.paths)
    clips = load_clips(arguments.paths, arguments.fps, arguments.quaternion)
    clips, changes = cleaned(clips) if arguments.clean else (clips, {})
    write_corpus(arguments.out, clips)
    return {**changes, "out": arguments.out, **summary(clips)}
