"""The scripted expert. It reads the blocks' true positions, which no running node may.

Each move follows from what can be seen and felt when it begins, so a predictor without memory can
imitate it. The expert strays and fumbles on purpose, so that it also shows how to recover.
"""

import numpy as np

from mpact_core.arrays import Floats
from mpact_core.errors import MotionError
from mpact_sim_bridge.scenes import BLOCK_SIZE_M, TABLE_TOP_M, TRAY_CENTRE_M
from mpact_training.demonstrations.scripted_hand import SIDE, ScriptedHand, palm_down

_AT_BLOCKS, _AT_TRAY = palm_down(20), palm_down(50)
_UP = np.eye(3)[2]
_CLOSED_M, _POINTING_M, _RELEASED_M, _OPEN_M = -0.045, 0.02, 0.09, 0.13
_GRASPING_M = 0.10  # any wider, and a finger may land on the next block
_TIPS_M = _AT_BLOCKS @ [0, 0.015, 0]  # where the tips meet, beyond the point between them
_PRESS_M = 0.01  # aiming below the top makes contact certain; the arm is soft
_GRASP_HEIGHT_M = TABLE_TOP_M + BLOCK_SIZE_M / 2 + 0.005
_HOVER_M, _TOUCH_HOVER_M = 0.09, 0.07
_OVER_BLOCK_M = 0.02
# A released block lands a little nearer the robot than the fingertips were.
_RELEASE_M = np.array([TRAY_CENTRE_M[0] + 0.015, TRAY_CENTRE_M[1] + 0.005, _GRASP_HEIGHT_M + 0.008])
_ABOVE_TABLE_M = ((0.22, -0.34, 0.92), (0.40, -0.02, 1.0))
_PLAY_SPACE_M = ((0.18, -0.42, 0.80), (0.44, 0.08, 1.15))


