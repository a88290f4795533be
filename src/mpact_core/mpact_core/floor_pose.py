"""Where something stands on the floor, and which way it faces."""

import math
from dataclasses import dataclass

import numpy as np

from mpact_core.arrays import Floats, finite_array
from mpact_core.state import RobotState


def wrapped_rad(angle_rad: float) -> float:
    """The same direction, from -pi to pi."""
    return math.remainder(angle_rad, math.tau)


def yaw_of(quat_wxyz: Floats) -> float:
    """The twist about the vertical, in radians."""
    return wrapped_rad(2 * math.atan2(quat_wxyz[3], quat_wxyz[0]))


@dataclass(frozen=True)
class FloorPose:
    """A position and a heading. As a frame it has x ahead and y to the left."""

    x_m: float = 0.0
    y_m: float = 0.0
    yaw_rad: float = 0.0

    @classmethod
    def of_robot(cls, state: RobotState) -> "FloorPose":
        """The pelvis, in the odom frame."""
        x_m, y_m, _ = state.pelvis_position_m.tolist()
        return cls(x_m, y_m, yaw_of(state.pelvis_quat_wxyz))

    @classmethod
    def from_degrees(cls, x_m: float, y_m: float, yaw_deg: float) -> "FloorPose":
        """As users give a pose. Raises an InputError unless it is finite."""
        x_m, y_m, yaw_deg = finite_array("the pose", (x_m, y_m, yaw_deg), (3,)).tolist()
        return cls(x_m, y_m, wrapped_rad(math.radians(yaw_deg)))

    @property
    def in_degrees(self) -> tuple[float, float, float]:
        """x, y and the yaw in degrees, each to three decimals."""
        return round(self.x_m, 3), round(self.y_m, 3), round(math.degrees(self.yaw_rad), 3)

    @property
    def position_m(self) -> Floats:
        """x and y."""
        return np.array([self.x_m, self.y_m])

    @property
    def rotation(self) -> Floats:
        """The 2 x 2 matrix whose columns are ahead and left."""
        cos, sin = math.cos(self.yaw_rad), math.sin(self.yaw_rad)
        return np.array([[cos, -sin], [sin, cos]])

    def moved(self, step: "FloorPose") -> "FloorPose":
        """Where a step that is given in this pose's own frame leads."""
        x_m, y_m = (self.position_m + self.rotation @ step.position_m).tolist()
        return FloorPose(x_m, y_m, wrapped_rad(self.yaw_rad + step.yaw_rad))

    def step_to(self, other: "FloorPose") -> "FloorPose":
        """Another pose, in this one's frame."""
        x_m, y_m = self.seen(other.position_m).tolist()
        return FloorPose(x_m, y_m, wrapped_rad(other.yaw_rad - self.yaw_rad))

    def seen(self, points_m: Floats) -> Floats:
        """How far ahead and to the left of this pose points lie. Any z is dropped."""
        return (points_m[..., :2] - self.position_m) @ self.rotation
