"""Explain a recording: its time line, plots round each fault, and a video of the last seconds."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any


def add_arguments(parser: ArgumentParser) -> None:
    """The recording, and where its report goes."""
    parser.add_argument(
        "log",
        type=Path,
        nargs="?",
        help="an .mcap file, or a folder for its newest; by default, the newest of all",
    )
    parser.add_argument(
        "--out", type=Path, metavar="FOLDER", help="NAME_report in this folder, unless told"
    )


def run(options: Namespace) -> dict[str, Any]:
    """Write the report, and summarise it."""
    from mpact_tools.recording import newest_recording
    from mpact_tools.report.writing import write_report
    from mpact_tools.settings import RecorderSettings

    log = options.log or Path(RecorderSettings().recordings)
    if log.is_dir() or not options.log:
        log = newest_recording(log)
    return {"recording": log, **write_report(log, options.out or Path(f"{log.stem}_report"))}
