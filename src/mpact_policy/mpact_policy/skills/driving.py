"""Walking at a commanded velocity, by blending the library's gaits."""

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.rotations import heading_quat, matrix_from_quat
from mpact_core.state import RobotState
from mpact_policy.skills.library import GaitGrid
from mpact_policy.skills.sources import Source

# Forward and left in m/s, and turning in rad/s.
SLOWEST, FASTEST = np.array([-0.5, -0.3, -1.0]), np.array([1.5, 0.3, 1.0])
COMMAND_LIFETIME_NS = 500_000_000

_FULL_STICK = np.array([0.8, 0.3, 1.0])
_STICK_DEAD_ZONE = 0.1
_MAX_CHANGE = np.array([1.5, 1.0, 3.0]) * g1.TICK_S
_TRIM_PER_S, _MAX_TRIM = np.array([0.6, 0.6, 0.8]), np.array([0.3, 0.2, 0.4])


def velocity_of_sticks(sticks: Floats) -> Floats:
    """The velocity that sticks at -1 to 1 ask for."""
    velocity: Floats = sticks * _FULL_STICK * (np.abs(sticks) > _STICK_DEAD_ZONE)
    return velocity


class Driving(Source):
    """Ends by itself once it has slowed to a halt, which silence also brings about."""

    name = "driving"
    is_gait = takes_velocity = True

    def __init__(self, gaits: GaitGrid) -> None:
        self._gaits = gaits
        self._velocity = np.zeros(3)
        self._wanted, self._wanted_ns = np.zeros(3), 0
        self._trim = np.zeros(3)
        self._last: RobotState | None = None

    def come_in(self, before: Source | None, skill: Floats) -> None:
        """At the speed of what went before, and in step with it."""
        if before:
            self.gait_phase = before.gait_phase
            self._velocity = np.append(before.travel_m_s, 0.0).clip(SLOWEST, FASTEST)

    def command(self, velocity: Floats, stamp_ns: int) -> None:
        """Walk at this velocity, held to the limits, for half a second from the stamp."""
        self._wanted, self._wanted_ns = velocity.clip(SLOWEST, FASTEST), stamp_ns
        self.travel_m_s = self._wanted[:2]

    def next(self, state: RobotState) -> Floats:
        """The gait for the velocity, which approaches the commanded one."""
        wanted = self._wanted * (state.stamp_ns - self._wanted_ns <= COMMAND_LIFETIME_NS)
        change = (wanted - self._velocity).clip(-_MAX_CHANGE, _MAX_CHANGE)
        self._velocity = self._velocity + change
        self.is_over = not wanted.any() and np.abs(self._velocity).max() < 1e-6
        # An open-loop gait slips a little; odometry trims that away while the command is steady.
        if self._last and np.abs(change).max() < _MAX_CHANGE.min() / 2:
            self._trim += (
                _TRIM_PER_S * g1.TICK_S * (self._velocity - _velocity_between(self._last, state))
            )
            self._trim = self._trim.clip(-_MAX_TRIM, _MAX_TRIM)
        self._last = state
        phase = self.gait_phase or 0.0
        skill, period_ticks = self._gaits.at(self._velocity + self._trim, phase)
        self.gait_phase = (phase + 1 / period_ticks) % 1
        return skill


def _velocity_between(before: RobotState, now: RobotState) -> Floats:
    facing_before, facing = (
        matrix_from_quat(heading_quat(s.pelvis_quat_wxyz)) for s in (before, now)
    )
    forward_m, left_m, _ = (now.pelvis_position_m - before.pelvis_position_m) @ facing
    turn_rad = np.arcsin(np.clip(facing[:, 0] @ facing_before[:, 1], -1, 1))
    seconds = max(now.stamp_ns - before.stamp_ns, g1.TICK_NS) / 1e9
    return np.array([forward_m / seconds, left_m / seconds, turn_rad / seconds])
