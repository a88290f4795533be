"""Find things by name, in what the running stack sees or in a saved frame.

Without names it lists every thing that it sees. Positions are in odom, or for a saved frame in the
camera's optical frame (x right, y down, z ahead).
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mpact_bringup import arguments
from mpact_core.errors import InputError

if TYPE_CHECKING:
    from mpact_core.scene import Look

_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("names", nargs="*", metavar="NAME", help='such as lemon or "left cup"')
    parser.add_argument("--frame", type=Path, metavar="FILE", help="a saved frame's .json")
    parser.add_argument("--picture", type=Path, metavar="FILE", help="draw it, as .png or .jpg")
    parser.add_argument("--save", type=Path, metavar="NAME", help="save the frame, for --frame")
    arguments.add_clip(parser)


def run(options: Namespace) -> dict[str, Any]:
    """Report one entry for each name, in order."""
    from mpact_core.files import atomic_path
    from mpact_data.camera_frames import write_frame
    from mpact_perception.picture import draw_look

    if options.picture and options.picture.suffix.lower() not in _PICTURE_SUFFIXES:
        raise InputError(f"{options.picture} must end in .png or .jpg")
    if options.frame:
        look = _look_at_file(options)
    else:
        import mpact

        with mpact.connect() as robot:
            look = robot.look(*options.names)
    if options.picture and look.frame:
        with atomic_path(options.picture) as draft:
            draw_look(look, look.frame).save(draft)
    if options.save and look.frame:
        write_frame(options.save, look.frame)
    return _report(look, in_odom=not options.frame)


def _look_at_file(options: Namespace) -> "Look":
    from mpact_data.camera_frames import frame_files, read_frame
    from mpact_perception.clip import Clip
    from mpact_perception.perception import Perception

    frame = read_frame(options.frame)
    if options.picture and options.picture.resolve() in map(
        Path.resolve, frame_files(options.frame)
    ):
        raise InputError(f"{options.picture} is part of the frame; name another picture")
    return Perception(Clip(options.clip)).look(frame, names=options.names, name_all=True)


def _report(look: "Look", *, in_odom: bool) -> dict[str, Any]:
    import numpy as np

    from mpact_core import g1
    from mpact_core.camera import transformed
    from mpact_core.scene import Answer

    shown_from_odom = np.eye(4) if in_odom else np.linalg.inv(look.odom_from_camera)
    entries = []
    for answer in look.answers or [Answer(thing.name, thing) for thing in look.scene.objects]:
        entry: dict[str, Any] = {"name": answer.name, "found": answer.found is not None}
        if answer.found:
            position_m = transformed(shown_from_odom, answer.found.centre_m).round(4).tolist()
            entry |= {"box": list(answer.found.box_px), "position_m": position_m}
        else:
            entry["reason"] = answer.reason
        entries.append(entry)
    return {
        "objects": entries,
        "frame": g1.ODOM_FRAME if in_odom else "camera",
        "surfaces": len(look.scene.surfaces),
    }
