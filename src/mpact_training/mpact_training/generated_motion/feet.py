"""One foot's way through a plan: its footholds, its roll over heel and toe, and its swings."""

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import distance_transform_edt, gaussian_filter1d

from mpact_core.arrays import Floats
from mpact_core.motion import SOLE_CORNERS_M
from mpact_data.motions.signals import about, smoothstep, stretches
from mpact_training.generated_motion.plan import Plan

LEG_REACH_M = 0.63  # from hip to ankle roll, with a little bend left in the knee
_STRAIGHT_LEG_M = 0.657
_HEEL_M, _TOE_M = SOLE_CORNERS_M[[0, -1]] * (1, 0, 1)
_LOADING_TICKS = 10


class Foot:
    """The left (side 0) or the right foot, over the frames of a plan."""

    def __init__(self, plan: Plan, side: int, path_xy_m: Floats, heading_rad: Floats) -> None:
        self.down = plan.contact[:, side]
        self.outward = 1 - 2 * side
        self._airborne = plan.airborne
        # The weight is on the middle of the sole at rest, and on the ball of the foot at speed.
        self._pressure_ahead_m = np.interp(plan.velocity[:, 0], [0.0, 2.0], [0.03, 0.09])
        self._stances = stretches(self.down)
        # A foot lands beside the place that the path passes in the middle of its stance.
        middles = [(start + stop - 1) // 2 for start, stop in self._stances]
        beside_m = about(2, heading_rad[middles])[:, :2, 1] * plan.half_width_m[middles, None]
        holds = np.column_stack(
            [
                path_xy_m[middles] + self.outward * beside_m,
                heading_rad[middles] + self.outward * plan.toe_out_rad[middles],
            ]
        )
        flat = np.tile(holds[0], (len(self.down), 1))
        detour_m = np.zeros((len(self.down), 3))
        for index, (start, stop) in enumerate(stretches(~self.down)):
            share = np.linspace(0, 1, stop - start + 2)[1:-1, None]
            flat[start:stop] += smoothstep(share) * (holds[index + 1] - holds[index])
            flat[stop:] = holds[index + 1]
            # Sideways and forward detours begin only once the foot is off the floor.
            bump = np.sin(np.pi * share) ** np.array([4, 4, 1.6])
            detour_m[start:stop] = bump * plan.swing_m[start] * (1, self.outward, 1)
        self._yaw = about(2, flat[:, 2])
        self._flat_m = flat * (1, 1, 0) + np.matvec(about(2, heading_rad), detour_m)

    @property
    def pressure_xy_m(self) -> Floats:
        """The point of the floor through which this foot bears weight."""
        ahead_m: Floats = self._pressure_ahead_m[:, None] * self._yaw[:, :2, 0]
        pressure_xy_m: Floats = self._flat_m[:, :2] + ahead_m
        return pressure_xy_m

    @property
    def load(self) -> Floats:
        """In proportion to the weight on this foot, which builds up and then falls away."""
        ticks_down = len(self.down) if self.down.all() else distance_transform_edt(self.down)
        load: Floats = np.minimum(ticks_down, _LOADING_TICKS) * self.down.astype(float)
        return load

    def ankle_pose(self, hip_m: Floats) -> tuple[Floats, Floats]:
        """Position and rotation of the foot's link under a hip that moves like this."""
        leg_m = np.vecmat(self._flat_m - (0, 0, _HEEL_M[2]) - hip_m, self._yaw)
        # High off the floor the foot hangs from the shin.
        half_knee_rad = np.arccos((np.linalg.norm(leg_m, axis=1) / _STRAIGHT_LEG_M).clip(max=1))
        shin_rad = np.arctan2(-leg_m[:, 0], -leg_m[:, 2]) + half_knee_rad
        pitch_rad = self._roll_over_rad(leg_m[:, 0])
        pitch_rad += smoothstep(self._flat_m[:, 2] / 0.2) * (shin_rad - 0.2 - pitch_rad)
        pitch = about(1, pitch_rad)
        pivot_m = np.where(pitch_rad[:, None] > 0, _TOE_M, _HEEL_M)
        rolled_m = pivot_m * (1, 0, 0) - np.matvec(pitch, pivot_m)
        position_m = self._flat_m + np.matvec(self._yaw, rolled_m)
        # A swinging foot that the leg cannot reach is raised until it can.
        lowest_m = hip_m[:, 2] - reach_down_m(hip_m, position_m)
        short_m = (lowest_m - position_m[:, 2]).clip(0)
        position_m[:, 2] += ~self.down * gaussian_filter1d(short_m, 1)
        return position_m, self._yaw @ pitch

    def _roll_over_rad(self, ahead_m: Floats) -> Floats:
        """A foot meets and leaves the floor on its toe if behind, and on its heel if ahead."""
        frames = len(ahead_m)
        tip_rad = np.interp(ahead_m, [-0.35, 0.0, 0.3], [0.6, 0.0, -0.2])
        keys = {0: 0.0, frames - 1: 0.0}
        for start, stop in self._stances:
            rolling = min(8, (stop - start) // 2)
            if start > 0:
                landing_rad = tip_rad[start] + 0.2 * self._airborne[start - 1]
                keys |= {start: landing_rad, start + rolling // 2 + 2: 0.0}
            if stop < frames:
                leaving_rad = 1.3 * tip_rad[stop - 1] + 0.4 * self._airborne[stop]
                keys |= {stop - 1 - rolling: 0.0, stop + 1: leaving_rad}
        pitch_rad: Floats = PchipInterpolator(*zip(*sorted(keys.items()), strict=True))(
            np.arange(frames)
        )
        return pitch_rad


def reach_down_m(hip_m: Floats, ankle_m: Floats) -> Floats:
    """How far below the hip the ankle can be, given how far it is to the side."""
    aside_m = np.linalg.norm((ankle_m - hip_m)[:, :2], axis=1)
    reach_m: Floats = np.sqrt((LEG_REACH_M**2 - aside_m**2).clip(0.04))
    return reach_m
