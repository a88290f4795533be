"""Seeded targets that no sane sender would stream."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from mpact import HandTarget, Targets
from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.description import joint_limits

# Round the torso: this takes in the head, the hips, a table, and much that is out of reach.
_LOWEST_M, _HIGHEST_M = np.array([-0.3, -0.6, -0.45]), np.array([0.7, 0.6, 0.7])
_RATES_HZ = (10, 30, 50, 200)
_CHUNK_ROWS = 16


@dataclass(frozen=True)
class Sending:
    """What to stream, if anything, and how long to wait after it."""

    targets: list[Targets]
    period_s: float


class WildTargets:
    """Bouts of one to four seconds, each of one kind and at one rate."""

    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self.kind = ""

    def __iter__(self) -> Iterator[Sending]:
        kinds = [
            self._frozen,
            self._jumping,
            self._noise,
            self._swinging,
            self._clashing,
            self._pressing_down,
            self._joints,
            self._chunks,
            self._not_finite,
            self._silent,
        ]
        while True:
            for index in self._random.permutation(len(kinds)):
                self.kind = kinds[index].__name__.strip("_")
                targets_at, base = kinds[index](), self._base()
                period_s = 1 / self._random.choice(_RATES_HZ)
                for time_s in np.arange(0, self._random.uniform(1, 4), period_s):
                    targets = [
                        replace(each, velocity=base.velocity, height_m=base.height_m)
                        for each in targets_at(time_s)
                    ]
                    yield Sending(targets, period_s)

    def _base(self) -> Targets:
        """A third of the bouts walk, and a third crouch."""
        random = self._random
        velocity = random.uniform(-1.5, 1.5, 3) if random.random() < 1 / 3 else None
        height_m = random.uniform(0.2, 1.0) if random.random() < 1 / 3 else None
        return Targets(velocity=velocity, height_m=height_m)

    def _hand(self) -> HandTarget:
        random = self._random
        rotation = Rotation.random(random_state=random).as_matrix()
        position_m = random.uniform(_LOWEST_M, _HIGHEST_M)
        return HandTarget(position_m, rotation, random.uniform(-0.1, 0.2))

    def _both_hands(self) -> Targets:
        return Targets(left=self._hand(), right=self._hand())

    def _frozen(self) -> Callable[[float], list[Targets]]:
        targets = self._both_hands()
        return lambda time_s: [targets]

    def _jumping(self) -> Callable[[float], list[Targets]]:
        stops, stay_s = [self._both_hands() for _ in range(20)], self._random.uniform(0.2, 1)
        return lambda time_s: [stops[int(time_s / stay_s)]]

    def _noise(self) -> Callable[[float], list[Targets]]:
        return lambda time_s: [self._both_hands()]

    def _swinging(self) -> Callable[[float], list[Targets]]:
        hands, pulses_rad_s = [self._hand(), self._hand()], self._random.uniform(1, 12, (2, 3))

        def targets_at(time_s: float) -> list[Targets]:
            left, right = (
                replace(hand, position_m=np.add(_position_m(hand), 0.4 * np.sin(pulse * time_s)))
                for hand, pulse in zip(hands, pulses_rad_s, strict=True)
            )
            return [Targets(left=left, right=right)]

        return targets_at

    def _clashing(self) -> Callable[[float], list[Targets]]:
        """Each hand is sent through the other."""
        middle_m = self._random.uniform([0.1, -0.1, 0.0], [0.35, 0.1, 0.4])
        across_m = np.array([0, self._random.uniform(0, 0.25), 0])
        left = replace(self._hand(), position_m=middle_m - across_m)
        right = replace(self._hand(), position_m=middle_m + across_m)
        return lambda time_s: [Targets(left=left, right=right)]

    def _pressing_down(self) -> Callable[[float], list[Targets]]:
        """From high in front, through wherever a table would be."""
        hands = self._hand(), self._hand()

        def targets_at(time_s: float) -> list[Targets]:
            height_m, sweep_m = 0.35 if time_s < 1.2 else -0.3, 0.15 * np.sin(3 * time_s)
            left = replace(hands[0], position_m=[0.3, 0.2 + sweep_m, height_m])
            right = replace(hands[1], position_m=[0.3, -0.2 + sweep_m, height_m])
            return [Targets(left=left, right=right)]

        return targets_at

    def _any_joints(self) -> Targets:
        limits = joint_limits()
        joint_rad = self._random.uniform(limits.lower_rad - 0.5, limits.upper_rad + 0.5)
        return Targets(
            left_joints_rad=joint_rad[g1.ARM["left"]],
            right_joints_rad=joint_rad[g1.ARM["right"]],
            left_fingers_rad=joint_rad[g1.HAND["left"]],
            right_fingers_rad=joint_rad[g1.HAND["right"]],
        )

    def _joints(self) -> Callable[[float], list[Targets]]:
        stops, stay_s = [self._any_joints() for _ in range(20)], self._random.uniform(0.2, 2)
        return lambda time_s: [stops[int(time_s / stay_s)]]

    def _chunks(self) -> Callable[[float], list[Targets]]:
        """A tenth of the calls send one, so that some overlap and some leave gaps."""
        draw = self._any_joints if self._random.random() < 0.5 else self._both_hands

        def targets_at(time_s: float) -> list[Targets]:
            if self._random.random() > 0.1:
                return []
            return [*[draw()] * (_CHUNK_ROWS // 2), *[draw()] * (_CHUNK_ROWS // 2)]

        return targets_at

    def _not_finite(self) -> Callable[[float], list[Targets]]:
        """Half of the targets are sound."""
        sound = self._both_hands()

        def targets_at(time_s: float) -> list[Targets]:
            bad = self._random.choice([np.nan, np.inf, -np.inf, 1e300])
            broken = [
                Targets(left=HandTarget([0.3, bad, 0.1])),
                Targets(right=HandTarget(rotation=np.full((3, 3), bad))),
                Targets(right=HandTarget(aperture_m=bad)),
                Targets(left_joints_rad=[bad] * 7),
            ]
            return [sound if self._random.random() < 0.5 else broken[self._random.integers(4)]]

        return targets_at

    def _silent(self) -> Callable[[float], list[Targets]]:
        return lambda time_s: []


def _position_m(hand: HandTarget) -> Floats:
    return np.asarray(hand.position_m, dtype=float)
