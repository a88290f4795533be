"""Generate G1 motion to train on: gaits, jumps, kicks, squats and arm motion."""

import argparse
from pathlib import Path
from typing import Any

from mpact_bringup.arguments import positive, seed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, help="the .npz corpus to write")
    parser.add_argument("--minutes", type=positive, default=20.0, help="default: %(default)g")
    parser.add_argument("--seed", type=seed, default=0)
    parser.add_argument(
        "--kinds",
        nargs="+",
        metavar="KIND",
        help="any of walk, run, sprint, jump, fight, squat, stand, arms, dash, spin, hop and "
        "kick (default: all these), and spliced; name one twice to double its share",
    )
    parser.add_argument(
        "--over",
        nargs="+",
        type=Path,
        default=[],
        metavar="CORPUS",
        help="recordings to cut 'spliced' from, and to lay the fast arm motion of 'arms' on",
    )
    parser.add_argument(
        "--split",
        choices=("training", "validation"),
        help="use only that side of --over, so that validation motion stays unseen",
    )


def run(arguments: argparse.Namespace) -> dict[str, Any]:
    from mpact_data.motions import load_clips, split_by_take, write_corpus
    from mpact_data.motions.corpus import require_corpus_path, summary
    from mpact_training.generated_motion import KINDS, generate_clips

    require_corpus_path(arguments.out, arguments.over)
    over = load_clips(arguments.over)
    if arguments.split:
        over = split_by_take(over)[arguments.split == "validation"]
    clips = generate_clips(arguments.minutes, arguments.seed, arguments.kinds or KINDS, over)
    write_corpus(arguments.out, clips)
    return {"out": arguments.out, **summary(clips)}
