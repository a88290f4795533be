"""The scripted expert. It reads the blocks' true positions, which no running node may."""

from contextlib import suppress

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import UnreachableError
from mpact_core.hand import HandGoal, HandState
from mpact_core.rotations import matrix_from_rotvec
from mpact_sim_bridge.scenes import BLOCK_COLOURS, BLOCK_SIZE_M
from mpact_training.demonstrations.episodes import Episode, encode_png
from mpact_training.demonstrations.wordings import touch_instructions
from mpact_training.rig import Rig

SIDE: g1.Side = "right"

# Palm down, fingers forward and a little inward: Rz(20) Ry(25) Rx(-90), in degrees.
_PALM_DOWN = np.linalg.multi_dot(list(matrix_from_rotvec(np.radians(np.diag([-90, 25, 20]))[::-1])))
_FINGERTIPS_IN_WRIST_M = np.array([0.127, 0.087, 0.0])
_PINCHED_M, _APERTURE_RANGE_M = 0.02, (-0.045, 0.13)
_HOVER_M = 0.07
_PRESS_M = 0.008  # aiming below the top makes contact certain; the arm is soft
_OVER_BLOCK_M = 0.025
_ABOVE_TABLE_M = ((0.22, -0.34, 0.91), (0.40, 0.0, 1.0))
_PLAY_SPACE_M = ((0.18, -0.42, 0.80), (0.44, 0.08, 1.15))
_PAUSE_NS = 200_000_000  # long enough for the segmenter to see a rest
_IMAGE_TICKS = 15


class _Recording:
    def __init__(self, rig: Rig, rng: np.random.Generator) -> None:
        self._rig, self._rng = rig, rng
        self._hands: list[tuple[Floats, Floats]] = []
        self._imitate: list[bool] = []
        self._pngs: dict[int, bytes] = {}
        self._note_frame(imitate=False)

    def move(self, tips_m: Floats, rotation: Floats, aperture_m: float, *, imitate: bool) -> None:
        wrist = HandState(
            tips_m - rotation @ _FINGERTIPS_IN_WRIST_M, rotation, np.array([aperture_m])
        )
        distance_m = float(np.linalg.norm(tips_m - self.fingertips_m()))
        goal = HandGoal(SIDE, wrist, g1.ODOM_FRAME, duration_s=0.3 + 2 * distance_m)
        duration_ns = self._rig.start_move(goal)
        last_image_tick = duration_ns // g1.TICK_NS - _IMAGE_TICKS
        if imitate:
            self._take_image()
        for tick, _ in enumerate(self._rig.ticks(duration_ns + _PAUSE_NS), start=1):
            self._note_frame(imitate=imitate)
            if imitate and tick % _IMAGE_TICKS == 0 and tick <= last_image_tick:
                self._take_image()

    def stray(self, tips_m: Floats, spread_rad: float, aperture_m: float) -> None:
        """Go somewhere the expert would not, so that the way back gets demonstrated."""
        rotation = _PALM_DOWN @ matrix_from_rotvec(self._rng.normal(0, spread_rad, 3))
        with suppress(UnreachableError):
            self.move(tips_m, rotation, aperture_m, imitate=False)

    def fingertips_m(self) -> Floats:
        wrist = self._rig.world.data.body(g1.WRIST_FRAME[SIDE])
        tips_m: Floats = wrist.xpos + wrist.xmat.reshape(3, 3) @ _FINGERTIPS_IN_WRIST_M
        return tips_m

    def episode(self, instruction: str) -> Episode:
        if instruction:
            self._take_image()
        measured, commanded = map(HandState.from_vector, np.swapaxes(self._hands, 0, 1))
        imitate, fps = np.array(self._imitate), 1 / g1.TICK_S
        return Episode(
            instruction, SIDE, "simulation", fps, measured, commanded, imitate, self._pngs
        )

    def _note_frame(self, *, imitate: bool) -> None:
        rig = self._rig
        self._hands.append((rig.measured_hand(SIDE).vector(), rig.commanded_hand(SIDE).vector()))
        self._imitate.append(imitate)

    def _take_image(self) -> None:
        self._pngs[len(self._hands) - 1] = encode_png(self._rig.image())


def demonstrate_touch(rig: Rig, rng: np.random.Generator) -> Episode | None:
    """Hover over a block and press on it. None if the attempt did not touch that block alone."""
    colour = str(rng.choice(list(BLOCK_COLOURS)))
    top_m = rig.world.data.body(colour).xpos + np.array([0, 0, BLOCK_SIZE_M / 2])
    up = np.eye(3)[2]
    recording = _Recording(rig, rng)

    def hover() -> None:
        if np.linalg.norm((recording.fingertips_m() - top_m)[:2]) > _OVER_BLOCK_M:
            recording.move(top_m + _HOVER_M * up, _PALM_DOWN, _PINCHED_M, imitate=True)

    try:
        if rng.random() < 0.3:
            recording.stray(
                rng.uniform(*_ABOVE_TABLE_M), 0.08, rng.uniform(0, _APERTURE_RANGE_M[1])
            )
        hover()
        if rng.random() < 0.7:
            height_m = rng.uniform(0.025, 0.1)
            offset_m = np.append(rng.normal(0, 0.22 * height_m, 2), height_m)
            recording.stray(top_m + offset_m, 0.04, rng.normal(_PINCHED_M, 0.012))
            hover()
        recording.move(top_m - _PRESS_M * up, _PALM_DOWN, _PINCHED_M, imitate=True)
    except UnreachableError:
        return None
    if rig.referee.touched != {colour} or rig.referee.fell:
        return None
    wordings = touch_instructions(colour)
    return recording.episode(wordings[0 if rng.random() < 0.1 else rng.integers(len(wordings))])


def play(rig: Rig, rng: np.random.Generator) -> Episode | None:
    """Moves of all sizes and directions. They teach the decoder what each code does by itself."""
    recording = _Recording(rig, rng)
    recording.stray(rng.uniform(*_ABOVE_TABLE_M), 0.1, _PINCHED_M)
    aperture_m = _PINCHED_M
    for _ in range(12):
        here_m = recording.fingertips_m()
        tips_m = here_m + rng.uniform(0.05, 1) * (rng.uniform(*_PLAY_SPACE_M) - here_m)
        if rng.random() < 0.6:
            aperture_m = rng.uniform(*_APERTURE_RANGE_M)
        recording.stray(tips_m, rng.uniform(0, 0.25), aperture_m)
    return None if rig.referee.fell else recording.episode("")
