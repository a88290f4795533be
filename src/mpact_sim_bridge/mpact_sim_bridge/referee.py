"""Scores an episode from the simulator's ground truth. Nothing that controls the robot reads it."""

import re
from collections.abc import Collection
from typing import Protocol

import numpy as np

from mpact_core import g1
from mpact_core.rotations import tilt_rad
from mpact_sim_bridge.scenes import (
    BLOCK_COLOURS,
    BLOCK_SIZE_M,
    TABLE_TOP_M,
    TRAY_CENTRE_M,
    TRAY_INSIDE_M,
)
from mpact_sim_bridge.world import World

_FALLEN_HEIGHT_M = 0.45
_FALLEN_TILT_RAD = 1.0
_LIFTED_M, _RESTING_M = 0.05, 0.006
_PICK_WORDS = {"pick", "lift", "grab", "grasp", "take", "raise", "hold"}


class Score(Protocol):
    """What a referee knows, as colours of blocks. The message `WorldState` has the same fields."""

    @property
    def touched(self) -> Collection[str]: ...
    @property
    def held(self) -> Collection[str]: ...
    @property
    def placed(self) -> Collection[str]: ...


class Referee:
    def __init__(self, world: World) -> None:
        self.touched: set[str] = set()
        self.fell = False
        self._in_contact: set[str] = set()
        self._lifted: set[str] = set()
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
        self._in_contact = set(filter(None, map(self._block_colours.get, against_robot.tolist())))
        self.touched |= self._in_contact
        self._lifted |= self.held

    @property
    def held(self) -> set[str]:
        """In the hand, and 50 mm above the table."""
        return {colour for colour in self._in_contact if self._height_m(colour) >= _LIFTED_M}

    @property
    def placed(self) -> set[str]:
        """Once held, and now on the tray's floor, clear of the hand."""
        body = self._world.data.body
        return {
            colour
            for colour in self._lifted - self._in_contact
            if abs(self._height_m(colour)) < _RESTING_M
            and np.abs(body(colour).xpos[:2] - TRAY_CENTRE_M).max() < TRAY_INSIDE_M / 2
        }

    def _height_m(self, colour: str) -> float:
        return float(self._world.data.body(colour).xpos[2]) - BLOCK_SIZE_M / 2 - TABLE_TOP_M


def is_achieved(instruction: str, score: Score) -> bool:
    """Whether the named block, and no other, was touched, is held or was placed, as asked."""
    words = set(re.findall(r"[a-z]+", instruction.lower()))
    named = words & BLOCK_COLOURS.keys()
    done = score.placed if "tray" in words else score.held if words & _PICK_WORDS else score.touched
    return len(named) == 1 and set(done) == named
