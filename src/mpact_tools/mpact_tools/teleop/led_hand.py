"""One of the robot's hands as an operator leads it."""

import math

import numpy as np

from mpact import HandTarget
from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.hand import HandState, pinch_point_m
from mpact_core.kinematics import Kinematics
from mpact_core.rotations import matrix_from_rotvec, rotvec_from_matrix
from mpact_ik.aperture import Pinch
from mpact_tools.teleop.wishes import HandWish

# A target stays this near to the arm, which would otherwise leap once something stops blocking it.
_LEASH_M, _LEASH_RAD = 0.15, 0.8
_SETTLING_S = 1.5  # after the clutch, for the arm to brake and the fingers to arrive


class LedHand:
    """Its poses are in the torso. Each hold of the clutch starts from where the arm then is."""

    def __init__(self, kinematics: Kinematics, side: g1.Side) -> None:
        self._kinematics, self._side = kinematics, side
        self._pinch = None if kinematics.hands == "none" else Pinch(kinematics, side)
        if self._pinch:
            ends_rad = g1.PINCH_SIGN[side] * np.array([g1.CLOSED_PINCH_RAD, g1.OPEN_PINCH_RAD])
            self._apertures_m = [self._pinch.aperture_m(end_rad) for end_rad in ends_rad]
        self.forget()

    def forget(self) -> None:
        """Have no target any more."""
        self._pose: HandState | None = None
        self._aperture_m: float | None = None
        self._released_s = -math.inf  # infinite while the clutch is held

    def follow(self, wish: HandWish, reference_rad: Floats, torso_from_level: Floats) -> None:
        """Move the target. `reference_rad` is where the joints are meant to be now."""
        arm = self._kinematics.hand_in_torso(reference_rad, self._side)
        before = self._pose if self._pose and self._released_s == math.inf else arm
        turned = matrix_from_rotvec(torso_from_level @ wish.turn_rad) @ before.rotation
        ahead_rad = _shortened(rotvec_from_matrix(turned @ arm.rotation.T), _LEASH_RAD)
        rotation = matrix_from_rotvec(ahead_rad) @ arm.rotation

        arms_pinch_m = pinch_point_m(arm, self._side)
        wanted_m = pinch_point_m(before, self._side) + torso_from_level @ wish.move_m
        pinch_m = arms_pinch_m + _shortened(wanted_m - arms_pinch_m, _LEASH_M)
        wrist_to_pinch_m = rotation @ arm.rotation.T @ (arms_pinch_m - arm.position_m)
        self._pose = HandState(pinch_m - wrist_to_pinch_m, rotation, arm.aperture_m)
        self._released_s = math.inf
        if self._pinch and wish.opening is not None:
            self._aperture_m = float(np.interp(wish.opening, (0, 1), self._apertures_m))

    def hold(self, reference_rad: Floats, now_s: float) -> None:
        """End the clutch: the arm stays where it is, though it may not have reached its target."""
        if self._released_s == math.inf:
            self._pose = self._kinematics.hand_in_torso(reference_rad, self._side)
            self._released_s = now_s

    def target(self, now_s: float) -> HandTarget | None:
        """What to stream; None once the arm has been left alone for a while."""
        if not self._pose or now_s > self._released_s + _SETTLING_S:
            self.forget()
            return None
        return HandTarget(self._pose.position_m, self._pose.rotation, self._aperture_m)

    def opening(self, reference_rad: Floats) -> float | None:
        """How open the fingers are meant to be, from 0 to 1; None if there are none."""
        if not self._pinch:
            return None
        aperture_m = self._pinch.aperture_m(reference_rad[g1.HAND[self._side]])
        return float(np.interp(aperture_m, self._apertures_m, (0, 1)))


def _shortened(vector: Floats, longest: float) -> Floats:
    return vector * (longest / max(float(np.linalg.norm(vector)), longest))