class Expert:
    """`sloppiness` scales how often it strays: 0 for the script at its best."""

    def __init__(self, hand: ScriptedHand, colour: str, sloppiness: float = 1.0) -> None:
        self._hand, self._rng, self._sloppiness = hand, hand.rng, sloppiness
        self._block = hand.stack.world.data.body(f"object/{colour}")

    def touch(self) -> None:
        """Come down on the block's top."""
        top_m = self._block.xpos + BLOCK_SIZE_M / 2 * _UP - _TIPS_M
        self._wander()
        self._hover(top_m, _TOUCH_HOVER_M, _POINTING_M, lowest_m=0.002)
        self._hand.move(top_m - _PRESS_M * _UP, _AT_BLOCKS, _POINTING_M)

    def pick(self) -> None:
        """Grip the block and lift it."""
        hand = self._hand
        if self._chance(0.25):
            self._miss()
        else:
            self._wander()
        grasp_m = self._grasp_m()
        self._hover(grasp_m, _HOVER_M, _GRASPING_M, lowest_m=0.06)
        hand.move(grasp_m, _AT_BLOCKS, _GRASPING_M)
        self._wobble(0.5, grasp_m + 0.003 * _UP, _AT_BLOCKS, _GRASPING_M, 0.005)
        hand.move(grasp_m, _AT_BLOCKS, _CLOSED_M)
        self._wobble(0.2, grasp_m + 0.005 * _UP, _AT_BLOCKS, _CLOSED_M, 0.004)
        hand.move(grasp_m + _HOVER_M * _UP, _AT_BLOCKS, _CLOSED_M)
        self._wobble(0.4, grasp_m + _HOVER_M * _UP, _AT_BLOCKS, _CLOSED_M, 0.007)

    def place(self) -> None:
        """Pick the block up, and put it in the tray."""
        hand, above_m = self._hand, _RELEASE_M + (_HOVER_M - 0.008) * _UP
        self.pick()
        hand.move(above_m, _AT_TRAY, _CLOSED_M)
        self._wobble(0.4, above_m, _AT_TRAY, _CLOSED_M, 0.01)
        hand.move(_RELEASE_M, _AT_TRAY, _CLOSED_M)
        self._wobble(0.3, _RELEASE_M + 0.004 * _UP, _AT_TRAY, _CLOSED_M, 0.005)
        hand.move(_RELEASE_M, _AT_TRAY, _RELEASED_M)
        self._wobble(0.2, _RELEASE_M + 0.005 * _UP, _AT_TRAY, _RELEASED_M, 0.004)
        hand.move(above_m, _AT_TRAY, _RELEASED_M)
        self._wobble(0.3, above_m, _AT_TRAY, _RELEASED_M, 0.007)

    def _grasp_m(self) -> Floats:
        return np.append(self._block.xpos[:2], _GRASP_HEIGHT_M)

    def _hover(self, target_m: Floats, height_m: float, aperture_m: float, lowest_m: float) -> None:
        """End above the target, near enough to go straight down on it."""
        hand, rng = self._hand, self._rng
        hand.move(target_m + height_m * _UP, _AT_BLOCKS, aperture_m)
        if self._chance(0.75):
            up_m = rng.uniform(lowest_m, height_m + 0.03)
            offset_m = np.append(rng.normal(0, min(0.015, 0.003 + up_m / 4), 2), up_m)
            hand.stray(target_m + offset_m, _AT_BLOCKS, rng.normal(aperture_m, 0.012), 0.04)
            if np.linalg.norm(offset_m[:2]) > _OVER_BLOCK_M:
                hand.move(target_m + height_m * _UP, _AT_BLOCKS, aperture_m)

    def _miss(self) -> None:
        """Close on nothing, beside the block or where it may have slipped, and start again."""
        hand, rng = self._hand, self._rng
        if rng.random() < 0.3:
            share = rng.uniform(0, 1.2)
            along_m = self._grasp_m() + min(share, 1) * (_RELEASE_M - self._grasp_m())
            rotation = palm_down(20 + 30 * min(share, 1))
            hand.stray(along_m + _HOVER_M * _UP, rotation, _CLOSED_M, 0.03)
            return
        angle_rad, off_m = rng.uniform(0, 2 * np.pi), rng.uniform(0.03, 0.06)
        beside_m = self._grasp_m() + off_m * np.array([np.cos(angle_rad), np.sin(angle_rad), 0])
        for height_m, aperture_m in ((_HOVER_M, _GRASPING_M), (0, _GRASPING_M), (0, _CLOSED_M)):
            hand.stray(beside_m + height_m * _UP, _AT_BLOCKS, aperture_m, 0.02)
        if hand.stack.kinematics.felt_hand(hand.stack.state, SIDE).is_gripping:
            raise MotionError("a miss that was meant for show caught a block")
        if rng.random() < 0.4:
            hand.stray(beside_m + _HOVER_M * _UP, _AT_BLOCKS, _CLOSED_M, 0.02)
        else:
            hand.move(beside_m + _HOVER_M * _UP, _AT_BLOCKS, _GRASPING_M)

    def _wander(self) -> None:
        if self._chance(0.25):
            aperture_m = self._rng.uniform(0.07, _OPEN_M)
            self._hand.stray(self._rng.uniform(*_ABOVE_TABLE_M), _AT_BLOCKS, aperture_m, 0.08)

    def _wobble(
        self, chance: float, pinch_m: Floats, rotation: Floats, aperture_m: float, spread_m: float
    ) -> None:
        if self._chance(chance):
            rng = self._rng
            aperture_m = rng.normal(aperture_m, 0.01)
            self._hand.stray(rng.normal(pinch_m, spread_m), rotation, aperture_m, 0.035)

    def _chance(self, chance: float) -> bool:
        return self._rng.random() < chance * self._sloppiness


def play(hand: ScriptedHand) -> None:
    """Moves of all sizes and directions. They teach the decoder what each code does by itself."""
    rng, aperture_m = hand.rng, _POINTING_M
    hand.stray(rng.uniform(*_ABOVE_TABLE_M), _AT_BLOCKS, aperture_m, 0.1)
    for _ in range(12):
        here_m = hand.pinch_m()
        there_m = here_m + rng.uniform(0.05, 1) * (rng.uniform(*_PLAY_SPACE_M) - here_m)
        if rng.random() < 0.6:
            aperture_m = rng.uniform(_CLOSED_M, _OPEN_M)
        hand.stray(there_m, _AT_BLOCKS, aperture_m, rng.uniform(0, 0.25))
