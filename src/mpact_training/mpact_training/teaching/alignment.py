"""Lining demonstrations up, whatever their pace, their pauses and the places of their things."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import cdist

from mpact_core import g1
from mpact_core.arrays import Floats, Ints
from mpact_core.errors import InputError
from mpact_core.hand import HandState
from mpact_core.rotations import first_two_columns
from mpact_planner.manipulation.contact import lengths
from mpact_planner.manipulation.grasps import fingertips_m
from mpact_training.teaching.roles import CastDemonstration

_STEP_M = 0.004
_MAX_SAMPLES = 4000
_TURN_WEIGHT_M, _APERTURE_WEIGHT = 0.06, 0.5  # what each is worth in the fingertips' travel
_NEARBY_M = 0.12  # further from the table or from a thing, distances matter ever less
_DIRECTION_WEIGHT_M = 0.02
_ROUNDS = 3


def hand_of(one: CastDemonstration, side: g1.Side) -> HandState:
    """One of the task's hands at every frame, in the task's frame."""
    frame = one.layout.frame
    return frame.hand_from_odom(one.shown.in_odom[frame.side_for(side)])


def path_of(one: CastDemonstration, sides: Sequence[g1.Side]) -> Floats:
    """(frames, 10 a hand): fingertips, rotation and aperture, weighted to count as lengths."""
    columns = []
    for side in sides:
        hand = hand_of(one, side)
        columns += [
            fingertips_m(hand, side) - (0, 0, one.layout.table_m),
            _TURN_WEIGHT_M * first_two_columns(hand.rotation),
            _APERTURE_WEIGHT * hand.aperture_m,
        ]
    return np.hstack(columns)


def align(complete: Sequence[CastDemonstration], sides: Sequence[g1.Side]) -> Ints:
    """(demonstrations, moments): the frame at which each is at each moment of the task."""
    frames = [_even_steps(path_of(one, sides)) for one in complete]
    if max(map(len, frames)) > _MAX_SAMPLES:
        raise InputError(
            f"the hands travel over {_MAX_SAMPLES * _STEP_M:g} m in an episode; "
            "teach the task in parts"
        )
    features = [_features(one, sides, own) for one, own in zip(complete, frames, strict=True)]
    model = sorted(features, key=len)[len(features) // 2]
    for _ in range(_ROUNDS):
        matches = [warp(model, own) for own in features]
        model = np.mean([own[match] for own, match in zip(features, matches, strict=True)], axis=0)
    return np.array([own[match] for own, match in zip(frames, matches, strict=True)])


def warp(model: Floats, other: Floats) -> Ints:
    """Dynamic time warping: for each row of `model`, the middle of the rows that it matches."""
    costs = cdist(model, other, "cityblock")
    totals = np.full((len(model) + 1, len(other) + 1), np.inf)
    totals[0, 0] = 0
    for row, cost in enumerate(costs):
        # A cell may be reached along its row from any cell to its left that was entered from above.
        entries, along = np.minimum(totals[row, 1:], totals[row, :-1]), cost.cumsum()
        totals[row + 1, 1:] = along + np.minimum.accumulate(entries - along + cost)
    matched: list[list[int]] = [[] for _ in model]
    row, column = costs.shape
    while row and column:
        matched[row - 1].append(column - 1)
        steps = ((row - 1, column - 1), (row - 1, column), (row, column - 1))
        row, column = min(steps, key=totals.__getitem__)
    return np.array([columns[len(columns) // 2] for columns in matched])


def _even_steps(path_m: Floats) -> Ints:
    """Frames that are a step apart along a path, so that a pause leaves no trace."""
    frames = [0]
    for frame, point_m in enumerate(path_m):
        if lengths(point_m - path_m[frames[-1]]) > _STEP_M:
            frames.append(frame)
    return np.array([*frames, len(path_m) - 1])


def _features(one: CastDemonstration, sides: Sequence[g1.Side], frames: Ints) -> Floats:
    """What hardly depends on where things stand. Directions make the paths' corners meet."""

    def direction(lengths_m: Floats) -> Floats:
        slope: Floats = gaussian_filter1d(np.gradient(lengths_m) / _STEP_M, 1).clip(-1, 1)
        return _DIRECTION_WEIGHT_M * slope

    columns = []
    for side in sides:
        hand = hand_of(one, side)[frames]
        tips_m, aperture_m = fingertips_m(hand, side), _APERTURE_WEIGHT * hand.aperture_m[:, 0]
        height_m = _NEARBY_M * np.tanh((tips_m[:, 2] - one.layout.table_m) / _NEARBY_M)
        columns += [height_m, direction(height_m), aperture_m, direction(aperture_m)]
        for role in range(len(one.ends)):
            apart_m = lengths((tips_m - one.layout.top_m(role))[:, :2])
            nearness = np.exp(-((apart_m / (1.5 * _NEARBY_M)) ** 2))
            columns += [_NEARBY_M / 2 * np.tanh(apart_m / _NEARBY_M), nearness * direction(apart_m)]
    return np.column_stack(columns)
