"""Adding the world of a user's own MuJoCo file to the robot's."""

from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import mujoco

from mpact_core import g1
from mpact_core.errors import InputError
from mpact_sim_bridge.robot import DRAWN_GROUP, FURNITURE_GROUP, HIDDEN_GROUP

MAX_MJCF_BYTES, MAX_GEOMS = 5_000_000, 5000
_SHOWN_BY_MUJOCO = range(3)  # the groups that its viewer draws


def attach_mjcf(spec: mujoco.MjSpec, path: Path, prefix: str) -> None:
    """Take over the bodies and their assets, but not the file's G1, floor, lights or motors."""
    if not path.is_file():
        raise InputError(f"there is no MuJoCo file {path}")
    if path.stat().st_size > MAX_MJCF_BYTES:
        raise InputError(f"{path} may have at most {MAX_MJCF_BYTES} bytes")
    try:
        with suppress(ElementTree.ParseError, RecursionError):  # MuJoCo will say what is wrong
            # MuJoCo would take minutes to make 100,000 copies, before they could be counted.
            _require_few_geoms(_most_copies(ElementTree.parse(path).getroot()))
        world = mujoco.MjSpec.from_file(str(path))
        _require_few_geoms(len(world.geoms))
        _strip(world)
        _regroup(world)
        world.option = spec.option  # the tracker was trained with these
        spec.attach(world, prefix=prefix, frame=spec.worldbody.add_frame())
    except ValueError as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from error


def _require_few_geoms(count: int) -> None:
    if count > MAX_GEOMS:
        raise ValueError(f"it may have at most {MAX_GEOMS} geoms, with those that it replicates")


def _most_copies(element: ElementTree.Element) -> int:
    """How often `replicate`, which may be nested, repeats anything in an element."""
    count = int(element.get("count", 1)) if element.tag == "replicate" else 1
    return count * max(map(_most_copies, element), default=1)


def _strip(world: mujoco.MjSpec) -> None:
    for element in (*world.keys, *world.sensors, *world.actuators, *world.lights):
        world.delete(element)
    for body in world.worldbody.bodies:
        if {joint.name for joint in body.find_all("joint")} & set(g1.BODY_JOINTS):
            world.delete(body)
    for geom in world.worldbody.geoms:
        is_level = geom.quat[0] == 1 and geom.alt.type == mujoco.mjtOrientation.mjORIENTATION_QUAT
        if geom.type == mujoco.mjtGeom.mjGEOM_PLANE and is_level and geom.pos[2] == 0:
            world.delete(geom)
    for number, body in enumerate(world.worldbody.bodies):
        body.name = body.name or f"body {number + 1}"


def _regroup(world: mujoco.MjSpec) -> None:
    """Draw what MuJoCo's viewer would, and count all that stands still as furniture."""
    moving = [body for body in world.worldbody.bodies if body.find_all("joint")]
    in_motion = [geom for body in moving for geom in body.find_all("geom")]
    for geom in world.geoms:
        is_drawn = geom.group in _SHOWN_BY_MUJOCO
        geom.group = DRAWN_GROUP if is_drawn else HIDDEN_GROUP
        if geom not in in_motion and (geom.contype or geom.conaffinity):
            geom.group = FURNITURE_GROUP
            if not is_drawn:
                geom.rgba[3] = 0
