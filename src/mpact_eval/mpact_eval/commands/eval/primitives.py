"""Score a vocabulary on hand recordings, and write the M-PACT paper's Tables 1 to 3 with plots.

A ratio is median error over median motion, at 6 bits; below 1 beats predicting no change.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments
from mpact_core.errors import InputError

_TABLES = (1, 2, 3)


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("paths", type=Path, nargs="+", metavar="PATH", help="hand recordings, in any format")
    add(
        "--fit",
        choices=("nothing", "decoder", "vocabulary"),
        default="nothing",
        help="what to train on the data's training split first; default: %(default)s",
    )
    add(
        "--magnify",
        type=arguments.positive,
        metavar="FACTOR",
        help="enlarge translations before they are coded, for fine work; gives the headline alone",
    )
    add("--split", choices=("episode", "task"), default="episode", help="what is held out")
    add("--tables", type=int, nargs="*", choices=_TABLES, default=_TABLES, help="default: all")
    add("--out", type=Path, default=Path("outputs/primitives"), help="default: %(default)s")
    add("--steps", type=arguments.count, default=3000, help="of each fit; default: %(default)s")
    add("--seed", type=arguments.seed, default=0)
    add(
        "--recordings",
        type=arguments.count,
        default=2000,
        help="a larger source is sampled down to this many; default: %(default)s",
    )
    add(
        "--images",
        type=arguments.count,
        default=1000,
        help="how many of a source's images Table 3 reads; default: %(default)s",
    )
    arguments.add_planner_bundles(parser, "primitives")
    arguments.add_clip(parser)
    arguments.add_hand_format(parser)


def run(options: Namespace) -> dict[str, Any]:
    """Score the vocabulary, and write the tables."""
    from mpact_data.hands.formats import open_dataset
    from mpact_eval.primitives.corpus import SplitRecordings
    from mpact_eval.primitives.fitting import Fitting
    from mpact_eval.primitives.tables import Evaluation
    from mpact_perception.clip import Clip
    from mpact_training.primitives.codec import MagnifyingCodec
    from mpact_training.primitives.vocabulary import Vocabulary

    vocabulary = Vocabulary(options.primitives)
    if options.magnify:
        if options.fit != "nothing":
            raise InputError("--magnify is for a frozen vocabulary; leave --fit out")
        vocabulary.codec = MagnifyingCodec(**vars(vocabulary.codec), factor=options.magnify)
        options.tables = []
    sources = [open_dataset(path, arguments.hand_options(options)) for path in options.paths]
    fitting = Fitting(vocabulary, options.fit, options.steps, options.seed)
    options.out.mkdir(parents=True, exist_ok=True)
    corpora = [
        SplitRecordings.read(s, options.split, options.seed, options.recordings) for s in sources
    ]
    evaluation = Evaluation(corpora, fitting)
    tables = evaluation.write(options.out, options.tables, Clip(options.clip), options.images)
    return {**evaluation.headline(), "folder": options.out, **tables}
