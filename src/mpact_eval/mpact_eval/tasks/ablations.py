"""Ways to disturb an episode, which show what its success rests on. They run in one process."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.camera import CameraFrame
from mpact_core.hand import HandState, pinch_point_m
from mpact_eval.tasks.episodes import TaskTrial
from mpact_planner.decoder import Decoder
from mpact_planner.primitive import TRANSLATION_CODES, Primitive
from mpact_sim_bridge.in_process import InProcessSenses, InProcessStack
from mpact_sim_bridge.random_scenes import are_apart, footprint_m, is_in_reach
from mpact_sim_bridge.world import World

Ablation = Literal[
    "absent", "moved", "shuffled-codes", "blank-image", "other-colour", "missed-grasp"
]
Disturbance = Callable[[], None]  # called at every tick

_MOVE_M, _REACHING_M = 0.05, 0.2
_AWAY_AGAIN_M = 0.04  # from the fingertips to the box round it


def prepare(ablation: Ablation | None, stack: InProcessStack, episode: TaskTrial) -> Disturbance:
    """Change the stack for an episode that is about to start."""
    if ablation == "moved":
        return _MoveDuringReach(stack.world, episode)
    if ablation == "missed-grasp":
        return _MissFirstGrasp(stack.world, episode.target)
    if ablation == "blank-image" and not isinstance(stack.senses, _BlankSenses):
        stack.senses = _BlankSenses(stack)
        stack.senses.forget(episode.seed)
    if ablation == "shuffled-codes":
        shipped, own = stack.executive.manipulator.predictor, stack.executive.predictor
        shipped.decoder = _ShuffledDecoder(shipped.decoder, episode.seed)
        if own:
            own.decoder = _ShuffledDecoder(own.decoder, episode.seed)
    return lambda: None


class _BlankSenses(InProcessSenses):
    """Shows a grey picture, with the true depth."""

    def frame(self) -> CameraFrame:
        frame = super().frame()
        return replace(frame, colour=np.full_like(frame.colour, 128))


class _ShuffledDecoder(Decoder):
    """Carries out another translation code than the one chosen, with the same residual."""

    def __init__(self, decoder: Decoder, seed: int) -> None:
        vars(self).update(vars(decoder))
        cycle = np.random.default_rng(seed).permutation(TRANSLATION_CODES).tolist()
        self._other_code = dict(zip(cycle, cycle[1:] + cycle[:1], strict=True))

    def effect(self, state: Floats, primitive: Primitive) -> Floats:
        code = self._other_code[primitive.translation_code]
        return super().effect(state, replace(primitive, translation_code=code))


class _MoveDuringReach:
    """Shifts the target by 5 cm when a hand first comes within 20 cm of it from over the table."""

    def __init__(self, world: World, episode: TaskTrial) -> None:
        self._world, self._episode, self._has_moved = world, episode, False

    def __call__(self) -> None:
        if self._has_moved:
            return
        centre_m = self._world.object_position_m(self._episode.target)
        for tips_m in _fingertips_m(self._world):
            if tips_m[2] > centre_m[2] and np.linalg.norm(tips_m - centre_m) < _REACHING_M:
                self._world.shift_object(self._episode.target, np.append(self._free_shift_m(), 0))
                self._has_moved = True
                return

    def _free_shift_m(self) -> Floats:
        """A random direction, of those that leave it on the table, apart and in reach."""
        scene, target = self._episode.scene, self._episode.scene.object(self._episode.target)
        others_m = [footprint_m(thing) for thing in scene.objects if thing is not target]
        table = next(table for table in scene.tables if table.covers(target.position_m))

        def merit(shift_m: Floats) -> tuple[bool, ...]:
            points_m, centre_m = footprint_m(target) + shift_m, shift_m + target.position_m[:2]
            return (
                table.covers(points_m.min(axis=0)) and table.covers(points_m.max(axis=0)),
                all(are_apart(points_m, other_m, 0.005) for other_m in others_m),
                any(is_in_reach(centre_m, table.height_m, side) for side in g1.SIDES),
                all(are_apart(points_m, other_m, 0.035) for other_m in others_m),
            )

        angles_rad = np.random.default_rng(self._episode.seed).uniform(0, 2 * np.pi, 24)
        shifts_m = _MOVE_M * np.column_stack([np.cos(angles_rad), np.sin(angles_rad)])
        return np.asarray(max(shifts_m, key=merit))


class _MissFirstGrasp:
    """The fingers close on nothing: they pass through the target until they have left it once."""

    def __init__(self, world: World, target: str) -> None:
        self._world, self._target, self._has_arrived = world, target, False
        self._make_solid(False)

    def __call__(self) -> None:
        points_m = self._world.object_points_m(self._target)
        tips_m = _fingertips_m(self._world)
        nearest_m = tips_m.clip(points_m.min(axis=0), points_m.max(axis=0))
        distance_m = np.linalg.norm(tips_m - nearest_m, axis=1).min()
        self._has_arrived |= distance_m == 0
        if self._has_arrived and distance_m > _AWAY_AGAIN_M:
            self._make_solid(True)

    def _make_solid(self, is_solid: bool) -> None:
        """Two bodies collide if their masks share a bit."""
        model = self._world.model
        masks = np.where(model.body_rootid == model.body(g1.PELVIS_FRAME).id, 1, 3)
        masks[self._world.object_bodies[self._target]] = 3 if is_solid else 2
        collides = model.geom_contype > 0
        model.geom_contype[:] = model.geom_conaffinity[:] = masks[model.geom_bodyid] * collides
        model.body_contype[:] = model.body_conaffinity[:] = masks


def _fingertips_m(world: World) -> Floats:
    wrists = {side: world.data.body(g1.WRIST_FRAME[side]) for side in g1.SIDES}
    return np.array(
        [
            pinch_point_m(HandState(wrist.xpos, wrist.xmat.reshape(3, 3), np.zeros(1)), side)
            for side, wrist in wrists.items()
        ]
    )
