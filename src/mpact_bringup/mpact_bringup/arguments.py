"""Arguments that the commands share."""

import argparse
import math
from collections.abc import Iterable
from dataclasses import Field
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from mpact_bringup.graph import installed_parameters
from mpact_data.hands.options import DEFAULT_OPTIONS, FingerOrder, HandOptions, HandType
from mpact_planner.settings import SHIPPED_MODELS
from mpact_policy.settings import SHIPPED_LIBRARY, SHIPPED_TRACKER

if TYPE_CHECKING:
    from mpact.choreographies import ClipChoice

MODEL_PARAMETERS = (
    "tracker",
    "library",
    "policy",
    "language",
    "predictor",
    "state_predictor",
    "decoder",
    "clip_folder",
    "provider",
    "places",
)
ROBOT_PARAMETERS = ("interface", "control", "hands", "body", "camera", "loopback_domain")
_FLAGS = {"control": "--mode", "clip_folder": "--clip"}


def add_setting(parser: argparse._ActionsContainer, field: Field[Any]) -> None:
    """The flag for one field of a settings class. Its value is None unless it is given."""
    reading: dict[str, Any] = {"type": type(field.default), "choices": field.metadata["choices"]}
    if isinstance(field.default, bool):
        reading = {"action": argparse.BooleanOptionalAction}
    text = field.metadata["description"]
    if not isinstance(field.default, str):  # texts are mostly paths, or depend on the command
        text += f" (default: {field.default})"
    flag = _FLAGS.get(field.name, f"--{field.name.replace('_', '-')}")
    parser.add_argument(flag, dest=field.name, help=text, **reading)


def given_settings(options: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    """The values of those of the settings whose flags were given."""
    values = {name: getattr(options, name) for name in names}
    return {name: value for name, value in values.items() if value is not None}


def add_parameters(parser: argparse.ArgumentParser, *names: str, file: bool = True) -> None:
    """A flag for each of these node parameters, with its description and choices."""
    parameters = installed_parameters()
    for name in names:
        add_setting(parser, parameters[name])
    if file:
        parser.add_argument(
            "--params-file", type=Path, metavar="FILE", help="A ROS parameter file."
        )
    parser.set_defaults(parameter_names=names)


def given_parameters(options: argparse.Namespace) -> dict[str, Any]:
    """The node parameters that were given as flags."""
    return given_settings(options, options.parameter_names)


def add_tracker(parser: argparse.ArgumentParser) -> None:
    """`--tracker`, for commands that run no graph."""
    _add_bundle(parser, SHIPPED_TRACKER)


def add_library(parser: argparse.ArgumentParser) -> None:
    """`--library`, for commands that run no graph."""
    _add_bundle(parser, SHIPPED_LIBRARY)


def add_planner_bundles(parser: argparse.ArgumentParser, *kinds: str) -> None:
    """A flag for each of these kinds of the planner's bundles."""
    for kind in kinds:
        _add_bundle(parser, SHIPPED_MODELS / kind)


def _add_bundle(parser: argparse.ArgumentParser, shipped: Path) -> None:
    parser.add_argument(
        f"--{shipped.name.replace('_', '-')}",
        type=Path,
        default=shipped,
        metavar="BUNDLE",
        help="default: shipped",
    )


def add_motion_format(parser: argparse._ActionsContainer) -> None:
    """What a motion file may not say of itself."""
    parser.add_argument("--fps", type=positive, help="the rate of files that state none (CSV)")
    add_quaternion_order(parser)


def add_clip_choice(parser: argparse._ActionsContainer) -> None:
    """For the commands that take a part of a motion file."""
    parser.add_argument(
        "--only", metavar="NAME", help="the clip of this name or pattern, of a file with several"
    )
    parser.add_argument(
        "--start", type=not_negative, default=0.0, metavar="S", help="leave out what comes before"
    )
    parser.add_argument("--end", type=positive, metavar="S", help="leave out what comes after")


def clip_choice(options: argparse.Namespace) -> "ClipChoice":
    """What `add_motion_format` and `add_clip_choice` were given."""
    from mpact.choreographies import ClipChoice

    return ClipChoice(options.fps, options.quaternion, options.only, options.start, options.end)


def add_quaternion_order(parser: argparse._ActionsContainer) -> None:
    """`--quaternion`, for motion files."""
    parser.add_argument(
        "--quaternion",
        choices=("xyzw", "wxyz"),
        help="their quaternion order; needed only where the motion does not settle it",
    )


def add_hand_format(parser: argparse.ArgumentParser) -> None:
    """What hand recordings may not say of themselves."""
    group = parser.add_argument_group("what hand recordings may not say (docs/hand-data.md)")
    group.add_argument("--hand-type", choices=get_args(HandType), help="the robot's hands")
    group.add_argument(
        "--right-dex3",
        choices=get_args(FingerOrder),
        help="which finger follows the thumb; default: as named, or else middle-first",
    )
    group.add_argument(
        "--finger-range",
        nargs=2,
        type=float,
        metavar=("CLOSED", "OPEN"),
        help="what a closed and an open hand read, if not the usual values",
    )
    group.add_argument("--fps", type=positive, help="the true rate of files without timestamps")
    group.add_argument("--camera", metavar="NAME", help="default: the head's, or else the first")
    group.add_argument("--task-text", metavar="TEXT", help="the task of every recording")
    group.add_argument(
        "--wrist-axes",
        default=DEFAULT_OPTIONS.wrist_axes,
        metavar="FINGERS,THUMB",
        help="where a table's wrist axes point, as in --wrist-axes=-y,x; default: %(default)s",
    )
    group.add_argument(
        "--arm-scale",
        type=positive,
        default=DEFAULT_OPTIONS.arm_scale,
        help="a table's arm length per human arm length; default: %(default)g",
    )


def hand_options(options: argparse.Namespace) -> HandOptions:
    """The values of `add_hand_format`'s flags."""
    return HandOptions(**{name: getattr(options, name) for name in vars(DEFAULT_OPTIONS)})


def add_clip(parser: argparse.ArgumentParser) -> None:
    """`--clip`, for machines without internet."""
    parser.add_argument(
        "--clip", default="", metavar="FOLDER", help="CLIP's files, in place of a download"
    )


def add_training(parser: argparse.ArgumentParser, steps: int) -> None:
    """What every trainer takes: where to write, how long, and a seed."""
    parser.add_argument("--out", type=Path, required=True, metavar="BUNDLE", help="folder to write")
    parser.add_argument("--steps", type=count, default=steps, help="default: %(default)s")
    parser.add_argument("--seed", type=seed, default=0)


def count(text: str) -> int:
    """An argument that is a whole number from 1 up."""
    return _at_least(int(text), 1)


def seed(text: str) -> int:
    """An argument that is a whole number from 0 up."""
    return _at_least(int(text), 0)


def positive(text: str) -> float:
    """An argument that is a finite number above 0."""
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"must be a finite number above 0, not {text}")
    return float(text)


def not_negative(text: str) -> float:
    """An argument that is a finite number from 0 up."""
    return 0.0 if float(text) == 0 else positive(text)


def _at_least(value: int, minimum: int) -> int:
    if value < minimum:
        raise argparse.ArgumentTypeError(f"must be at least {minimum}, not {value}")
    return value
