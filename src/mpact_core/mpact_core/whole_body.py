"""Forward and inverse kinematics of the free-floating G1 over whole clips, on Pinocchio."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pinocchio as pin
from scipy.linalg.lapack import dposv

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.description import urdf
from mpact_core.motion import FOOT_LINKS, SOLE_CORNERS_M

_DAMPING = 1e-4
_AT_LIMIT = 1e4  # the weight that holds a joint on the limit it would pass
_MAX_STEP_RAD = 0.5
_SETTLED_RAD = 0.03  # what remains after a Newton step this small is under a millimetre
_MAX_STEPS = 12
_LEAST_KNEE_RAD = 0.1  # a straight knee is singular, and could come out bent backwards
_UNWIND_EVERY = 4  # frames
_STRAINED_RAD = 1.5  # a joint this far from its posture may have gone the long way round
_STRAIGHT_KNEE_WITHIN_RAD = 0.5  # a stop this near the posture is no sign of it
_CLEARLY_BETTER = 5e-5  # in cost; about 2 cm at a wrist


@dataclass(frozen=True)
class LinkGoal:
    """Where a link should be in each frame, in the world."""

    link: str
    position_m: Floats  # (frames, 3)
    rotation: Floats  # (frames, 3, 3)
    weight: Floats  # (6,) or (frames, 6): per metre along x, y and z, then per radian about them


class WholeBody:
    """Takes and gives `qpos` as in `mpact_core.motion`. Links are those that carry a joint."""

    def __init__(self) -> None:
        self._model = model = pin.buildModelFromXML(urdf("none"), pin.JointModelFreeFlyer())
        self._data = model.createData()
        names = list(model.names)[2:]
        self._joint_order = g1.indices_by_name(names, g1.BODY_JOINTS)
        self._q_order = [0, 1, 2, 4, 5, 6, 3, *(7 + index for index in self._joint_order)]

    def link_poses(self, qpos: Floats, links: Sequence[str]) -> tuple[Floats, Floats]:
        """Positions (frames, links, 3) and rotations (frames, links, 3, 3)."""
        placements = self._data.oMi
        chosen = [placements[self._joint_id(link)] for link in links]  # views that FK refreshes
        poses = np.empty((len(qpos), len(links), 4, 4))
        for frame, q in enumerate(qpos.take(self._q_order, axis=1)):
            pin.forwardKinematics(self._model, self._data, q)
            poses[frame] = [placement.homogeneous for placement in chosen]
        return poses[..., :3, 3], poses[..., :3, :3]

    def sole_corners_m(self, qpos: Floats) -> Floats:
        """(frames, 2 feet, 4 corners, 3)."""
        position_m, rotation = self.link_poses(qpos, FOOT_LINKS)
        corners_m: Floats = position_m[:, :, None] + SOLE_CORNERS_M @ rotation.swapaxes(-1, -2)
        return corners_m

    def mass_centre_m(self, qpos: Floats) -> Floats:
        """(frames, 3), of the robot without hands."""
        rows = qpos.take(self._q_order, axis=1)
        return np.array([pin.centerOfMass(self._model, self._data, q, False) for q in rows])

    def solve(
        self,
        goals: Sequence[LinkGoal],
        posture_qpos: Floats,
        posture_weight: Floats,
        *,
        unwind: bool = False,
    ) -> Floats:
        """The frames that best meet the goals within the joint limits, each begun from the last.

        Joints are drawn to `posture_qpos` by `posture_weight` (29,) per radian. Its first frame
        is also the first guess.

        A limb that follows wide swings can wind itself onto its stops, and stay there. With
        `unwind`, such a limb is also solved afresh, and jumps to that solution where it is better.
        """
        problem = _Problem(self, goals, posture_qpos.take(self._q_order, axis=1), posture_weight)
        solved = np.empty_like(problem.postures)
        q, continuous_from = problem.postures[0].copy(), 0
        for frame in range(len(solved)):
            if frame > continuous_from + 1:  # carrying on at the last speed saves a step
                q = pin.integrate(self._model, q, pin.difference(self._model, solved[frame - 2], q))
            solved[frame] = q = problem.solved(frame, q)
            if unwind and frame % _UNWIND_EVERY == 0 and problem.unwind(solved, frame):
                q, continuous_from = solved[frame].copy(), frame
        qpos = np.empty_like(solved)
        qpos[:, self._q_order] = solved
        return qpos

    def _joint_id(self, link: str) -> int:
        return int(self._model.frames[self._model.getFrameId(link)].parentJoint)


class _Problem:
    """The goals of a clip. Every `q` is in Pinocchio's order: position, xyzw, then the joints."""

    def __init__(
        self, robot: WholeBody, goals: Sequence[LinkGoal], postures: Floats, posture_weight: Floats
    ) -> None:
        self.postures, self._goals = postures, goals
        self._model, self._data = model, data = robot._model, robot._data
        self._ids = [robot._joint_id(goal.link) for goal in goals]
        self._placements = [data.oMi[joint] for joint in self._ids]
        self._weights = np.hstack([np.broadcast_to(g.weight, (len(postures), 6)) for g in goals])
        self._pull = np.concatenate([np.zeros(6), posture_weight[robot._joint_order] ** 2])
        self._regulariser = np.diag(self._pull + _DAMPING)
        self._jacobian = np.zeros((self._weights.shape[1], model.nv))
        self._error = np.zeros(self._weights.shape[1])
        names = list(model.names)[2:]
        knees = np.array(["knee" in name for name in names])
        self._lower_rad = np.where(knees, _LEAST_KNEE_RAD, model.lowerPositionLimit[7:])
        self._upper_rad = model.upperPositionLimit[7:]
        self._limbs = [
            np.flatnonzero([name.startswith(tuple(f"{side}_{p}" for p in parts)) for name in names])
            for side in g1.SIDES
            for parts in (("hip", "knee"), ("shoulder", "elbow"))
        ]

    def solved(self, frame: int, q: Floats) -> Floats:
        """The nearest solution to a first guess, by Newton steps."""
        model, data, weight = self._model, self._data, self._weights[frame]
        for _ in range(_MAX_STEPS):
            pin.computeJointJacobians(model, data, q)
            for index, joint in enumerate(self._ids):
                self._jacobian[6 * index : 6 * index + 6] = pin.getJointJacobian(
                    model, data, joint, pin.LOCAL_WORLD_ALIGNED
                )
            weighted = self._jacobian.T * weight
            gradient = weighted @ (weight * self._errors(frame))
            gradient += self._pull * (self.postures[frame, 1:] - q[1:])
            step = self._limited_step(weighted @ weighted.T + self._regulariser, gradient, q[7:])
            size = np.abs(step).max()
            q = pin.integrate(model, q, step / max(1.0, size / _MAX_STEP_RAD))
            if size < _SETTLED_RAD:
                break
        q[7:] = q[7:].clip(self._lower_rad, self._upper_rad)
        return q

    def unwind(self, solved: Floats, frame: int) -> bool:
        """Try each strained limb afresh, here and back as far as that helps. True if one did."""
        has_changed = False
        for limb in self._limbs:
            joint_rad, relaxed_rad = solved[frame, 7 + limb], self.postures[frame, 7 + limb]
            is_stopped = (joint_rad >= self._upper_rad[limb]) | (joint_rad <= self._lower_rad[limb])
            is_stopped &= np.abs(joint_rad - relaxed_rad) > _STRAIGHT_KNEE_WITHIN_RAD
            if not is_stopped.any() and np.abs(joint_rad - relaxed_rad).max() < _STRAINED_RAD:
                continue
            guess_rad, margin = relaxed_rad, _CLEARLY_BETTER
            for earlier in range(frame, -1, -1):
                q = solved[earlier].copy()
                q[7 + limb] = guess_rad
                q = self.solved(earlier, q)
                is_other = np.abs(q - solved[earlier])[7 + limb].max() > _MAX_STEP_RAD
                old_cost = self._cost(earlier, solved[earlier])
                if not is_other or self._cost(earlier, q) > old_cost - margin:
                    break
                solved[earlier], has_changed = q, True
                guess_rad, margin = q[7 + limb], 0.0
        return has_changed

    def _cost(self, frame: int, q: Floats) -> float:
        pin.forwardKinematics(self._model, self._data, q)
        missed = self._weights[frame] * self._errors(frame)
        return float(missed @ missed + self._pull @ (self.postures[frame, 1:] - q[1:]) ** 2)

    def _errors(self, frame: int) -> Floats:
        """From each link, as the kinematics last placed it, to its goal."""
        for index, (goal, pose) in enumerate(zip(self._goals, self._placements, strict=True)):
            row = 6 * index
            self._error[row : row + 3] = goal.position_m[frame] - pose.translation
            self._error[row + 3 : row + 6] = pin.log3(goal.rotation[frame] @ pose.rotation.T)
        return self._error

    def _limited_step(self, hessian: Floats, gradient: Floats, joint_rad: Floats) -> Floats:
        """The Newton step; joints that it takes past a limit stop there and the rest make up."""
        step: Floats = dposv(hessian, gradient)[1]
        wanted_rad = joint_rad + step[6:]
        allowed_rad = np.minimum(np.maximum(wanted_rad, self._lower_rad), self._upper_rad)
        stopped = np.flatnonzero(allowed_rad != wanted_rad)
        if len(stopped):
            hessian[6 + stopped, 6 + stopped] += _AT_LIMIT
            gradient[6 + stopped] += _AT_LIMIT * (allowed_rad - joint_rad)[stopped]
            step = dposv(hessian, gradient)[1]
        return step


@cache
def whole_body() -> WholeBody:
    """One instance for the process; it is not for use from several threads."""
    return WholeBody()
