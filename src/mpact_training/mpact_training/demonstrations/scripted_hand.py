"""A simulated hand that a script moves from pose to pose, and the episode that this leaves."""

from contextlib import suppress

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import UnreachableError
from mpact_core.hand import PINCH_IN_WRIST_M, HandGoal, HandState
from mpact_core.rotations import matrix_from_rotvec
from mpact_data.episodes import Episode, MountedCamera, encode_png
from mpact_sim_bridge.head_camera import INTRINSICS
from mpact_sim_bridge.in_process import InProcessStack

SIDE: g1.Side = "right"

_PAUSE_NS = 200_000_000  # long enough for the segmenter to see a rest
_IMAGE_TICKS = 15


def palm_down(yaw_deg: float) -> Floats:
    """Fingers forward and turned inward: Rz(yaw) Ry(25) Rx(-90), in degrees."""
    turns = matrix_from_rotvec(np.radians(np.diag([-90, 25, yaw_deg]))[::-1])
    rotation: Floats = np.linalg.multi_dot(list(turns))
    return rotation


class ScriptedHand:
    """Positions are those of the point between the fingertips, in the world."""

    def __init__(self, stack: InProcessStack, rng: np.random.Generator) -> None:
        self.stack, self.rng = stack, rng
        self.forget()

    def forget(self) -> None:
        """Begin the episode here."""
        self._hands: list[tuple[Floats, Floats]] = []
        self._imitate: list[bool] = []
        self._pngs: dict[int, bytes] = {}
        self._note_frame(imitate=False)

    def move(
        self, pinch_m: Floats, rotation: Floats, aperture_m: float, imitate: bool = True
    ) -> None:
        """Go to a pose and rest there, noting every tick."""
        wrist = HandState(pinch_m - rotation @ PINCH_IN_WRIST_M, rotation, np.array([aperture_m]))
        distance_m = float(np.linalg.norm(pinch_m - self.pinch_m()))
        goal = HandGoal(SIDE, wrist, g1.ODOM_FRAME, duration_s=0.3 + 2 * distance_m)
        duration_ns = self.stack.start_move(goal)
        last_image_tick = duration_ns // g1.TICK_NS - _IMAGE_TICKS
        if imitate:
            self._take_image()
        for tick, _ in enumerate(self.stack.ticks(duration_ns + _PAUSE_NS), start=1):
            self._note_frame(imitate=imitate)
            if imitate and tick % _IMAGE_TICKS == 0 and tick <= last_image_tick:
                self._take_image()

    def stray(
        self, pinch_m: Floats, rotation: Floats, aperture_m: float, spread_rad: float
    ) -> None:
        """Go somewhere the expert would not, so that the way back gets demonstrated."""
        rotation = rotation @ matrix_from_rotvec(self.rng.normal(0, spread_rad, 3))
        with suppress(UnreachableError):
            self.move(pinch_m, rotation, aperture_m, imitate=False)

    def pinch_m(self) -> Floats:
        """Where the hand truly is."""
        wrist = self.stack.world.data.body(g1.WRIST_FRAME[SIDE])
        pinch_m: Floats = wrist.xpos + wrist.xmat.reshape(3, 3) @ PINCH_IN_WRIST_M
        return pinch_m

    def episode(self, instruction: str, *, declined: bool = False) -> Episode:
        """What has been noted since the episode began."""
        if instruction:
            self._take_image()
        # After the image: were it taken later than in other episodes, that would give it away.
        for _ in self.stack.ticks(_PAUSE_NS * declined):
            self._note_frame(imitate=False)
        measured, commanded = map(HandState.from_vector, np.swapaxes(self._hands, 0, 1))
        imitate, fps = np.array(self._imitate), 1 / g1.TICK_S
        return Episode(
            instruction,
            SIDE,
            "simulation",
            fps,
            measured,
            commanded,
            imitate,
            self._pngs,
            declined=declined,
            camera=MountedCamera(
                INTRINSICS, self.stack.kinematics.torso_from(g1.CAMERA_OPTICAL_FRAME).homogeneous
            ),
        )

    def _note_frame(self, *, imitate: bool) -> None:
        stack = self.stack
        commanded_rad = stack.arbiter.controller.reference.joint_rad(stack.state.stamp_ns)
        measured, commanded = (
            stack.kinematics.hand_in_torso(joint_rad, SIDE).vector()
            for joint_rad in (stack.state.joint_rad, commanded_rad)
        )
        self._hands.append((measured, commanded))
        self._imitate.append(imitate)

    def _take_image(self) -> None:
        self._pngs[len(self._hands) - 1] = encode_png(self.stack.senses.frame().colour)
