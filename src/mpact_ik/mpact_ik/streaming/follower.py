"""Differential IK over a short horizon: one quadratic programme a tick for each arm.

An arm always has a plan for the next 0.4 s, which keeps every limit and ends at rest. Each tick
adds a smooth correction to what is left of it. No correction at all is always allowed, so there is
always an answer, and an arm whose next plan never comes just stops.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import daqp
import numpy as np
import pinocchio as pin
from scipy.interpolate import BSpline

from mpact_core import g1
from mpact_core.arrays import Floats, Ints
from mpact_core.paths import MAX_FINGER_SPEED_RAD_S
from mpact_ik.settings import IkSettings
from mpact_ik.solver import ArmSolver
from mpact_ik.timing import ARM, FINGERS

# Ticks count from the last row of a plan that can no longer be changed.
HORIZON_TICKS = 20
# Where the plan is compared with the target.
AIMED_TICKS = np.array([2, 4, 6, 9, 13, HORIZON_TICKS])
# Where gaps are measured, and the ticks that each measurement then stands for.
GUARDED_TICKS = {3: (2, 4), 7: (6, 9), 13: (11, 14), HORIZON_TICKS: (17, HORIZON_TICKS)}

_PAST_TICKS = 2  # the rows before tick 0 that a jerk depends on
_KNOT_TICKS = (-1, 0, 1, 2, 3, 5, 8, 12, 16, HORIZON_TICKS)
_AIM_WEIGHTS = np.array([1.2, 1.4, 1.4, 1.0, 0.5, 0.2])
_JOINT_WEIGHT_M = 0.2  # what a radian of error counts as
# The same for the wrist's turn, by the room to the scene: a hand on a table must not tip over.
_TURN_WEIGHTS_M = ((0.02, 0.04), (0.35, 0.08))
_FURTHEST_AIM_M, _FURTHEST_AIM_RAD = 0.2, 0.6  # a far target pulls no harder than this
_SPEED_COST, _ACCELERATION_COST, _JERK_COST = 0.02, 0.4, 0.4  # m, for each radian a tick
_STEADYING_COST = 0.01  # m for each radian of correction
_POSTURE_WEIGHT_M, _RELAXING_PER_M = 0.03, 2.0
_LARGEST_CORRECTION_RAD = 0.12  # gaps and Jacobians hold only so far from where they were taken
_APPROACH_TICKS = 4  # a gap closes no faster than this, since the real arm would overshoot
_RETREAT_WEIGHT, _SLOWING_WEIGHT = 10.0, 40.0
_HEADROOM, _BRINK, _HAND_HEADROOM = 0.99, 0.9999, 0.88
# Far behind the back or twisted further, the tracker follows too loosely. And near its stop,
# the wrist's last link presses on its first.
_LOWEST_RAD = np.array([-2.6, -np.inf, -1.7, -np.inf, -np.inf, -np.inf, -1.3])
_HIGHEST_RAD = np.array([1.2, np.inf, 1.7, np.inf, np.inf, np.inf, 1.3])
# A wrist that is pulled past a straight elbow bends it backwards, and then finds no way back.
_ELBOW, _STRAIGHT_RAD, _UNBENDING_WEIGHT_M = 3, 1.35, 0.4


def _correction_shapes() -> Floats:
    """(ticks, shapes): smooth steps from 0 to 1, early and quick or late and slow."""
    ticks = np.arange(-_PAST_TICKS, HORIZON_TICKS + _PAST_TICKS + 1).clip(min=0)
    steps = []
    for first in range(len(_KNOT_TICKS) - 3):
        knots = np.array(_KNOT_TICKS[first : first + 4], float)
        step = BSpline.basis_element(knots).antiderivative()(ticks.clip(knots[0], knots[-1]))
        steps.append((step - step[0]) / (step[-1] - step[0]))
    return np.transpose(steps)


_SHAPES = _correction_shapes()
_JOINTS = np.eye(7)


@dataclass(frozen=True, eq=False)
class WristAim:
    """Where the wrist should be in the torso's frame, at each of AIMED_TICKS."""

    positions_m: Floats
    rotations: Floats


@dataclass(frozen=True, eq=False)
class Room:
    """What is near the arm at one tick of its plan."""

    room_m: Floats  # (pairs,)
    slopes_m_rad: Floats  # (pairs, 7)
    to_scene_m: float = np.inf  # the least room to anything but the robot
    towards_scene: Floats | None = None  # the direction of that, in the odom frame


