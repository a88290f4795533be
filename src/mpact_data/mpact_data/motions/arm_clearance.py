"""Moving a motion's arms clear of the body and of each other, with the hands that are fitted.

Captured and generated motion knows nothing of the robot's bulk: its hands hang where a Dex3's
thumb is inside the hip. The shoulders and elbows get the least smooth change that opens a gap.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product

import coal
import numpy as np
import pinocchio as pin
from scipy import sparse
from scipy.linalg import solveh_banded
from scipy.spatial import ConvexHull

from mpact_core import g1
from mpact_core.arrays import Floats, Ints
from mpact_core.description import joint_limits, urdf
from mpact_core.hulls import convex_shapes
from mpact_core.motion import JOINTS
from mpact_core.whole_body import whole_body

MOST_CHANGE_RAD = 0.8  # any more, and it would be another motion

# The gap that each part of an arm keeps. It grows with the error that tracking leaves there.
_GAP_M = {"shoulder_yaw": 0.005, "elbow": 0.015, "wrist_pitch": 0.02, "wrist_yaw": 0.03}
_BODY_LINKS = (
    g1.PELVIS_FRAME,
    g1.TORSO_FRAME,
    *(
        f"{side}_{part}_link"
        for side in g1.SIDES
        for part in ("hip_pitch", "hip_roll", "hip_yaw", "knee")
    ),
)
# The joints that are changed, each with its axis in its own link. Wrists stay as they are.
_AXES = {"shoulder_pitch": 1, "shoulder_roll": 0, "shoulder_yaw": 2, "elbow": 1}
_MOVED = [(side, joint) for side in g1.SIDES for joint in _AXES]
_MOVED_INDICES = [g1.BODY_JOINTS.index(f"{side}_{joint}_joint") for side, joint in _MOVED]

_NEAR_M = 0.015  # parts this much beyond their gap are watched, as a change may close it
_TOLERANCE_M = 0.003
# How far one round goes, since it takes the arm's parts to move in straight lines.
_DEEPEST_STEP_M, _LONGEST_STEP_RAD = 0.06, 0.15
_WEIGHT_PER_M = 150.0  # a missing metre of gap costs as much as this many radians of change
_SMOOTHING_TICKS = 6.0
_ROUNDS, _SOLVES_A_ROUND = 12, 5
# The share of its change that a round keeps unasked. An arm that is out of sight of the body
# would otherwise spring back into it.
_KEPT = 0.3
_STRETCH_TICKS, _OVERLAP_TICKS = 3000, 100  # a long clip is worked on in stretches
_UNMOVED = coal.Transform3s()


def with_arms_clear(qpos: Floats, hands: g1.Hands = "dex3") -> Floats:
    """A copy of the 50 Hz frames in which no arm touches the body or the other arm.

    Only shoulders and elbows change, smoothly, and only around the frames that need it. Hands keep
    about 3 cm from everything, with straight fingers. Motion that is clear comes back unchanged.
    Arms that pass right through each other may stay in touch: no joint changes by more than
    MOST_CHANGE_RAD.
    """
    cleared = qpos.astype(np.float64)
    for start in range(0, len(qpos), _STRETCH_TICKS):
        stretch = slice(max(0, start - _OVERLAP_TICKS), start + _STRETCH_TICKS)
        cleared[stretch] = _cleared_stretch(cleared[stretch], hands)
    return cleared


@dataclass(frozen=True)
class _Part:
    """A convex piece of the robot, with the box around it, in the frame of its link."""

    link: str
    shape: coal.ConvexBase
    centre_m: Floats
    half_size_m: Floats
    side: g1.Side | None = None  # of the arm that it belongs to
    gap_m: float = 0.0


@dataclass(frozen=True)
class _Gaps:
    """A row for each pair of parts that are near each other in a frame."""

    frames: Ints
    missing_m: Floats  # how much wider the gap should be; negative if it is wide enough
    widening_m_rad: Floats  # (rows, moved joints): how each joint widens it


def _cleared_stretch(qpos: Floats, hands: g1.Hands) -> Floats:
    limits = joint_limits()
    columns = JOINTS.start + np.array(_MOVED_INDICES)
    original_rad, cleared = qpos[:, columns], qpos.copy()
    lowest_rad = (limits.lower_rad[_MOVED_INDICES] - original_rad).clip(-MOST_CHANGE_RAD, 0)
    highest_rad = (limits.upper_rad[_MOVED_INDICES] - original_rad).clip(0, MOST_CHANGE_RAD)
    change_rad = np.zeros_like(original_rad)
    for _ in range(_ROUNDS):
        gaps = _measured_gaps(cleared, hands)
        if not (gaps.missing_m > _TOLERANCE_M).any():
            break
        step_rad = _least_change(gaps, change_rad) - change_rad
        step_rad = _LONGEST_STEP_RAD * np.tanh(step_rad / _LONGEST_STEP_RAD)
        change_rad = (change_rad + step_rad).clip(lowest_rad, highest_rad)
        cleared[:, columns] = original_rad + change_rad
    return cleared


def _least_change(gaps: _Gaps, present_rad: Floats) -> Floats:
    """The change in all frames that is smallest, smoothest and opens the gaps, by least squares."""
    frames, joints = present_rad.shape
    columns = gaps.frames[:, None] * joints + np.arange(joints)
    widening = sparse.csr_array(
        (gaps.widening_m_rad.ravel(), columns.ravel(), np.arange(len(columns) + 1) * joints),
        shape=(len(columns), present_rad.size),
    )
    wanted_m = gaps.missing_m.clip(max=_DEEPEST_STEP_M) + widening @ present_rad.ravel()
    bending = sparse.csr_array(sparse.eye_array(frames))
    for _ in range(2):
        bending = bending[1:] - bending[:-1]
    effort = sparse.kron(
        sparse.eye_array(frames) + _SMOOTHING_TICKS**4 * bending.T @ bending,
        sparse.eye_array(joints),
    )
    change_rad = present_rad.ravel()
    for _ in range(_SOLVES_A_ROUND):
        # A gap only pushes: those that are wide enough are left out.
        tight = widening @ change_rad < wanted_m + _TOLERANCE_M / 3
        pushing = _WEIGHT_PER_M**2 * widening[tight].T
        normal = effort + pushing @ widening[tight]
        bands = [
            np.pad(normal.diagonal(-band), (0, band))
            for band in range(min(2 * joints + 1, present_rad.size))
        ]
        pull = _KEPT * present_rad.ravel() + pushing @ wanted_m[tight]
        change_rad = solveh_banded(bands, pull, lower=True)
    return change_rad.reshape(frames, joints)


def _measured_gaps(qpos: Floats, hands: g1.Hands) -> _Gaps:
    pairs = _pairs(hands)
    moved_links = [f"{side}_{joint}_link" for side, joint in _MOVED]
    links = list(dict.fromkeys([*moved_links, *(part.link for pair in pairs for part in pair)]))
    position_m, rotation = whole_body().link_poses(qpos, links)
    request, result = coal.DistanceRequest(), coal.DistanceResult()
    frames, missing_m, normals, points_m, signs = [], [], [], [], []
    for arm, other in pairs:
        first, second = links.index(arm.link), links.index(other.link)
        # The arm's part in the frame of the other.
        turn = rotation[:, second].mT @ rotation[:, first]
        shift_m = np.vecmat(position_m[:, first] - position_m[:, second], rotation[:, second])
        gap_m = max(arm.gap_m, other.gap_m)
        sign = [(side == arm.side) - (side == other.side) for side, _ in _MOVED]
        for frame in np.flatnonzero(_box_gap_m(arm, other, turn, shift_m) < gap_m + _NEAR_M):
            result.clear()
            placed = coal.Transform3s(turn[frame], shift_m[frame])
            distance_m = coal.distance(other.shape, _UNMOVED, arm.shape, placed, request, result)
            if distance_m < gap_m + _NEAR_M:
                world_from_other = rotation[frame, second]
                frames.append(frame)
                missing_m.append(gap_m - distance_m)
                normals.append(world_from_other @ result.normal)
                point_m = world_from_other @ result.getNearestPoint2()
                points_m.append(position_m[frame, second] + point_m)
                signs.append(sign)
    rows = np.array(frames, dtype=np.int64)
    axes = np.stack(
        [rotation[rows, index, :, _AXES[joint]] for index, (_, joint) in enumerate(_MOVED)], axis=1
    )
    levers_m = np.reshape(points_m, (-1, 1, 3)) - position_m[rows, : len(_MOVED)]
    widening_m_rad = np.vecdot(np.cross(axes, levers_m), np.reshape(normals, (-1, 1, 3)))
    return _Gaps(rows, np.array(missing_m), widening_m_rad * np.reshape(signs, (-1, len(_MOVED))))


def _box_gap_m(arm: _Part, other: _Part, turn: Floats, shift_m: Floats) -> Floats:
    """For each frame, a lower bound of the parts' distance: that of their boxes along any face."""
    apart_m = turn @ arm.centre_m + shift_m - other.centre_m
    along_other_m = np.abs(apart_m) - other.half_size_m - np.abs(turn) @ arm.half_size_m
    along_arm_m = (
        np.abs(np.vecmat(apart_m, turn)) - arm.half_size_m - other.half_size_m @ np.abs(turn)
    )
    gap_m: Floats = np.maximum(along_other_m, along_arm_m).max(axis=1)
    return gap_m


