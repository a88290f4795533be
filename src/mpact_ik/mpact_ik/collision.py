"""Collision checks of an arm, and of what it holds, against the robot and all that was seen."""

from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import coal
import numpy as np
import pinocchio as pin

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.hulls import convex_shapes
from mpact_core.kinematics import Kinematics
from mpact_core.scene import Scene
from mpact_core.state import RobotState
from mpact_core.table import NO_TABLE
from mpact_ik.settings import IkSettings
from mpact_ik.shapes import Solid, box_solid, object_solids, obstacle_solids, surface_solid

_HELD = "held object"
_FOREARM = ("elbow", "wrist", "hand", "rubber_hand")
FINGERTIPS = ("thumb_2_link", "index_1_link", "middle_1_link")
_SLACK_M, _BODY_GAP_M = 0.001, 0.01
_NEARBY_M = 0.85  # from the shoulder: an outstretched arm, and what it may hold


@dataclass(frozen=True, eq=False)
class Surroundings:
    """What an arm has to keep clear of, beside the robot itself and `table_m`."""

    scene: Scene = field(default_factory=Scene)
    exempt_ids: frozenset[int] = frozenset()  # the objects that the hand is meant to touch
    held_in_wrist_m: Floats | None = None  # (corners, 3) of what the hand holds
    extra_gap_m: float = 0.0  # kept from all that was seen, on top of the clearance

    def is_like(self, other: "Surroundings") -> bool:
        """Whether both give the same shapes and gaps."""
        has_same_shapes = (
            self.scene is other.scene and self.held_in_wrist_m is other.held_in_wrist_m
        )
        has_same_rules = (self.exempt_ids, self.extra_gap_m) == (
            other.exempt_ids,
            other.extra_gap_m,
        )
        return has_same_shapes and has_same_rules


NOTHING_SEEN = Surroundings()


class _Pair(NamedTuple):
    """Two shapes, by their index, and the gap to keep between them."""

    moving: int
    other: int
    clearance_m: float


class Obstacles:
    """`prepare` fixes everything but one limb; `is_clear` then tests poses of that limb."""

    def __init__(self, kinematics: Kinematics, side: g1.Side, settings: IkSettings) -> None:
        self._kinematics, self._side, self._settings = kinematics, side, settings
        self._limb = g1.limb_indices(side)
        self._robot_shapes = convex_shapes(kinematics.urdf)
        self._links = [
            kinematics.model.frames[shape.parentFrame].name
            for shape in self._robot_shapes.geometryObjects
        ]
        self._body_pairs = [
            _Pair(first, second, settings.body_clearance_m)
            for first, moving in enumerate(self._links)
            for second, other in enumerate(self._links)
            if can_meet(side, moving, other)
        ]
        self._moving = sorted({pair.moving for pair in self._body_pairs})
        self._narrowed: list[int] = []
        self._pairs: list[_Pair]
        self._data: pin.GeometryData
        self._build(NOTHING_SEEN, np.full(3, np.inf))

    def prepare(
        self, joint_rad: Floats, torso_from_odom: pin.SE3, surroundings: Surroundings = NOTHING_SEEN
    ) -> None:
        """Take the pose of the whole robot, from which the limb is about to move."""
        kinematics = self._kinematics
        self._joint_rad = joint_rad.copy()
        kinematics.update(joint_rad)
        pelvis_from_odom = kinematics.pelvis_from(g1.TORSO_FRAME) * torso_from_odom
        shoulder = kinematics.pelvis_from(f"{self._side}_shoulder_roll_link")
        shoulder_m = pelvis_from_odom.actInv(shoulder).translation
        is_new = not surroundings.is_like(self._surroundings)
        if is_new or np.linalg.norm(shoulder_m - self._shoulder_m) > 0.05:
            self._build(surroundings, shoulder_m)
        for index in self._fixed_in_odom:
            self._shapes.geometryObjects[index].placement = pelvis_from_odom

        requests = self._data.collisionRequests
        for index in self._narrowed:
            requests[index].security_margin = self._pairs[index].clearance_m
        # A limb that starts inside the clearance may leave, but may come no closer.
        self._narrowed = self._colliding(joint_rad[self._limb])
        for index in self._narrowed:
            gap_m = pin.computeDistance(self._shapes, self._data, index).min_distance
            requests[index].security_margin = gap_m - _SLACK_M

    def is_clear(self, limb_rad: Floats) -> bool:
        """Whether the limb keeps its clearances in this pose."""
        kinematics = self._kinematics
        self._joint_rad[self._limb] = limb_rad
        kinematics.update(self._joint_rad)
        pin.updateGeometryPlacements(kinematics.model, kinematics.data, self._shapes, self._data)
        return not pin.computeCollisions(self._shapes, self._data, stop_at_first_collision=True)

    def describe_hit(self, limb_rad: Floats) -> str:
        """Which two parts come too close in a pose that is not clear."""
        pair = self._first_hit(limb_rad)
        return f"the {self._names[pair.moving]} would hit the {self._names[pair.other]}"

    def thing_hit(self, limb_rad: Floats) -> str:
        """The name of what a pose that is not clear comes too close to; empty for the robot."""
        other = self._first_hit(limb_rad).other
        return self._names[other] if other in self._fixed_in_odom else ""

    def _first_hit(self, limb_rad: Floats) -> _Pair:
        self.is_clear(limb_rad)
        results = self._data.collisionResults  # those after the first hit are left over
        return next(pair for i, pair in enumerate(self._pairs) if results[i].isCollision())

    def _build(self, surroundings: Surroundings, shoulder_m: Floats) -> None:
        self._surroundings, self._shoulder_m = surroundings, shoulder_m
        self._shapes, self._names = self._robot_shapes.copy(), list(self._links)
        self._fixed_in_odom: list[int] = []
        self._narrowed = []
        moving, pairs = list(self._moving), list(self._body_pairs)
        if surroundings.held_in_wrist_m is not None:
            wrist = self._kinematics.model.getJointId(f"{self._side}_wrist_yaw_joint")
            held = self._add(Solid.around(_HELD, surroundings.held_in_wrist_m), wrist)
            palm = f"{self._side}_hand_palm_link"
            others = [i for i, link in enumerate(self._links) if can_meet(self._side, palm, link)]
            pairs += [_Pair(held, other, self._settings.body_clearance_m) for other in others]
            moving.append(held)
        # The scene comes first, since it is what most poses that are not clear would hit.
        self._pairs = self._scene_pairs(surroundings, moving) + pairs
        for pair in self._pairs:
            self._shapes.collisionPairs.append(pin.CollisionPair(pair.moving, pair.other))
        self._data = pin.GeometryData(self._shapes)
        for request, pair in zip(self._data.collisionRequests, self._pairs, strict=True):
            request.security_margin = pair.clearance_m

    def _scene_pairs(self, surroundings: Surroundings, moving: list[int]) -> list[_Pair]:
        scene, settings = surroundings.scene, self._settings
        is_near = np.linalg.norm(scene.obstacles_m - self._shoulder_m, axis=1) < _NEARBY_M
        seen = [*map(surface_solid, scene.surfaces), *obstacle_solids(scene.obstacles_m[is_near])]
        for thing in scene.objects:
            if thing.id not in surroundings.exempt_ids:
                seen += object_solids(thing)
        # Fingertips are soft, and have to come right down to what a flat thing lies on.
        may_graze = {i for i in moving if self._names[i].endswith((*FINGERTIPS, _HELD))}
        pairs = []
        for solid in seen:
            if np.linalg.norm(solid.centre_m - self._shoulder_m) - solid.radius_m < _NEARBY_M:
                other, gap_m = self._add(solid), surroundings.extra_gap_m
                pairs += [
                    _Pair(
                        index,
                        other,
                        gap_m + (0 if index in may_graze else settings.table_clearance_m),
                    )
                    for index in moving
                ]
        if settings.table_m != NO_TABLE:
            table = self._add(box_solid("table", *np.reshape(settings.table_m, (2, 3))))
            pairs += [
                _Pair(
                    index, table, 0.0 if self._names[index] == _HELD else settings.table_clearance_m
                )
                for index in moving
            ]
        return pairs

    def _add(self, solid: Solid, joint: int = 0) -> int:
        """Add a solid that moves with a joint, or else stands still in odom. Returns its index."""
        index = len(self._names)
        shape = pin.GeometryObject(f"solid_{index}", joint, 0, pin.SE3.Identity(), solid.hull)
        self._shapes.addGeometryObject(shape)
        self._names.append(solid.name)
        if not joint:
            self._fixed_in_odom.append(index)
        return index

    def _colliding(self, limb_rad: Floats) -> list[int]:
        if self.is_clear(limb_rad):
            return []
        pin.computeCollisions(self._shapes, self._data, stop_at_first_collision=False)
        results = self._data.collisionResults
        return [index for index, result in enumerate(results) if result.isCollision()]


