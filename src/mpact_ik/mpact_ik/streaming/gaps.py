"""How near the arms come to the body, to each other and to the scene, and how joints change it."""

from dataclasses import dataclass

import coal
import numpy as np
import pinocchio as pin

from mpact_core import g1
from mpact_core.arrays import Flags, Floats, Ints
from mpact_core.hulls import convex_shapes
from mpact_core.kinematics import Kinematics
from mpact_core.scene import Scene
from mpact_core.table import NO_TABLE
from mpact_ik.collision import FINGERTIPS, can_meet
from mpact_ik.settings import IkSettings
from mpact_ik.shapes import Solid, box_solid, obstacle_solids
from mpact_ik.streaming.dodging import DODGING_LINKS, WristDodge
from mpact_ik.streaming.furniture import furniture_solid

_NEARBY_M = 1.5  # from the pelvis: an outstretched arm, and a few steps
_TRACKING_ERROR_M = 0.01  # a streamed arm is faster than a planned one, and strays further
_DODGING_M = 0.035  # any nearer to a hip, and the tracker bends the wrist of its own accord
_TUCKED_M = 0.025  # it follows loosely with a forearm across the chest
_FINGERTIP_GAP_M, _SHOULDER_GAP_M = 0.002, 0.007
_CHEST_LINKS = ("torso", "logo", "head", "left_shoulder", "right_shoulder")
_LEG_LINKS = ("hip", "knee")
_TRUNK_LINKS = ("torso", "pelvis", *_LEG_LINKS)
_ORIGIN = coal.Transform3s()


@dataclass(frozen=True, eq=False)
class NearPairs:
    """The pairs of shapes that are near each other in one pose of the robot."""

    room_m: Floats  # (pairs,): how much nearer each may come; negative inside its clearance
    slopes_m_rad: dict[g1.Side, Floats]  # (pairs, 7): how that room grows with each arm's joints
    normals: Floats  # (pairs, 3): in the odom frame; for the scene, from the arm towards it
    arms_rad: dict[g1.Side, Floats]  # the pose that was measured
    is_scene: Flags  # (pairs,): whether the arm is near something other than the robot
    is_leg: Flags  # (pairs,): whether it is near a leg
    others: list[str]  # what the arm is near