@cache
def _pairs(hands: g1.Hands) -> list[tuple[_Part, _Part]]:
    """Each part of an arm with each part that it can meet."""
    body = [
        _part(link, points_m) for link in _BODY_LINKS for points_m in _hull_points_m(hands, link)
    ]
    left, right = (
        [
            _part(link, np.concatenate(_hull_points_m(hands, link)), side, gap_m)
            for name, gap_m in _GAP_M.items()
            for link in [f"{side}_{name}_link"]
        ]
        for side in g1.SIDES
    )
    return [*product(left + right, body), *product(left, right)]


def _hull_points_m(hands: g1.Hands, link: str) -> list[Floats]:
    """The corners of each convex shape that moves with a link. A hand is part of its wrist."""
    model = _model(hands)
    data, shapes = model.createData(), convex_shapes(urdf(hands))
    placed = pin.GeometryData(shapes)
    pin.updateGeometryPlacements(model, data, shapes, placed, pin.neutral(model))
    joint = model.frames[model.getFrameId(link)].parentJoint
    carried = list(model.subtrees[joint]) if link in g1.WRIST_FRAME.values() else [joint]
    points_m = []
    for shape, pose in zip(shapes.geometryObjects, placed.oMg, strict=True):
        if shape.parentJoint in carried and isinstance(shape.geometry, coal.ConvexBase):
            in_link = data.oMi[joint].actInv(pose)
            points_m.append(shape.geometry.points() @ in_link.rotation.T + in_link.translation)
    return points_m


@cache
def _model(hands: g1.Hands) -> pin.Model:
    return pin.buildModelFromXML(urdf(hands))


def _part(link: str, points_m: Floats, side: g1.Side | None = None, gap_m: float = 0.0) -> _Part:
    lowest_m, highest_m = points_m.min(axis=0), points_m.max(axis=0)
    # A few hundred corners are within a millimetre of the thousands, and much quicker.
    directions = np.random.default_rng(0).normal(size=(400, 3)) / (highest_m - lowest_m)
    points_m = points_m[np.unique((directions @ points_m.T).argmax(axis=1))]
    corners = coal.StdVec_Vec3s()
    corners.extend(points_m[ConvexHull(points_m).vertices])
    shape = coal.Convex.convexHull(corners, False, "Qt")
    return _Part(link, shape, (lowest_m + highest_m) / 2, (highest_m - lowest_m) / 2, side, gap_m)
