"""Segment, tokenize and train on generated hand motion at the paper's scale.

It runs the code of `mpact train primitives`, for one pass over the segments. They take 0.4 kB each
on disk while it runs. Repeat a command to resume its run.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments
from mpact_training.commands.train.skills import add_machine_arguments, joined

_SEGMENTS_A_MINUTE = 83  # of generated motion, once a tenth is held out; a little under the truth


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--segments", type=arguments.count, default=3_000_000, help="default: %(default)s")
    add("--out", type=Path, metavar="BUNDLE", help="default: outputs/scale-SEGMENTS")
    add("--seed", type=arguments.seed, default=0)
    add_machine_arguments(parser)


def run(options: Namespace) -> dict[str, Any]:
    import math
    import resource
    import time

    from mpact_training.primitives.generated import GeneratedMotion
    from mpact_training.primitives.tokenizing import BATCH
    from mpact_training.primitives.training import train_vocabulary

    started_s = time.monotonic()
    out = options.out or Path(f"outputs/scale-{options.segments}")
    source = GeneratedMotion(options.segments / _SEGMENTS_A_MINUTE, options.seed)
    with joined(options) as ranks:
        steps = math.ceil(1.05 * options.segments / (BATCH * ranks.count))
        report = train_vocabulary([source], out, ranks, steps=steps, seed=options.seed)
    return {
        "segments": report.pop("training_segments"),
        "wall_s": time.monotonic() - started_s,
        "cpu_s": time.process_time(),
        "peak_memory_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
        **report,
    }
