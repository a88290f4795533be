"""The landmarks of a captured human, whatever the skeleton's names, unit, axes and rest pose."""

import re
from dataclasses import dataclass

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_data.motions.readers.bvh import Capture, Joint

# Only a limb's end is found by name, since "shoulder" and "hip" mean other joints in other rigs.
_ENDS = {"leg": "foot|ankle", "arm": "hand|wrist"}
_HELPER = re.compile("twist|roll", re.IGNORECASE)
_CLEARLY_UP = 0.7  # the least share of the mean foot-to-hip direction along one axis


@dataclass(frozen=True)
class Human:
    """Lengths are in legs (thigh plus shin), and z is up. Pairs are left, then right."""

    leg: Floats  # (2, 3, frames, 3): hip, knee and ankle
    arm: Floats  # (2, 3, frames, 3): shoulder, elbow and wrist
    pelvis: Floats  # (frames, 3, 3), with x forward, y left and z up
    torso: Floats
    foot: Floats  # (2, frames, 3, 3), level when the foot is flat on the floor


def landmarks(capture: Capture, up: str | None = None) -> Human:
    """`up` is the file's vertical axis, for a capture in which the body does not show it."""
    legs, arms = ([_limb(capture, side, limb) for side in g1.SIDES] for limb in _ENDS)
    leg, arm = (
        np.array([[capture.pose(joint)[0] for joint in limb] for limb in pair])
        for pair in (legs, arms)
    )
    lengths = [np.linalg.norm(np.diff(pair, axis=1), axis=-1) for pair in (leg, arm)]
    if min(length.min() for length in lengths) == 0:
        raise InputError("a bone of its arms or legs has no length; export it again")
    world = _z_up(leg, up)
    leg_length = np.median(lengths[0].sum(axis=1))

    root, chest = _fork(legs[0][0], legs[1][0]), _fork(arms[0][0], arms[1][0])
    root_position, root_rotation = capture.pose(root)
    collar = [limb[0].lineage()[len(chest.lineage())] for limb in arms]
    spine = np.mean([capture.pose(joint)[0] for joint in collar], axis=0) - root_position
    # At rest a spine is straight, so it shows which way is up in the root's own axes.
    rest_spine = np.sum([joint.offset for joint in chest.lineage()[len(root.lineage()) :]], axis=0)
    rest_spine = rest_spine + np.mean([joint.offset for joint in collar], axis=0)
    pelvis = _frame(leg[0, 0] - leg[1, 0], root_rotation @ rest_spine)
    torso = _frame(arm[0, 0] - arm[1, 0], spine)
    foot = np.array([_sole_frame(capture, limb[2], world[2], pelvis) for limb in legs])
    return Human(
        *(points @ world.T / leg_length for points in (leg, arm)),
        *(world @ rotation for rotation in (pelvis, torso, foot)),
    )


def _limb(capture: Capture, side: g1.Side, limb: str) -> list[Joint]:
    """A limb's three joints, from the trunk outwards."""
    mark = f"({side}|{side[0]})"
    pattern = f"{mark}({_ENDS[limb]})|({_ENDS[limb]}){mark}"
    for joint in capture.joints:
        words = re.findall("[a-z]+", joint.name.lower())
        if any(re.fullmatch(pattern, "".join(words[skip:])) for skip in range(len(words))):
            chain = [link for link in joint.lineage()[1:] if not _HELPER.search(link.name)]
            if len(chain) >= 3:
                return chain[-3:]
    example = f"{side.title()}{_ENDS[limb].split('|')[0].title()}"
    raise InputError(f"its skeleton has no {side} {limb}; name the joint at its end {example}")


def _fork(left: Joint, right: Joint) -> Joint:
    shared = [a for a, b in zip(left.lineage()[:-1], right.lineage()[:-1], strict=False) if a is b]
    if not shared:
        raise InputError("its limbs belong to several skeletons; export one performer a file")
    return shared[-1]


def _z_up(leg: Floats, up: str | None) -> Floats:
    """The rotation from the file's axes to ours."""
    if up is None:
        upward = unit(leg[:, 0] - leg[:, 2]).mean(axis=(0, 1))
        axis = 1 + int(upward[1:].argmax())
        if upward[axis] < _CLEARLY_UP:
            raise InputError("the performer does not stand, so say which axis is up: --up y or z")
    else:
        axis = "xyz".index(up)
    return np.roll(np.eye(3), 2 - axis, axis=0)


def _sole_frame(capture: Capture, ankle: Joint, up: Floats, pelvis: Floats) -> Floats:
    """The foot is taken to be flat in the frames in which it is lowest and stillest."""
    position, rotation = capture.pose(ankle)
    speed = np.linalg.norm(np.gradient(position, axis=0), axis=1)
    ranks = np.argsort(np.argsort([speed, position @ up], axis=1), axis=1).sum(axis=0)
    planted = np.argsort(ranks)[: len(ranks) // 6 + 1]
    own_up = np.median(up @ rotation[planted], axis=0)
    own_left = np.median(np.vecmat(pelvis[planted, :, 1], rotation[planted]), axis=0)
    for toe in (joint for joint in capture.joints if joint.parent is ankle):
        if np.linalg.norm(across := np.cross(own_up, toe.offset)) > np.linalg.norm(toe.offset) / 2:
            own_left = across
    level_left = own_left - unit(own_up) * (own_left @ unit(own_up))
    return rotation @ _frame(level_left, own_up)


def _frame(left: Floats, upward: Floats) -> Floats:
    y_axis = unit(left)
    x_axis = unit(np.cross(y_axis, upward))
    return np.stack([x_axis, y_axis, np.cross(x_axis, y_axis)], axis=-1)


def unit(vector: Floats) -> Floats:
    """The directions of vectors along the last axis."""
    direction: Floats = vector / np.linalg.norm(vector, axis=-1, keepdims=True).clip(1e-12)
    return direction
