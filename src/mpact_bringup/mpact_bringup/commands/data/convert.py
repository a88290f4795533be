"""Gather G1 motion files into one 50 Hz corpus.

Reads CSV, the npz files of BeyondMimic, mjlab and holosoma, the pickles of GMR, legged_lab and
ASAP, and other corpora.
"""

import argparse
from pathlib import Path
from typing import Any

from mpact_bringup.arguments import add_clip_choice, add_motion_format


def add_motion_arguments(parser: argparse.ArgumentParser) -> None:
    """For every command that reads G1 motion."""
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="files or folders")
    add_motion_format(parser)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_motion_arguments(parser)
    add_clip_choice(parser)
    parser.add_argument("--out", type=Path, required=True, help="the .npz corpus to write")
    parser.add_argument(
        "--clean",
        action="store_true",
        help="put the soles on the floor, and cut stretches that lie down, race or jerk",
    )


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from mpact_data.motions.cleaning import cleaned
    from mpact_data.motions.corpus import require_corpus_path, summary, write_corpus
    from mpact_data.motions.editing import chosen, trimmed
    from mpact_data.motions.loading import load_motion

    require_corpus_path(arguments.out, arguments.paths)
    loaded = load_motion(arguments.paths, arguments.fps, arguments.quaternion)
    clips = chosen(loaded.clips, arguments.only)
    clips = [trimmed(clip, arguments.start, arguments.end) for clip in clips]
    clips, changes = cleaned(clips) if arguments.clean else (clips, {})
    write_corpus(arguments.out, clips)
    left_out = {"skipped": loaded.skipped, "glitches": list(map(str, loaded.glitches))}
    return {**changes, **left_out, "out": arguments.out, **summary(clips)}
