"""What a generator decides. `body.realise` turns it into joint angles."""

from dataclasses import dataclass

import numpy as np

from mpact_core.arrays import Flags, Floats

STANDING_HEIGHT_M = 0.757


@dataclass
class Plan:
    """Every array runs over the frames. Both feet are down in the first and the last."""

    contact: Flags  # (frames, 2): whether the left and the right foot are down
    velocity: Floats  # (frames, 3): forward and left in m/s, and turning in rad/s
    height_m: Floats  # of the pelvis, where the legs reach that far
    half_width_m: Floats  # how far beside the path a foot lands
    toe_out_rad: Floats
    swing_m: Floats  # (frames, 3): a foot's detour in mid-swing: forward, outward and up
    pelvis_rad: Floats  # (frames, 3): roll, pitch and yaw against the path
    waist_rad: Floats  # (frames, 3): yaw, roll and pitch, as the joints are ordered
    arm_rad: Floats | None = None  # (frames, 14); without it the arms swing against the legs

    @property
    def airborne(self) -> Flags:
        """Whether neither foot is down."""
        return ~(self.contact[:, 0] | self.contact[:, 1])

    @classmethod
    def standing(cls, rng: np.random.Generator, frames: int) -> "Plan":
        """A plan to stand still in a random stance, for a generator to fill in."""
        return cls(
            contact=np.ones((frames, 2), bool),
            velocity=np.zeros((frames, 3)),
            height_m=np.full(frames, STANDING_HEIGHT_M + rng.uniform(-0.03, 0.02)),
            half_width_m=np.full(frames, rng.uniform(0.09, 0.13)),
            toe_out_rad=np.full(frames, rng.uniform(0.0, 0.15)),
            swing_m=np.tile([0.0, 0.0, 0.06], (frames, 1)),
            pelvis_rad=np.zeros((frames, 3)),
            waist_rad=np.zeros((frames, 3)),
        )
