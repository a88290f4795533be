"""Walking in straight lines and turning on the spot, in closed loop on leg odometry."""

import math
from dataclasses import dataclass, replace

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import MotionError
from mpact_core.floor_pose import FloorPose, wrapped_rad
from mpact_core.kinematics import Kinematics
from mpact_core.motion import FOOT_LINKS
from mpact_core.rotations import matrix_from_quat
from mpact_policy.link import BodyLink

PERIOD_NS = 100_000_000
_BACKWARD_M_S, _SIDEWAYS_M_S, _TURNING_RAD_S = 0.4, 0.25, 0.9
_GAIN_PER_S, _TURN_GAIN_PER_S = 1.6, 2.2
_BRAKING_M_S2 = 0.5
_SETTLING_NS = 900_000_000  # from the last velocity until the feet are down and the sway is over
_STEP_NS, _FOOT_LIFTED_M = 500_000_000, 0.035
_ATTEMPTS, _AIM_OFF = 4, 0.6
_STUCK_NS, _PROGRESS = 5 * 10**9, 0.03  # in metres and radians together
_CALM_PERIODS = 2


@dataclass(frozen=True)
class Tolerance:
    """How near to a goal is near enough."""

    distance_m: float
    angle_rad: float

    def admits(self, step: FloorPose) -> bool:
        """Whether what is left of the way lies within it."""
        is_near = math.hypot(step.x_m, step.y_m) <= self.distance_m
        return is_near and abs(step.yaw_rad) <= self.angle_rad

    def scaled(self, share: float) -> "Tolerance":
        """A tighter or a looser one."""
        return Tolerance(share * self.distance_m, share * self.angle_rad)


EXACT = Tolerance(0.025, math.radians(2.2))
IN_PASSING = Tolerance(0.1, math.radians(12))


class Walker:
    """Drives the base for one command. Make it while the robot stands."""

    def __init__(self, body: BodyLink, max_speed_m_s: float) -> None:
        self._body, self._max_speed_m_s = body, max_speed_m_s
        self._kinematics = Kinematics("none")
        self._pelvis_in_stance = self._between_feet().step_to(FloorPose.of_robot(body.state))

    @property
    def pose(self) -> FloorPose:
        """Where the pelvis would come to rest. The pelvis itself sways by 5 cm at every step."""
        return self._between_feet().moved(self._pelvis_in_stance)

    @property
    def now_ns(self) -> int:
        """The robot's time."""
        return self._body.state.stamp_ns

    async def step_towards(self, goal: FloorPose) -> None:
        """Walk for one period."""
        await self._body.drive(self._velocity(self.pose.step_to(goal)))
        await self._body.wait_until(self.now_ns + PERIOD_NS)

    async def pass_through(self, goal: FloorPose, tolerance: Tolerance = IN_PASSING) -> None:
        """Walk until the goal is within the tolerance, and return while still stepping."""
        watch = ProgressWatch()
        while not tolerance.admits(left := self.pose.step_to(goal)):
            watch.check(left, self.now_ns)
            await self.step_towards(goal)

    async def turn_by(self, start: FloorPose, angle_rad: float) -> None:
        """Turn on the spot the way that the sign says, until under a quarter turn is left."""
        turned_rad, last_rad, watch = 0.0, start.yaw_rad, ProgressWatch()
        while abs(left_rad := angle_rad - turned_rad) > math.pi / 2:
            watch.check(FloorPose(yaw_rad=left_rad), self.now_ns)
            await self.step_towards(replace(start, yaw_rad=last_rad + math.copysign(1, left_rad)))
            yaw_rad = self.pose.yaw_rad
            turned_rad, last_rad = turned_rad + wrapped_rad(yaw_rad - last_rad), yaw_rad

    async def stop_at(self, goal: FloorPose, tolerance: Tolerance = EXACT) -> None:
        """Walk to a pose and stand there. The last step may land off it, and is then made good."""
        aim = goal
        for _ in range(_ATTEMPTS):
            for _ in range(_CALM_PERIODS):
                await self.pass_through(aim, tolerance.scaled(0.7))
                await self.step_towards(aim)
            await self.halt()
            left = FloorPose.of_robot(self._body.state).step_to(goal)
            if tolerance.admits(left):
                return
            # On a slope the last step always lands downhill, so the next try aims off.
            aim = aim.moved(FloorPose(*(_AIM_OFF * left.position_m).clip(-0.05, 0.05).tolist()))
        if not tolerance.scaled(1.2).admits(left):
            raise MotionError(f"it came to rest {_in_words(left)} off its goal")

    async def halt(self) -> None:
        """Come to a stand as a foot lifts. At other moments the last step lands 3 cm aside."""
        was_down, latest_ns = False, self.now_ns + _STEP_NS
        while self.now_ns < latest_ns:
            is_down = float(np.ptp(self._feet_m()[:, 2])) < _FOOT_LIFTED_M
            if was_down and not is_down:
                break
            was_down = is_down
            await self._body.wait_until(self.now_ns + g1.TICK_NS)
        await self._body.drive(np.zeros(3))
        await self._body.wait_until(self.now_ns + _SETTLING_NS)

    def _velocity(self, left: FloorPose) -> Floats:
        distance_m = math.hypot(left.x_m, left.y_m)
        speed_m_s = min(_GAIN_PER_S * distance_m, math.sqrt(2 * _BRAKING_M_S2 * distance_m))
        travel_m_s = left.position_m * speed_m_s / max(distance_m, 1e-6)
        forward_limit_m_s = self._max_speed_m_s if left.x_m > 0 else _BACKWARD_M_S
        limits_m_s = np.minimum([forward_limit_m_s, _SIDEWAYS_M_S], self._max_speed_m_s)
        travel_m_s /= max(1.0, *np.abs(travel_m_s) / limits_m_s)  # along the same line
        turning_rad_s = np.clip(_TURN_GAIN_PER_S * left.yaw_rad, -_TURNING_RAD_S, _TURNING_RAD_S)
        return np.append(travel_m_s, turning_rad_s)

    def _feet_m(self) -> Floats:
        state = self._body.state
        self._kinematics.update(state.joint_rad)
        feet_m = np.array([self._kinematics.pelvis_from(foot).translation for foot in FOOT_LINKS])
        turned_m: Floats = feet_m @ matrix_from_quat(state.pelvis_quat_wxyz).T
        return state.pelvis_position_m + turned_m

    def _between_feet(self) -> FloorPose:
        x_m, y_m, _ = self._feet_m().mean(axis=0).tolist()
        return FloorPose(x_m, y_m, FloorPose.of_robot(self._body.state).yaw_rad)


class ProgressWatch:
    """Ends a walk that gets no nearer to its goal."""

    def __init__(self) -> None:
        self._least, self._since_ns = math.inf, 0

    def check(self, left: FloorPose, now_ns: int) -> None:
        """Raise a MotionError if what is left of the way has not shrunk for five seconds."""
        remaining = math.hypot(left.x_m, left.y_m) + abs(left.yaw_rad)
        if remaining < self._least - _PROGRESS:
            self._least, self._since_ns = remaining, now_ns
        elif now_ns - self._since_ns > _STUCK_NS:
            raise MotionError(f"it is getting no nearer, {_in_words(left)} from its goal")


def _in_words(left: FloorPose) -> str:
    return (
        f"{math.hypot(left.x_m, left.y_m):.2f} m and {abs(math.degrees(left.yaw_rad)):.0f} degrees"
    )
