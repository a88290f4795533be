"""From an episode to a demonstration: the hands in odom, and the things before and after."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pinocchio as pin
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bodies import RobotSettings
from mpact_core.errors import InputError
from mpact_core.hand import HandState
from mpact_core.kinematics import Kinematics
from mpact_core.rotations import matrix_from_quat
from mpact_core.scene import Look, Surface
from mpact_data.episodes import Episode
from mpact_data.hands.robot import motion_of_joints
from mpact_data.limits import require_size
from mpact_perception.clip import Clip
from mpact_perception.perception import Perception
from mpact_perception.recognition import Thing, things_in
from mpact_planner.manipulation.contact import lengths
from mpact_planner.manipulation.grasps import fingertips_m
from mpact_planner.taught.layout import TaskFrame

_SMOOTHING_S = 0.08  # removes tremor
_AT_A_THING_M, _BUSY_M = 0.1, 0.05
_WALKED_M, _TURNED_RAD = 0.15, 0.35
_LATEST_FIRST_FRAME_S = 1.5


@dataclass(frozen=True, eq=False)
class Demonstration:
    """One episode. Sides are the robot's own, and hands are as they were commanded."""

    name: str
    fps: float
    pelvis_m: Floats  # at the start
    pelvis_quat_wxyz: Floats
    in_torso: dict[g1.Side, HandState]
    in_odom: dict[g1.Side, HandState]  # smoothed
    squeeze_m: dict[g1.Side, Floats]
    sides: list[g1.Side]  # the hands that came to a thing
    tables: list[Surface]
    before: list[Thing]
    after: list[Thing]

    @property
    def frame(self) -> TaskFrame:
        """Mirrored if the left hand worked alone."""
        is_mirrored = self.sides == ["left"]
        return TaskFrame.under(self.pelvis_m, self.pelvis_quat_wxyz, is_mirrored=is_mirrored)


def read_demonstration(path: Path) -> Demonstration:
    """Raises an InputError that says why an episode cannot teach."""
    require_size(path.stat().st_size)
    episode = Episode.load(path)
    if episode.declined:
        raise InputError("it is marked as declined")
    if episode.joint_rad is None or episode.base is None or len(episode.depths) < 2:
        raise InputError("it has no depth; record with mpact teleop, or mpact data record")
    if min(episode.depths) / episode.fps > _LATEST_FIRST_FRAME_S:
        raise InputError(f"it has no depth in its first {_LATEST_FIRST_FRAME_S:g} s")
    if (len(episode.imitate) - max(episode.depths)) / episode.fps > _LATEST_FIRST_FRAME_S:
        raise InputError(f"it has no depth in its last {_LATEST_FIRST_FRAME_S:g} s")
    base, measured_rad = episode.base, episode.joint_rad[:, 0]
    forward = matrix_from_quat(base.quat_wxyz)[:, :2, 0]
    has_walked = lengths((base.position_m - base.position_m[0])[:, :2]).max() > _WALKED_M
    if has_walked or lengths(forward - forward[0]).max() > _TURNED_RAD:
        raise InputError("the robot walks in it, and a taught task is done standing")

    first, last = (_look(episode, frame) for frame in (min(episode.depths), max(episode.depths)))
    before = things_in(first)
    if not before:
        raise InputError("its first frame shows nothing on a table")
    motion, kinematics = (
        motion_of_joints(episode.joint_rad, episode.domain),
        _kinematics(episode.body),
    )
    torsos = []
    for position_m, quat_wxyz, joint_rad in zip(
        base.position_m, base.quat_wxyz, measured_rad, strict=True
    ):
        kinematics.update(joint_rad)
        pelvis = pin.SE3(matrix_from_quat(quat_wxyz), position_m)
        torsos.append((pelvis * kinematics.pelvis_from(g1.TORSO_FRAME)).homogeneous)
    in_odom = {
        side: _smoothed(_moved(hand, np.array(torsos)), _SMOOTHING_S * episode.fps)
        for side, hand in motion.commanded.items()
    }
    tree = KDTree(np.concatenate([thing.seen.points_m[::4] for thing in before]))
    tips_m = {side: fingertips_m(hand, side)[::5] for side, hand in in_odom.items()}
    sides = [
        side
        for side in g1.SIDES
        if lengths(np.ptp(tips_m[side], axis=0)) > _BUSY_M
        and tree.query(tips_m[side])[0].min() < _AT_A_THING_M
    ]
    if not sides:
        raise InputError("no hand comes to a thing that its first frame shows")
    return Demonstration(
        path.name,
        episode.fps,
        base.position_m[0],
        base.quat_wxyz[0],
        dict(motion.commanded),
        in_odom,
        {
            s: (motion.measured[s].aperture_m - motion.commanded[s].aperture_m)[:, 0]
            for s in g1.SIDES
        },
        sides,
        [surface for surface in first.scene.surfaces if not surface.is_floor],
        before,
        things_in(last),
    )


def _look(episode: Episode, frame: int) -> Look:
    """Afresh, as a running task looks before it begins and to check its work."""
    assert episode.joint_rad is not None
    perception = _perception(episode.hands, episode.body)
    perception.forget()
    return perception.look(episode.camera_frame(frame), episode.joint_rad[frame, 0])


@cache
def _perception(hands: g1.Hands, body: str) -> Perception:
    return Perception(Clip(""), RobotSettings(hands=hands, body=body))  # no model is ever loaded


@cache
def _kinematics(body: str) -> Kinematics:
    return Kinematics("dex3", body)


def _moved(hand: HandState, new_from_old: Floats) -> HandState:
    turns = new_from_old[:, :3, :3]
    position_m = np.einsum("nij,nj->ni", turns, hand.position_m) + new_from_old[:, :3, 3]
    return HandState(position_m, turns @ hand.rotation, hand.aperture_m)


def _smoothed(hand: HandState, frames: float) -> HandState:
    rough = HandState.from_vector(gaussian_filter1d(hand.vector(), frames, axis=0, mode="nearest"))
    rotation = Rotation.from_matrix(rough.rotation).as_matrix()
    return HandState(rough.position_m, rotation, rough.aperture_m)