class Gaps:
    """Measures a few poses again and again, as they change a little from tick to tick.

    A pair of shapes is measured only once they may have moved enough to be near. Objects are no
    obstacles here: a streamed hand is there to touch them, and moves them as it does.
    """

    def __init__(self, kinematics: Kinematics, settings: IkSettings) -> None:
        self._kinematics, self._settings = kinematics, settings
        model, shapes = kinematics.model, list(convex_shapes(kinematics.urdf).geometryObjects)
        self._links = [model.frames[shape.parentFrame].name for shape in shapes]
        self._body_clearances_m = {
            (min(first, second), max(first, second)): clearance_m
            for first, moving in enumerate(self._links)
            for second, other in enumerate(self._links)
            if (clearance_m := _body_clearance_m(moving, other, settings)) is not None
        }
        # After the robot's own shapes come copies of each hand's, for where a dodge may put them.
        self._own_shapes = len(shapes)
        self._dodges: list[tuple[WristDodge, list[int]]] = []
        for side in g1.SIDES:
            names = [f"{side}_{name}" for name in DODGING_LINKS]
            originals = [index for index, link in enumerate(self._links) if link in names]
            copies = list(range(len(shapes), len(shapes) + len(originals)))
            self._dodges.append((WristDodge(model, side), copies))
            shapes += [shapes[index] for index in originals]
            self._links += [self._links[index] for index in originals]
        self._body_clearances_m |= {
            (trunk, copy): settings.body_clearance_m
            for trunk, link in enumerate(self._links)
            if any(part in link for part in _TRUNK_LINKS)
            for copy in range(self._own_shapes, len(shapes))
        }
        self._robot_hulls = [shape.geometry for shape in shapes]
        self._joints = np.array([shape.parentJoint for shape in shapes])
        self._placements = np.array([shape.placement.homogeneous for shape in shapes])
        self._centres_m = np.array([hull.aabb_center for hull in self._robot_hulls])
        self._radii_m = np.array([hull.aabb_radius for hull in self._robot_hulls])
        arm_joints = [model.getJointId(name) for name in g1.JOINTS[g1.ARMS]]
        self._columns = np.array(arm_joints) - 1
        self._is_moved_by = np.array(
            [[joint in list(model.supports[s.parentJoint]) for joint in arm_joints] for s in shapes]
        )
        self.see(Scene(), np.zeros(3))

    def see(self, scene: Scene, pelvis_m: Floats) -> None:
        """Keep clear of a scene's surfaces and obstacles round the robot, and of `table_m`."""
        settings = self._settings
        is_near = np.linalg.norm(scene.obstacles_m - pelvis_m, axis=1) < _NEARBY_M
        solids: list[Solid] = [furniture_solid(surface, scene) for surface in scene.surfaces]
        solids += obstacle_solids(scene.obstacles_m[is_near])
        if settings.table_m != NO_TABLE:
            low_m, high_m = np.reshape(settings.table_m, (2, 3))
            solids.append(box_solid("table", np.append(low_m[:2], min(low_m[2], 0)), high_m))
        self._names = self._links + [solid.name for solid in solids]
        self._hulls = self._robot_hulls + [solid.hull for solid in solids]
        self._solid_centres_m = np.reshape([solid.centre_m for solid in solids], (-1, 3))
        self._all_radii_m = np.append(self._radii_m, [solid.radius_m for solid in solids])
        pairs, clearances_m = list(self._body_clearances_m), list(self._body_clearances_m.values())
        for moving in np.flatnonzero(self._is_moved_by[: self._own_shapes].any(axis=1)).tolist():
            # Fingertips have to come right down to what a flat thing lies on.
            is_tip = self._links[moving].endswith(FINGERTIPS)
            gap_m = _FINGERTIP_GAP_M if is_tip else settings.table_clearance_m + _TRACKING_ERROR_M
            pairs += [(moving, other) for other in range(len(self._links), len(self._names))]
            clearances_m += [gap_m] * len(solids)
        self._firsts, self._seconds = np.array(pairs).T
        self._clearances_m = np.array(clearances_m)
        # For each pose: where the shapes last were, and the least room that each pair can have.
        self._memory: dict[int, tuple[Floats, Floats, Floats]] = {}

    def near_pairs(
        self, pose_number: int, joint_rad: Floats, odom_from_pelvis: Floats, watched_m: float
    ) -> NearPairs:
        """The pairs with less room than `watched_m`. Poses with one number should be alike."""
        model, data = self._kinematics.model, self._kinematics.data
        twists = pin.computeJointJacobians(model, data, joint_rad[self._kinematics.joint_order])
        joints = np.array([placement.homogeneous for placement in data.oMi])
        poses = joints[self._joints] @ self._placements
        for dodge, copies in self._dodges:
            poses[copies] = dodge.bent_from_planned(joint_rad, joints) @ poses[copies]
        poses = odom_from_pelvis @ poses
        room_m = self._least_room_m(pose_number, poses[:, :3, :3], poses[:, :3, 3])
        near, normals_in_odom, points_m = self._measure(room_m, poses, watched_m)
        # A push along the normal, as a wrench about the pelvis, does work on each joint's twist.
        normals = normals_in_odom @ odom_from_pelvis[:3, :3]
        points_m = (points_m - odom_from_pelvis[:3, 3]) @ odom_from_pelvis[:3, :3]
        slopes = np.hstack([normals, np.cross(points_m, normals)]) @ twists[:, self._columns]
        firsts, seconds = self._firsts[near], self._seconds[near]
        signs, is_robot = -self._is_moved_by[firsts].astype(float), seconds < len(self._links)
        signs[is_robot] += self._is_moved_by[seconds[is_robot]]
        left, right = np.hsplit(slopes * signs, 2)
        arms_rad = {side: joint_rad[g1.ARM[side]].copy() for side in g1.SIDES}
        is_second_an_arm = is_robot & ~self._is_moved_by[firsts].any(axis=1)
        others = [self._names[other] for other in np.where(is_second_an_arm, firsts, seconds)]
        is_leg = np.array([any(part in other for part in _LEG_LINKS) for other in others], bool)
        slopes_m_rad: dict[g1.Side, Floats] = {"left": left, "right": right}
        return NearPairs(
            room_m[near], slopes_m_rad, normals_in_odom, arms_rad, ~is_robot, is_leg, others
        )

    def _least_room_m(self, pose_number: int, rotations: Floats, origins_m: Floats) -> Floats:
        """For each pair, from its bounding spheres and from how far it has moved since measured."""
        centres_m = origins_m + (rotations @ self._centres_m[..., None])[..., 0]
        all_centres_m = np.concatenate([centres_m, self._solid_centres_m])
        firsts, seconds = self._firsts, self._seconds
        apart_m = np.linalg.norm(all_centres_m[firsts] - all_centres_m[seconds], axis=1)
        room_m: Floats = apart_m - self._all_radii_m[firsts] - self._all_radii_m[seconds]
        room_m -= self._clearances_m
        if pose_number in self._memory:
            last_centres_m, last_rotations, last_room_m = self._memory[pose_number]
            turns = np.linalg.norm(rotations - last_rotations, axis=(1, 2)) / np.sqrt(2)
            moved_m = np.linalg.norm(all_centres_m - last_centres_m, axis=1)
            moved_m[: len(turns)] += turns * self._radii_m
            room_m = np.maximum(room_m, last_room_m - moved_m[firsts] - moved_m[seconds])
        self._memory[pose_number] = all_centres_m, rotations, room_m
        return room_m

    def _measure(
        self, room_m: Floats, poses: Floats, watched_m: float
    ) -> tuple[Ints, Floats, Floats]:
        """Correct `room_m` where it is small. Returns the near pairs, their normals and points."""
        doubtful = np.flatnonzero(room_m < watched_m)
        firsts, seconds = self._firsts[doubtful].tolist(), self._seconds[doubtful].tolist()
        placed = {
            shape: coal.Transform3s(poses[shape, :3, :3], poses[shape, :3, 3])
            for shape in {*firsts, *seconds}
            if shape < len(poses)
        }
        request, result, hulls = coal.DistanceRequest(), coal.DistanceResult(), self._hulls
        request.gjk_tolerance = request.epa_tolerance = 1e-4
        near, normals, points_m = [], [], []
        for pair, first, second in zip(doubtful.tolist(), firsts, seconds, strict=True):
            result.clear()
            other = placed.get(second, _ORIGIN)
            gap_m = coal.distance(
                hulls[first], placed[first], hulls[second], other, request, result
            )
            room_m[pair] = pair_room_m = gap_m - self._clearances_m[pair]
            if pair_room_m < watched_m:
                near.append(pair)
                normals.append(result.normal.copy())  # from the first shape to the second
                points_m.append(result.getNearestPoint1())
        return np.array(near, int), np.reshape(normals, (-1, 3)), np.reshape(points_m, (-1, 3))


def _body_clearance_m(moving: str, other: str, settings: IkSettings) -> float | None:
    """The gap that an arm's link keeps to another link; None if they need no watching."""
    if moving.endswith("shoulder_roll_link") and other == g1.TORSO_FRAME:
        return _SHOULDER_GAP_M
    if not any(can_meet(side, moving, other) for side in g1.SIDES):
        return None
    is_at_hip = "hand" in moving and ("hip" in other or "pelvis" in other)
    if is_at_hip:
        return settings.body_clearance_m + _DODGING_M
    is_at_trunk = ("hand" in moving or "wrist" in moving) and other.startswith(_CHEST_LINKS)
    return settings.body_clearance_m + (_TUCKED_M if is_at_trunk else _TRACKING_ERROR_M)