def is_body_clear(kinematics: Kinematics, state: RobotState, scene: Scene) -> bool:
    """Whether the robot, but for its forearms and its feet, keeps clear of what was seen."""
    return is_body_clear_of(kinematics, state, solids_round_body(scene, state.pelvis_position_m))


def solids_round_body(scene: Scene, pelvis_m: Floats) -> list[Solid]:
    """What a body that bends on the spot must not touch."""
    is_near = np.linalg.norm(scene.obstacles_m - pelvis_m, axis=1) < _NEARBY_M
    return [
        *(surface_solid(each, is_snug=True) for each in scene.surfaces if not each.is_floor),
        *obstacle_solids(scene.obstacles_m[is_near]),
        *chain(*map(object_solids, scene.objects)),
    ]


def is_body_clear_of(
    kinematics: Kinematics, state: RobotState, solids: list[Solid], gap_m: float = _BODY_GAP_M
) -> bool:
    """As `is_body_clear`, for solids that are tested many times."""
    torso_from_odom = kinematics.torso_from_odom(state)
    odom_from_pelvis = (kinematics.pelvis_from(g1.TORSO_FRAME) * torso_from_odom).inverse()
    request = coal.CollisionRequest()
    request.security_margin = gap_m
    for shape in convex_shapes(kinematics.urdf).geometryObjects:
        link = kinematics.model.frames[shape.parentFrame].name
        if any(part in link for part in (*_FOREARM, "ankle")):
            continue
        pose = odom_from_pelvis * kinematics.data.oMi[shape.parentJoint] * shape.placement
        placed, origin = coal.Transform3s(pose.rotation, pose.translation), coal.Transform3s()
        for solid in solids:
            if coal.collide(
                shape.geometry, placed, solid.hull, origin, request, coal.CollisionResult()
            ):
                return False
    return True


def can_meet(side: g1.Side, moving: str, other: str) -> bool:
    """Whether a link of one arm could run into another link of the robot."""
    part, other_part = moving.removeprefix(f"{side}_"), other.removeprefix(f"{side}_")
    if part == moving or not part.startswith(("shoulder_yaw", *_FOREARM)):
        return False
    if other_part != other and other_part.startswith("shoulder"):
        return part.startswith(_FOREARM[1:])  # a folded arm brings the hand to its own shoulder
    return not (other_part != other and other_part.startswith(_FOREARM)) and "ankle" not in other
