"""A way round obstacles in joint space: RRT-Connect, then shortcuts."""

from collections.abc import Callable

import numpy as np

from mpact_core.arrays import Floats

CHECK_STEP_RAD = 0.02  # at most a centimetre at the fingertips

_GROWTH_RAD = 0.35
_ATTEMPTS = 600

IsClear = Callable[[Floats], bool]


def line_is_clear(start_rad: Floats, end_rad: Floats, is_clear: IsClear) -> bool:
    """Whether every pose on the straight line in joint space is clear, but perhaps the first."""
    steps = int(np.abs(end_rad - start_rad).max() / CHECK_STEP_RAD) + 1
    poses_rad = np.linspace(start_rad, end_rad, steps + 1)
    # Far-apart poses first: most lines that fail then fail at once.
    order = sorted(range(1, steps + 1), key=lambda step: -(step & -step))
    return all(is_clear(poses_rad[step]) for step in order)


def find_route(
    start_rad: Floats, goal_rad: Floats, lower_rad: Floats, upper_rad: Floats, is_clear: IsClear
) -> list[Floats] | None:
    """Corners joined by clear straight lines, or None. The same input gives the same route."""
    if line_is_clear(start_rad, goal_rad, is_clear):
        return [start_rad, goal_rad]
    rng = np.random.default_rng(0)
    trees = _Tree(start_rad, is_clear), _Tree(goal_rad, is_clear)
    for attempt in range(_ATTEMPTS):
        growing, chasing = trees[attempt % 2], trees[1 - attempt % 2]
        if not growing.grow(rng.uniform(lower_rad, upper_rad)):
            continue
        while chasing.grow(growing.newest):
            if np.allclose(chasing.newest, growing.newest):
                return _shortcut(trees[0].branch()[::-1] + trees[1].branch()[1:], is_clear)
    return None


class _Tree:
    def __init__(self, root_rad: Floats, is_clear: IsClear) -> None:
        self._poses_rad, self._parents, self._is_clear = [root_rad], [-1], is_clear

    @property
    def newest(self) -> Floats:
        return self._poses_rad[-1]

    def grow(self, towards_rad: Floats) -> bool:
        distances_rad = np.linalg.norm(np.subtract(self._poses_rad, towards_rad), axis=1)
        parent = int(distances_rad.argmin())
        near_rad = self._poses_rad[parent]
        share = _GROWTH_RAD / max(distances_rad[parent], _GROWTH_RAD)
        new_rad = near_rad + share * (towards_rad - near_rad)
        if not line_is_clear(near_rad, new_rad, self._is_clear):
            return False
        self._poses_rad.append(new_rad)
        self._parents.append(parent)
        return True

    def branch(self) -> list[Floats]:
        """From the newest pose back to the root."""
        poses_rad, node = [], len(self._parents) - 1
        while node >= 0:
            poses_rad.append(self._poses_rad[node])
            node = self._parents[node]
        return poses_rad


def _shortcut(route: list[Floats], is_clear: IsClear) -> list[Floats]:
    corners, here = [route[0]], 0
    while here < len(route) - 1:
        farther = range(len(route) - 1, here + 1, -1)
        visible = (ahead for ahead in farther if line_is_clear(route[here], route[ahead], is_clear))
        here = next(visible, here + 1)
        corners.append(route[here])
    return corners
