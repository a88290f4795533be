"""Acclaim files, as the CMU database publishes them: an ASF skeleton, and an AMC file a take."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_data.motions.readers.bvh import Capture, Joint

CMU_FPS = 120.0  # the format states no rate


@dataclass(frozen=True)
class _Bone:
    reach: Floats  # from its joint to its end, at rest
    axes: Rotation  # those about which it turns
    channels: list[str]


def read_amc(path: Path, fps: float = CMU_FPS) -> Capture:
    """A take such as 127_03.amc, on the skeleton 127.asf or the only other one beside it."""
    skeleton = _skeleton_beside(path).read_text().lower()
    if re.search(r"angle\s+rad", skeleton):
        raise InputError("its skeleton gives angles in radians; export it in degrees")
    bones, values = _bones(skeleton), _values(path.read_text().lower())
    joints = {"root": Joint("root", None)}
    for line in skeleton.partition(":hierarchy")[2].splitlines():
        parent, *children = line.split() or [""]
        joints |= {name: Joint(name, joints[parent], bones[parent].reach) for name in children}

    frames = len(values["root"])
    columns: list[Floats] = []
    for name, joint in joints.items():
        bone = bones[name]
        given = dict(zip(bone.channels, np.transpose(values.get(name, [])), strict=True))
        angles_deg = np.column_stack([given.get(f"r{axis}", np.zeros(frames)) for axis in "xyz"])
        turn = bone.axes * Rotation.from_euler("xyz", angles_deg, degrees=True) * bone.axes.inv()
        found = {f"{axis}position": given[f"t{axis}"] for axis in "xyz" if f"t{axis}" in given}
        turn_deg = turn.as_euler("ZYX", degrees=True, suppress_warnings=True)
        found |= dict(zip(("zrotation", "yrotation", "xrotation"), turn_deg.T, strict=True))
        joint.columns = {channel: len(columns) + index for index, channel in enumerate(found)}
        columns += found.values()
    return Capture(list(joints.values()), np.column_stack(columns), fps)


def _skeleton_beside(take: Path) -> Path:
    skeletons = [path for path in take.parent.iterdir() if path.suffix.lower() == ".asf"]
    subject = take.stem.partition("_")[0]
    fitting = [path for path in skeletons if path.stem in (take.stem, subject)] or skeletons
    if len(fitting) != 1:
        raise InputError(f"it needs its skeleton; put that beside it as {subject}.asf")
    return fitting[0]


def _bones(skeleton: str) -> dict[str, _Bone]:
    def fields(section: str) -> dict[str, list[str]]:
        return {words[0]: words[1:] for line in section.splitlines() if (words := line.split())}

    root, _, rest = skeleton.partition(":root")[2].partition(":bonedata")
    bones = {"root": _Bone(np.zeros(3), Rotation.identity(), fields(root)["order"])}
    for section in re.findall(r"\bbegin\b(.*?)\bend\b", rest.partition(":hierarchy")[0], re.DOTALL):
        bone = fields(section)
        *axis_deg, order = bone["axis"]
        (name,), channels = bone["name"], bone.get("dof", [])
        if order != "xyz" or channels != sorted(channels):
            raise InputError(f"the bone {name} does not turn in the order XYZ; convert it to BVH")
        reach = np.array(bone["direction"], float) * float(bone["length"][0])
        axes = Rotation.from_euler("xyz", np.array(axis_deg, float), degrees=True)
        bones[name] = _Bone(reach, axes, channels)
    return bones


def _values(take: str) -> dict[str, list[Floats]]:
    """Each bone's channels, frame by frame."""
    values: dict[str, list[Floats]] = {}
    for line in take.splitlines():
        name, *numbers = line.split() or [""]
        if numbers and name[0] not in "#:":
            values.setdefault(name, []).append(np.array(numbers, float))
    if "root" not in values or len({len(rows) for rows in values.values()}) != 1:
        raise InputError("it is empty or cut off in the middle of a frame; copy it again")
    return values