class Follower:
    """Corrects one arm's plans. A plan has a row of the limb's 14 joints for each tick.

    The rows begin two ticks before tick 0, and end two after the horizon.
    """

    ROWS = len(_SHAPES)
    TICK_0 = _PAST_TICKS

    def __init__(self, solver: ArmSolver, settings: IkSettings) -> None:
        self._solver, pace = solver, settings.arm_speed
        self._lower_rad = np.maximum(solver.lower_rad, _LOWEST_RAD)
        self._upper_rad = np.minimum(solver.upper_rad, _HIGHEST_RAD)
        tick_s = pace * g1.TICK_S
        self._longest_hand_step_m = _HEADROOM * settings.hand_speed_m_s * tick_s
        self._hand_step_m = _HAND_HEADROOM * settings.hand_speed_m_s * tick_s
        self._finger_step_rad = _HEADROOM * MAX_FINGER_SPEED_RAD_S * tick_s
        limits_rad = (
            settings.joint_speed_rad_s * tick_s,
            settings.joint_acceleration_rad_s2 * tick_s**2,
            settings.joint_jerk_rad_s3 * tick_s**3,
        )
        # These take a joint's rows to its speeds, accelerations and jerks at every tick.
        differences = [np.diff(np.eye(self.ROWS), order, axis=0) for order in (1, 2, 3)]
        differences = [rows[np.abs(rows @ _SHAPES).max(axis=1) > 1e-12] for rows in differences]
        self._to_shares = np.concatenate(
            [rows / limit for rows, limit in zip(differences, limits_rad, strict=True)]
        )
        costs = (_SPEED_COST, _ACCELERATION_COST, _JERK_COST)
        effort = np.concatenate([cost * d for cost, d in zip(costs, differences, strict=True)])
        self._effort_slopes = (effort @ _SHAPES).T @ effort
        steadying = _STEADYING_COST**2 * _SHAPES.T @ _SHAPES / self.ROWS
        self._effort_hessian = np.kron(self._effort_slopes @ _SHAPES + steadying, _JOINTS)
        self._free = slice(self.TICK_0 + 1, self.TICK_0 + HORIZON_TICKS + 1)
        self._limit_rows = np.kron(
            np.concatenate([self._to_shares @ _SHAPES, _SHAPES[self._free]]), _JOINTS
        )

    def with_fingers(self, plan_rad: Floats, wanted_rad: Floats) -> Floats:
        """The plan with the fingers going evenly, as fast as they may, to where they are wanted."""
        start_rad, plan_rad = plan_rad[self.TICK_0, FINGERS], plan_rad.copy()
        ticks = np.arange(self.ROWS - self.TICK_0).clip(max=HORIZON_TICKS)
        needed_ticks = max(np.abs(wanted_rad - start_rad).max() / self._finger_step_rad, 1)
        shares = (ticks / needed_ticks).clip(max=1)
        plan_rad[self.TICK_0 :, FINGERS] = start_rad + np.outer(shares, wanted_rad - start_rad)
        return plan_rad

    def corrected(
        self, plan_rad: Floats, aim: WristAim | Floats | None, rooms: Mapping[int, Room]
    ) -> Floats:
        """The plan, nearer to an aim: the wrist's, the joints' at AIMED_TICKS, or none to stop."""
        arm_rad = plan_rad[:, ARM]
        wrists, jacobians = zip(
            *map(self._solver.wrist_and_jacobian, arm_rad[self.TICK_0 + AIMED_TICKS]), strict=True
        )
        if isinstance(aim, WristAim):
            turn_weight_m = float(np.interp(rooms[HORIZON_TICKS].to_scene_m, *_TURN_WEIGHTS_M))
            pulls = self._pull_on_wrist(arm_rad, aim, wrists, np.array(jacobians), turn_weight_m)
            pulls.append(self._pull_on_elbow(arm_rad))
        else:
            pulls = self._pull_on_joints(arm_rad, aim)
        hand_bounds, slowing = self._hand_speed_limit(arm_rad, np.array(jacobians))
        bounds = [self._joint_bounds(arm_rad), hand_bounds]
        pulls.append(slowing)
        for tick, room in rooms.items():
            if len(room.room_m):
                bounds.append(self._gap_bounds(arm_rad, tick, room))
                pulls.append(self._retreat(tick, room))
        slopes, errors = map(np.concatenate, zip(*pulls, strict=True))
        rows, lower, upper = map(np.concatenate, zip(*bounds, strict=True))
        hessian = slopes.T @ slopes + self._effort_hessian
        gradient = (self._effort_slopes @ arm_rad).ravel() - slopes.T @ errors
        amounts, _, outcome, _ = daqp.solve(hessian, gradient, rows, upper, lower)
        if outcome <= 0 or not np.isfinite(amounts).all():
            return plan_rad
        correction_rad = self._within_limits(arm_rad, _SHAPES @ amounts.reshape(-1, 7))
        plan_rad = plan_rad.copy()
        plan_rad[:, ARM] += self._within_hand_speed(arm_rad, correction_rad)
        return plan_rad

    def _within_hand_speed(self, arm_rad: Floats, correction_rad: Floats) -> Floats:
        """As much of a correction as the wrist's true steps allow; the bound estimates them."""
        for share in (1.0, 0.5, 0.25):
            rows_rad = (arm_rad + share * correction_rad)[self.TICK_0 : self._free.stop]
            if (
                np.abs(np.diff(rows_rad, axis=0)).sum(axis=1).max() * self._solver.reach_m
                < self._longest_hand_step_m
            ):
                return share * correction_rad
            wrists_m = [self._solver.wrist(row_rad).translation for row_rad in rows_rad]
            if np.linalg.norm(np.diff(wrists_m, axis=0), axis=1).max() < self._longest_hand_step_m:
                return share * correction_rad
        return np.zeros_like(correction_rad)

    def _within_limits(self, arm_rad: Floats, correction_rad: Floats) -> Floats:
        """As much of a correction as passes no limit, whatever the solver's tolerance was."""
        shares, changes = self._to_shares @ arm_rad, self._to_shares @ correction_rad
        if not (is_past := np.abs(shares + changes) > _BRINK).any():
            return correction_rad
        left = _BRINK - shares[is_past] * np.sign(changes[is_past])
        allowed = left / np.maximum(np.abs(changes[is_past]), 1e-12)
        return correction_rad * float(np.clip(allowed.min(), 0, 1))

    # A pull is the slopes of some errors by the correction's amounts, and those errors.

    def _pull_on_wrist(
        self,
        arm_rad: Floats,
        aim: WristAim,
        wrists: tuple[pin.SE3, ...],
        jacobians: Floats,
        turn_weight_m: float,
    ) -> list[tuple[Floats, Floats]]:
        positions_m = np.array([wrist.translation for wrist in wrists])
        turns_rad = [
            pin.log3(wanted @ wrist.rotation.T)
            for wanted, wrist in zip(aim.rotations, wrists, strict=True)
        ]
        errors = np.hstack(
            [
                _no_longer_than(aim.positions_m - positions_m, _FURTHEST_AIM_M),
                _no_longer_than(np.array(turns_rad), _FURTHEST_AIM_RAD),
            ]
        )
        weights = np.outer(_AIM_WEIGHTS, np.repeat([1.0, turn_weight_m], 3))
        slopes = _by_amounts(AIMED_TICKS, weights[..., None] * jacobians)
        # As the wrist travels, the elbow swivels towards the rest posture.
        swivel = np.linalg.svd(jacobians[-1])[2][-1]
        now_rad, end_rad = arm_rad[self.TICK_0], arm_rad[-1]
        relaxing = min(_RELAXING_PER_M * np.linalg.norm(positions_m[-1] - positions_m[0]), 0.5)
        wanted_rad = now_rad + relaxing * (self._solver.rest_rad - now_rad)
        swivel_slopes = _by_amounts(AIMED_TICKS[-1:], _POSTURE_WEIGHT_M * swivel[None, None])
        swivel_error = _POSTURE_WEIGHT_M * swivel[None] @ (wanted_rad - end_rad)
        return [(slopes, (weights * errors).ravel()), (swivel_slopes, swivel_error)]

    def _pull_on_elbow(self, arm_rad: Floats) -> tuple[Floats, Floats]:
        past_rad = arm_rad[self.TICK_0 + AIMED_TICKS, _ELBOW] - _STRAIGHT_RAD
        weights = _UNBENDING_WEIGHT_M * _AIM_WEIGHTS * (past_rad > 0)
        slopes = _by_amounts(AIMED_TICKS, weights[:, None, None] * _JOINTS[_ELBOW])
        return slopes, -weights * past_rad

    def _pull_on_joints(self, arm_rad: Floats, aim: Floats | None) -> list[tuple[Floats, Floats]]:
        if aim is None:  # every step that is left counts against it
            steps = np.kron(np.diff(_SHAPES, axis=0), _JOINTS)
            return [(steps, -np.diff(arm_rad, axis=0).ravel())]
        aim = aim.clip(self._lower_rad, self._upper_rad)
        weights = _JOINT_WEIGHT_M * _AIM_WEIGHTS[:, None]
        errors_rad = _no_longer_than(aim - arm_rad[self.TICK_0 + AIMED_TICKS], 1.0)
        slopes = _by_amounts(AIMED_TICKS, weights[..., None] * _JOINTS)
        return [(slopes, (weights * errors_rad).ravel())]

    def _retreat(self, tick: int, room: Room) -> tuple[Floats, Floats]:
        """Out of a clearance, when the body, the other arm or the fingers have used it up."""
        is_inside = room.room_m < 0
        slopes = _by_amounts(np.array([tick]), room.slopes_m_rad[None, is_inside])
        return _RETREAT_WEIGHT * slopes, -_RETREAT_WEIGHT * room.room_m[is_inside]

    # A bound is some rows of slopes by the correction's amounts, and the least and most of each.

    def _joint_bounds(self, arm_rad: Floats) -> tuple[Floats, Floats, Floats]:
        shares, free_rad = self._to_shares @ arm_rad, arm_rad[self._free]
        down_rad = (self._lower_rad - free_rad).clip(-_LARGEST_CORRECTION_RAD, 0)
        up_rad = (self._upper_rad - free_rad).clip(0, _LARGEST_CORRECTION_RAD)
        lower = np.concatenate([np.minimum(-_HEADROOM - shares, 0), down_rad]).ravel()
        upper = np.concatenate([np.maximum(_HEADROOM - shares, 0), up_rad]).ravel()
        return self._limit_rows, lower, upper

    def _hand_speed_limit(
        self, arm_rad: Floats, jacobians: Floats
    ) -> tuple[tuple[Floats, Floats, Floats], tuple[Floats, Floats]]:
        """A bound on the wrist's steps, and a pull on those that a turn has made too long."""
        ticks = np.arange(1, HORIZON_TICKS + 1)
        linear = jacobians[np.abs(ticks[:, None] - AIMED_TICKS).argmin(axis=1), :3]
        steps_m = (linear @ np.diff(arm_rad, axis=0)[ticks + self.TICK_0 - 1, :, None])[..., 0]
        lengths_m = np.linalg.norm(steps_m, axis=1)
        along = (steps_m / np.maximum(lengths_m, 1e-9)[:, None])[:, None] @ linear
        rows: Floats = _by_amounts(ticks, along) - _by_amounts(ticks - 1, along)
        spare_m = self._hand_step_m - lengths_m
        bound = rows, np.full(len(ticks), -np.inf), np.maximum(spare_m, 0)
        return bound, (_SLOWING_WEIGHT * rows[spare_m < 0], _SLOWING_WEIGHT * spare_m[spare_m < 0])

    def _gap_bounds(self, arm_rad: Floats, tick: int, room: Room) -> tuple[Floats, Floats, Floats]:
        """Each gap must stay open, even if the arm went on at its speed for a few ticks more."""
        ticks = np.array(GUARDED_TICKS[tick])
        now, before = self.TICK_0 + ticks, self.TICK_0 + ticks - 1
        ahead_rad = arm_rad[now] + _APPROACH_TICKS * (arm_rad[now] - arm_rad[before])
        ahead_shapes = _SHAPES[now] + _APPROACH_TICKS * (_SHAPES[now] - _SHAPES[before])
        room_m = room.room_m + (ahead_rad - arm_rad[self.TICK_0 + tick]) @ room.slopes_m_rad.T
        rows = ahead_shapes[:, None, :, None] * room.slopes_m_rad[None, :, None, :]
        lower_m = np.minimum(-room_m.ravel(), 0)
        return rows.reshape(len(lower_m), -1), lower_m, np.full(len(lower_m), np.inf)


def _by_amounts(ticks: Ints, slopes: Floats) -> Floats:
    """Slopes by the joints, (ticks, rows, 7), as slopes by the correction's amounts."""
    shapes = _SHAPES[Follower.TICK_0 + ticks]
    return (shapes[:, None, :, None] * slopes[:, :, None, :]).reshape(-1, 7 * shapes.shape[1])


def _no_longer_than(vectors: Floats, longest: float) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    shortened: Floats = vectors * (longest / np.maximum(lengths, longest))
    return shortened
