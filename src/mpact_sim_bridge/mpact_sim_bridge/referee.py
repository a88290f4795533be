"""Scores an episode from the simulator's ground truth. Nothing that controls the robot reads it."""

import re

import numpy as np

from mpact_core import g1
from mpact_core.rotations import tilt_rad
from mpact_sim_bridge.scenes import BLOCK_COLOURS
from mpact_sim_bridge.world import World

_FALLEN_HEIGHT_M = 0.45
_FALLEN_TILT_RAD = 1.0


class Referee:
    def __init__(self, world: World) -> None:
        self.touched: set[str] = set()
        self.fell = False
        self._world = world
        model = world.model
        self._is_robot = model.body_rootid[model.geom_bodyid] == model.body(g1.PELVIS_FRAME).id
        colours = BLOCK_COLOURS if world.scene == "tabletop" else ()
        self._block_colours = {model.geom(colour).id: colour for colour in colours}

    def watch(self) -> None:
        """Call after every tick."""
        data = self._world.data
        upright = data.qpos[2] > _FALLEN_HEIGHT_M and tilt_rad(data.qpos[3:7]) < _FALLEN_TILT_RAD
        self.fell |= not upright
        pairs = data.contact.geom
        against_robot = np.unique(pairs[self._is_robot[pairs[:, ::-1]]])
        self.touched.update(filter(None, map(self._block_colours.get, against_robot.tolist())))


def touched_only_the_named_block(instruction: str, touched: set[str]) -> bool:
    named = set(re.findall(r"[a-z]+", instruction.lower())) & BLOCK_COLOURS.keys()
    return len(named) == 1 and touched == named
