"""Scores an episode from the simulator's ground truth. Nothing that controls the robot reads it."""

from typing import Literal

import msgspec
import numpy as np

from mpact_core import g1
from mpact_core.rotations import tilt_rad
from mpact_sim_bridge.random_scenes import are_apart
from mpact_sim_bridge.scene_description import Condition
from mpact_sim_bridge.scene_model import floor_geoms
from mpact_sim_bridge.world import World

_FALLEN_HEIGHT_M = 0.45  # of the pelvis over the floor
_FALLEN_TILT_RAD = 1.0
_HELD_M, _LIFTED_M = 0.05, 0.01  # over the table or the floor
_BESIDE_M = 0.15
_RESTING_M_S = 0.1
_UPRIGHT_RAD = np.radians(15)
# What a shape belongs to, if not to an object, whose number it then has.
_ROBOT, _FURNITURE, _FLOOR = -1, -2, -3


class Relation(msgspec.Struct, frozen=True):
    """Where an object rests. `down` is on furniture, and has no target."""

    name: str
    relation: Literal["in", "on", "beside", "down"]
    target: str | None = None


class Outcome(msgspec.Struct, frozen=True):
    """All that a referee knows at one time. Objects go by their names in the scene."""

    fell: bool = False
    touched_table: bool = False  # or any other furniture, at any time
    touched: tuple[str, ...] = ()  # loose objects, at any time
    bumped: tuple[str, ...] = ()  # fixed objects, at any time
    lifted: tuple[str, ...] = ()  # at any time
    held: tuple[str, ...] = ()
    placed: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()  # on the floor, where they did not start
    relations: tuple[Relation, ...] = ()  # of the objects that were lifted and let go
    unmet: tuple[str, ...] = ()  # what the scene's `success` asks for, and is not so


