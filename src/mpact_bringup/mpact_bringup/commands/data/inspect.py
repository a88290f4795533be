"""Summarise and plot hand recordings, as the trainers will see them.

Reads EgoDex, HoloAssist, Humanoid Everyday, xr_teleoperate, LeRobot, plain tables, clips in npz
files, and mpact's own episodes. A damaged recording is named, counted and skipped.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpact_bringup import arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a data set each")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="a .png, .pdf or .svg to write")
    parser.add_argument("--list", action="store_true", help="also give a line for each recording")
    arguments.add_hand_format(parser)


def run(options: Namespace) -> dict[str, Any]:
    from mpact_data.hands.formats import open_dataset
    from mpact_data.hands.survey import DataSetSurvey

    if options.plot:
        from mpact_data.hands.plot import require_plot_path, write_plot

        require_plot_path(options.plot)
    sources = [open_dataset(path, arguments.hand_options(options)) for path in options.paths]
    surveys = list(map(DataSetSurvey, sources))
    if options.plot:
        write_plot(options.plot, surveys)
    return {
        "sources": {
            str(survey.source.path): survey.report()
            | ({"list": survey.rows} if options.list else {})
            for survey in surveys
        },
        "recordings": sum(len(survey.rows) for survey in surveys),
        "skipped": sum(source.skipped for source in sources),
        "plot": options.plot,
    }
