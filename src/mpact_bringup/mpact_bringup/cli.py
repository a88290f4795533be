"""The `mpact` command.

Each module under `commands` is one command. Its docstring is the help, `add_arguments(parser)`
declares its arguments, and `run(arguments)` returns a report, which is printed as text or JSON.
A report whose `success` is false ends with status 1. Heavy imports belong inside `run`, so that
help appears at once. Other packages add their own `commands` under the entry point
`mpact.commands`.
"""

import argparse
import importlib
import json
import logging
import os
import pkgutil
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from importlib.metadata import entry_points
from types import ModuleType
from typing import Any

from mpact_bringup import commands
from mpact_core.errors import MpactError
from mpact_core.processes import ERROR_PREFIX, USER_ERROR_STATUS, interrupt_on_signals

_INTERRUPTED = 130
_EXTRA_OF_MODULE = {
    **dict.fromkeys(
        ["torch", "tensorboard", "tensordict", "rsl_rl", "mujoco_warp", "warp"], "train"
    ),
    **dict.fromkeys(["pink", "mink"], "bench"),
    "open_clip": "open-clip",
    "transformers": "owl-vit",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, print its report, and return the exit status."""
    arguments = command_parser().parse_args(argv)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("mpact").setLevel(logging.INFO)
    interrupt_on_signals()
    if not getattr(arguments, "share_ros", False):  # Unitree's set-up names Cyclone here
        os.environ.pop("RMW_IMPLEMENTATION", None)
    try:
        with redirect_stdout(sys.stderr):  # standard output is for the report alone
            report = arguments.run(arguments)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except (MpactError, OSError) as error:
        return _refuse(str(error))
    except ModuleNotFoundError as error:
        if not (extra := _EXTRA_OF_MODULE.get(error.name or "")):
            raise
        return _refuse(
            f"this command needs {error.name}; in the checkout, run: pip install '.[{extra}]'"
        )
    on_broken_pipe = signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly under `| head`
    print(json.dumps(report, default=str) if arguments.json else _as_text(report), flush=True)
    signal.signal(signal.SIGPIPE, on_broken_pipe)
    return int(report.get("success") is False)


def command_parser() -> argparse.ArgumentParser:
    """The parser of every command that is installed."""
    parser = argparse.ArgumentParser(
        prog="mpact", description="From an instruction and an image to whole-body motion on the G1."
    )
    added = [entry.load() for entry in entry_points(group="mpact.commands")]
    _add_commands(parser, [commands, *added])
    return parser


def _add_commands(parser: argparse.ArgumentParser, packages: Sequence[ModuleType]) -> None:
    """Several packages may add to one group, such as `data`. The first gives its help."""
    modules_by_name: dict[str, list[ModuleType]] = {}
    for package in packages:
        for found in pkgutil.iter_modules(package.__path__):
            module = importlib.import_module(f"{package.__name__}.{found.name}")
            modules_by_name.setdefault(found.name, []).append(module)
    choices = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, modules in sorted(modules_by_name.items()):
        module = modules[0]
        text = module.__doc__ or ""
        command = choices.add_parser(name, help=text.partition("\n")[0], description=text)
        if hasattr(module, "run"):
            if hasattr(module, "add_arguments"):
                module.add_arguments(command)
            command.add_argument("--json", action="store_true", help="print one JSON object")
            command.set_defaults(run=module.run)
        else:
            _add_commands(command, modules)


def _refuse(message: str) -> int:
    print(ERROR_PREFIX + message, file=sys.stderr)
    return USER_ERROR_STATUS


def _as_text(report: Mapping[str, Any], indent: str = "") -> str:
    width = max(map(len, report), default=0)
    lines = []
    for key, value in report.items():
        if isinstance(value, Mapping):
            lines += [f"{indent}{key}", _as_text(value, indent + "  ")]
        elif isinstance(value, list) and value and isinstance(value[0], Mapping):
            lines += [f"{indent}{key}", _as_table(value, indent + "  ")]
        else:
            lines.append(f"{indent}{key:<{width}}  {_as_cell(value)}")
    return "\n".join(lines)


def _as_table(rows: Sequence[Mapping[str, Any]], indent: str) -> str:
    keys = list(dict.fromkeys(key for row in rows for key in row))
    cells = [keys, *([_as_cell(row.get(key)) for key in keys] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(indent + "  ".join(map(str.ljust, line, widths)).rstrip() for line in cells)


def _as_cell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_as_cell, value)) or "-"
    if isinstance(value, float):
        return f"{value:.4g}"
    return "-" if value is None else str(value)
