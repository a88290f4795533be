"""A simulated teleoperator's hands: they tremble, drift, pause and stray, and are streamed."""

import math
from collections.abc import Callable, Mapping

import numpy as np
import pinocchio as pin

from mpact import HandTarget, Robot, Targets
from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.hand import ROTATION, TRANSLATION, HandState
from mpact_core.paths import minimum_jerk
from mpact_core.rotations import matrix_from_rotvec
from mpact_planner.manipulation.contact import in_frame

PERIOD_S = 2 * g1.TICK_S

_TREMOR_M, _TREMOR_HZ = 0.001, (8.0, 12.0)
_DRIFT_M, _DRIFT_RAD, _DRIFT_HZ = 0.002, 0.02, (0.1, 0.8)
_SPEED_M_S, _TURNING_RAD_S, _SHORTEST_S = 0.16, 0.9, 0.5
_FOLLOWING_S = 0.8
_PAUSE_SHARE, _PAUSE_S = 0.3, (0.2, 1.2)
_DETOUR_SHARE, _DETOUR_M = 0.5, 0.035


class Operator:
    """Thinks of wrist poses in odom. Each operator has a pace and a tremor of their own.

    The targets are in the torso's frame, as a headset's are, and follow its sway only slowly.
    """

    def __init__(
        self,
        robot: Robot,
        torso_from_odom: Callable[[], pin.SE3],
        hands: Mapping[g1.Side, HandState],
        rng: np.random.Generator,
    ) -> None:
        self.hands = dict(hands)  # where they are meant to be
        self._robot, self._rng, self._time_s = robot, rng, 0.0
        self._torso_from_odom, self._felt_torso = torso_from_odom, torso_from_odom()
        self._pace = rng.uniform(0.75, 1.3)
        # For each hand, a tremor and two drifts along each axis, and two drifts about each.
        lowest_hz, highest_hz = np.array([_TREMOR_HZ, *[_DRIFT_HZ] * 4]).T[..., None]
        self._waves = {
            side: (rng.uniform(lowest_hz, highest_hz, (5, 3)), rng.uniform(0, 2 * np.pi, (5, 3)))
            for side in hands
        }

    def move(
        self, goals: Mapping[g1.Side, HandState], *, care: float = 1.0, may_stray: bool = False
    ) -> None:
        """Take hands to their goals together, `care` times slower than usual; then maybe pause."""
        if may_stray and self._rng.random() < _DETOUR_SHARE:
            detour_m = self._rng.normal(0, _DETOUR_M, 3) * (0.6, 1, 1)
            detour_m[2] = abs(detour_m[2])
            halfway = {
                side: self.hands[side].after(
                    self.hands[side].effect_to(goal) / 2 + np.pad(detour_m, (0, 4))
                )
                for side, goal in goals.items()
            }
            self._glide(halfway, care)
        self._glide(goals, care)
        if self._rng.random() < _PAUSE_SHARE:
            self.rest(self._rng.uniform(*_PAUSE_S))

    def rest(self, seconds: float) -> None:
        """Hold the hands as still as a person can."""
        for _ in range(round(seconds / PERIOD_S)):
            self._send()

    def _glide(self, goals: Mapping[g1.Side, HandState], care: float) -> None:
        starts = dict(self.hands)
        effects = {side: starts[side].effect_to(goal) for side, goal in goals.items()}
        seconds = max(
            max(
                math.hypot(*effect[TRANSLATION]) / _SPEED_M_S,
                math.hypot(*effect[ROTATION]) / _TURNING_RAD_S,
            )
            for effect in effects.values()
        )
        seconds = max(seconds, _SHORTEST_S) * care / self._pace * self._rng.uniform(0.85, 1.2)
        for share in minimum_jerk(round(seconds / PERIOD_S))[1:]:
            self.hands |= {side: starts[side].after(share * way) for side, way in effects.items()}
            self._send()

    def _send(self) -> None:
        share, targets = PERIOD_S / _FOLLOWING_S, {}
        self._felt_torso = pin.SE3.Interpolate(self._felt_torso, self._torso_from_odom(), share)
        for side, hand in self.hands.items():
            rates_hz, phases_rad = self._waves[side]
            waves: Floats = np.sin(2 * np.pi * rates_hz * self._time_s + phases_rad)
            off_m = _TREMOR_M * waves[0] + _DRIFT_M * waves[1:3].sum(axis=0)
            turn = matrix_from_rotvec(_DRIFT_RAD * waves[3:].sum(axis=0))
            shaky = HandState(hand.position_m + off_m, turn @ hand.rotation, hand.aperture_m)
            sent = in_frame(shaky, self._felt_torso)
            targets[side] = HandTarget(sent.position_m, sent.rotation, float(sent.aperture_m[0]))
        left, right = targets.get("left"), targets.get("right")
        self._robot.stream(Targets(left=left, right=right))
        self._robot.sleep(PERIOD_S)
        self._time_s += PERIOD_S
