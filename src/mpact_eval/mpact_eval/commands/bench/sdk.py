"""CPU time a message: mpact's wire code beside the stock SDK path, with the bytes compared."""

from argparse import ArgumentParser, Namespace
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--messages", type=arguments.count, default=2000, help="each way")
    parser.add_argument("--seed", type=arguments.seed, default=0)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_eval.benchmarks.sdk import compare_with_sdk

    return compare_with_sdk(options.messages, options.seed)
