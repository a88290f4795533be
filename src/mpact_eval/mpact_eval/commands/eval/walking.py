"""Score walking by a distance or an angle, or docking at a table from a rough place."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("--task", choices=("move", "dock"), default="move")
    parser.add_argument(
        "--objects", metavar="builtin|FOLDER", default="builtin", help="what stands on the table"
    )
    parser.add_argument("--episodes", type=arguments.count, default=50)
    parser.add_argument("--seed", type=arguments.seed, default=0, help="the first episode's seed")
    arguments.add_tracker(parser)


def run(options: Namespace) -> dict[str, Any]:
    """Run the episodes, and report how they ended."""
    from mpact_eval.walking import evaluate_docking, evaluate_moves
    from mpact_sim_bridge.objects.catalogue import open_catalogue

    seeds = range(options.seed, options.seed + options.episodes)
    parameters = {"tracker": str(options.tracker)}
    if options.task == "move":
        return evaluate_moves(seeds, parameters)
    return evaluate_docking(seeds, open_catalogue(options.objects), parameters)
