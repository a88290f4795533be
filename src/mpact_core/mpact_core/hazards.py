"""What a walking robot must keep away from."""

from dataclasses import dataclass, field

import numpy as np

from mpact_core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Hazards:
    """Points in the odom frame, a few centimetres apart, that the camera sees or has seen."""

    obstacles_m: Floats = field(default_factory=lambda: np.zeros((0, 3)))
    drops_m: Floats = field(default_factory=lambda: np.zeros((0, 3)))  # where the floor is missing