class Referee:
    """Watches one scene. A world that loads another needs a new referee."""

    def __init__(self, world: World) -> None:
        self.fell = self.touched_table = False
        self.touched: set[str] = set()
        self.lifted: set[str] = set()
        self._bumped: set[str] = set()
        self._world, self._names = world, list(world.object_bodies)
        model = world.model
        owner = np.full(model.nbody, _FURNITURE)
        owner[model.body_rootid == model.body(g1.PELVIS_FRAME).id] = _ROBOT
        for number, body in enumerate(world.object_bodies.values()):
            owner[model.body_rootid == body] = number
        self._owner = owner[model.geom_bodyid]
        self._owner[floor_geoms(model)] = _FLOOR
        self._started_low = {name for name in self._names if self._is_near_floor(name)}

    def watch(self) -> None:
        """Call after every tick."""
        qpos = self._world.data.qpos
        height_m = qpos[2] - self._world.description.floor.height_m(qpos)
        self.fell |= not (height_m > _FALLEN_HEIGHT_M and tilt_rad(qpos[3:7]) < _FALLEN_TILT_RAD)
        against_robot = self._in_contact_with(_ROBOT)
        self.touched_table |= _FURNITURE in against_robot
        for number in against_robot - {_FURNITURE, _FLOOR}:
            name = self._names[number]
            (self.touched if self._world.is_loose(name) else self._bumped).add(name)
            if name not in self.lifted and self._is_carried(number, _LIFTED_M):
                self.lifted.add(name)

    @property
    def held(self) -> set[str]:
        """Borne by the robot, 50 mm over the table."""
        in_hand = self._in_contact_with(_ROBOT) - {_FURNITURE, _FLOOR}
        return {self._names[number] for number in in_hand if self._is_carried(number, _HELD_M)}

    @property
    def placed(self) -> set[str]:
        """Once lifted, and now at rest in or on another object, clear of the hand."""
        return {found.name for found in self.relations() if found.relation in ("in", "on")}

    def relations(self) -> list[Relation]:
        """Where each object rests that the robot has lifted and let go."""
        return [
            relation
            for number, name in enumerate(self._names)
            if name in self.lifted and self._is_at_rest(number)
            for relation in self._relations_of(number)
        ]

    def outcome(self) -> Outcome:
        """How things stand now."""
        dropped = filter(self._is_near_floor, set(self._names) - self._started_low)
        return Outcome(
            fell=self.fell,
            touched_table=self.touched_table,
            touched=tuple(sorted(self.touched)),
            bumped=tuple(sorted(self._bumped)),
            lifted=tuple(sorted(self.lifted)),
            held=tuple(sorted(self.held)),
            placed=tuple(sorted(self.placed)),
            dropped=tuple(sorted(set(dropped) - self.held)),
            relations=tuple(self.relations()),
            unmet=tuple(
                f"the {condition.object} is not {wish}"
                for condition in self._world.description.success
                for wish, is_so in self._judged(condition).items()
                if not is_so
            ),
        )

    def _judged(self, condition: Condition) -> dict[str, bool]:
        """Each thing that a condition asks of its object, and whether it is so."""
        world, name = self._world, condition.object
        number = self._names.index(name)
        judged = {"at rest": self._is_at_rest(number)}
        if condition.held:
            judged = {"held": name in self.held}
        found = {(one.relation, one.target) for one in self._relations_of(number)}
        for relation, target in (("on", condition.rests_on), ("in", condition.rests_in)):
            if target:
                judged[f"{relation} the {target}"] = (relation, target) in found
        if near := condition.near:
            marks_m = {mark.name: mark.position_m for mark in world.description.marks}
            goal_m = marks_m[near] if near in marks_m else world.object_position_m(near)[:2]
            apart_m = float(np.linalg.norm(world.object_position_m(name)[:2] - goal_m))
            wish = f"within {condition.within_m:g} m of the {near}"
            judged[wish] = apart_m <= condition.within_m
        if condition.upright:
            judged["upright"] = tilt_rad(world.data.xquat[world.object_bodies[name]]) < _UPRIGHT_RAD
        return judged

    def _relations_of(self, number: int) -> list[Relation]:
        name, neighbours = self._names[number], self._in_contact_with(number)
        points_m = self._world.object_points_m(name)
        centre_m, bottom_m = self._world.object_position_m(name), points_m[:, 2].min()
        found = [Relation(name, "down")] if _FURNITURE in neighbours else []
        for other in set(self._names) - {name}:
            other_m = self._world.object_points_m(other)
            low_m, high_m = other_m[:, 2].min(), other_m[:, 2].max()
            if neighbours & {_FURNITURE, _FLOOR}:
                is_near = not are_apart(points_m[:, :2], other_m[:, :2], _BESIDE_M)
                if is_near and abs(bottom_m - low_m) < _LIFTED_M:
                    found.append(Relation(name, "beside", other))
            elif bottom_m > low_m and not are_apart(centre_m[None, :2], other_m[:, :2], 0.0):
                found.append(Relation(name, "on", other))
                if bottom_m < high_m - 0.002:
                    found.append(Relation(name, "in", other))
        return sorted(found, key=repr)

    def _in_contact_with(self, owner: int) -> set[int]:
        pairs = self._owner[self._world.data.contact.geom]
        return set(pairs[pairs[:, ::-1] == owner].tolist()) - {owner}

    def _is_at_rest(self, number: int) -> bool:
        neighbours = self._in_contact_with(number)
        twist = self._world.data.cvel[self._world.object_bodies[self._names[number]]]
        is_still = np.linalg.norm(twist[3:]) < _RESTING_M_S
        return bool(neighbours and _ROBOT not in neighbours and is_still)

    def _is_carried(self, number: int, height_m: float) -> bool:
        if self._in_contact_with(number) != {_ROBOT}:
            return False
        points_m = self._world.object_points_m(self._names[number])
        lowest_m = points_m[points_m[:, 2].argmin()]
        return bool(lowest_m[2] - self._world.height_under_m(lowest_m) >= height_m)

    def _is_near_floor(self, name: str) -> bool:
        points_m = self._world.object_points_m(name)
        floor_m = self._world.description.floor.height_m(points_m[0])
        return bool(points_m[:, 2].min() < floor_m + _HELD_M)
