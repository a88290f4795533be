"""Collision checks of an arm against the rest of the robot and a table, on convex hulls."""

import coal
import numpy as np
import pinocchio as pin

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.hulls import convex_shapes
from mpact_core.kinematics import Kinematics
from mpact_core.table import NO_TABLE
from mpact_ik.settings import IkSettings

_TABLE = "table"
_FOREARM = ("elbow", "wrist", "hand", "rubber_hand")
_SLACK_M = 0.001


class Obstacles:
    """`prepare` fixes everything but one limb; `is_clear` then tests poses of that limb."""

    def __init__(self, kinematics: Kinematics, side: g1.Side, settings: IkSettings) -> None:
        self._kinematics, self._settings = kinematics, settings
        self._limb = g1.limb_indices(side)
        self._shapes = shapes = convex_shapes(kinematics.urdf).copy()
        self._links = [
            kinematics.model.frames[shape.parentFrame].name for shape in shapes.geometryObjects
        ]
        if settings.table_m != NO_TABLE:
            size_m = np.subtract(settings.table_m[3:], settings.table_m[:3])
            table = pin.GeometryObject(_TABLE, 0, 0, pin.SE3.Identity(), coal.Box(*size_m))
            shapes.addGeometryObject(table)
            self._links.append(_TABLE)
        self._pairs = [
            (first, second)
            for first, moving in enumerate(self._links)
            for second, other in enumerate(self._links)
            if _can_meet(side, moving, other)
        ]
        for pair in self._pairs:
            shapes.addCollisionPair(pin.CollisionPair(*pair))
        self._data = pin.GeometryData(shapes)
        self._narrowed = list(range(len(self._pairs)))

    def prepare(self, joint_rad: Floats, torso_from_odom: pin.SE3) -> None:
        """Take the pose of the whole robot, from which the limb is about to move."""
        self._joint_rad = joint_rad.copy()
        if self._links[-1] == _TABLE:
            self._kinematics.update(joint_rad)
            centre = pin.SE3(np.eye(3), np.reshape(self._settings.table_m, (2, 3)).mean(0))
            pelvis_from_odom = self._kinematics.pelvis_from(g1.TORSO_FRAME) * torso_from_odom
            self._shapes.geometryObjects[len(self._links) - 1].placement = pelvis_from_odom * centre

        requests, settings = self._data.collisionRequests, self._settings
        for pair in self._narrowed:
            is_table = self._links[self._pairs[pair][1]] == _TABLE
            clearance_m = settings.table_clearance_m if is_table else settings.body_clearance_m
            requests[pair].security_margin = clearance_m
        # A limb that starts inside the clearance may leave, but may come no closer.
        self._narrowed = self._colliding(joint_rad[self._limb])
        for pair in self._narrowed:
            gap_m = pin.computeDistance(self._shapes, self._data, pair).min_distance
            requests[pair].security_margin = gap_m - _SLACK_M

    def is_clear(self, limb_rad: Floats) -> bool:
        kinematics = self._kinematics
        self._joint_rad[self._limb] = limb_rad
        kinematics.update(self._joint_rad)
        pin.updateGeometryPlacements(kinematics.model, kinematics.data, self._shapes, self._data)
        return not pin.computeCollisions(self._shapes, self._data, stop_at_first_collision=True)

    def describe_hit(self, limb_rad: Floats) -> str:
        """Which two parts come too close in a pose that is not clear."""
        pair = self._pairs[self._colliding(limb_rad)[-1]]
        return "the {} would hit the {}".format(*(self._links[shape] for shape in pair))

    def _colliding(self, limb_rad: Floats) -> list[int]:
        if self.is_clear(limb_rad):
            return []
        pin.computeCollisions(self._shapes, self._data, stop_at_first_collision=False)
        results = self._data.collisionResults
        return [pair for pair, result in enumerate(results) if result.isCollision()]


def _can_meet(side: g1.Side, moving: str, other: str) -> bool:
    part, other_part = moving.removeprefix(f"{side}_"), other.removeprefix(f"{side}_")
    if part == moving or not part.startswith(("shoulder_yaw", *_FOREARM)):
        return False
    if other_part != other and other_part.startswith("shoulder"):
        return part.startswith(_FOREARM[1:])  # a folded arm brings the hand to its own shoulder
    return not (other_part != other and other_part.startswith(_FOREARM)) and "ankle" not in other
