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
        knees = np.array(["knee" in name for name in names])
        self._lower_rad = np.where(knees, _LEAST_KNEE_RAD, model.lowerPositionLimit[7:])
        self._upper_rad = model.upperPositionLimit[7:]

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
        rows = qpos.take(self._q_order, axis=1)
        return np.array([pin.centerOfMass(self._model, self._data, q, False) for q in rows])

    def solve(
        self, goals: Sequence[LinkGoal], posture_qpos: Floats, posture_weight: Floats
    ) -> Floats:
        """The frames that best meet the goals within the joint limits, each begun from the last.

        Joints are drawn to `posture_qpos` by `posture_weight` (29,) per radian. Its first frame
        is also the first guess.
        """
        model, data = self._model, self._data
        ids = [self._joint_id(goal.link) for goal in goals]
        placements = [data.oMi[joint] for joint in ids]
        weights = np.hstack([np.broadcast_to(g.weight, (len(posture_qpos), 6)) for g in goals])
        pull = np.concatenate([np.zeros(6), posture_weight[self._joint_order] ** 2])
        regulariser = np.diag(pull + _DAMPING)
        jacobian, error = np.zeros((weights.shape[1], model.nv)), np.zeros(weights.shape[1])
        postures = posture_qpos.take(self._q_order, axis=1)
        solved = np.empty_like(postures)
        q = postures[0].copy()
        for frame, (posture, weight) in enumerate(zip(postures, weights, strict=True)):
            if frame > 1:  # carrying on at the last speed saves a step
                q = pin.integrate(model, q, pin.difference(model, solved[frame - 2], q))
            for _ in range(_MAX_STEPS):
                pin.computeJointJacobians(model, data, q)
                for index, (goal, pose) in enumerate(zip(goals, placements, strict=True)):
                    row = 6 * index
                    jacobian[row : row + 6] = pin.getJointJacobian(
                        model, data, ids[index], pin.LOCAL_WORLD_ALIGNED
                    )
                    error[row : row + 3] = goal.position_m[frame] - pose.translation
                    error[row + 3 : row + 6] = pin.log3(goal.rotation[frame] @ pose.rotation.T)
                weighted = jacobian.T * weight
                gradient = weighted @ (weight * error) + pull * (posture[1:] - q[1:])
                step = self._limited_step(weighted @ weighted.T + regulariser, gradient, q[7:])
                size = np.abs(step).max()
                q = pin.integrate(model, q, step / max(1.0, size / _MAX_STEP_RAD))
                if size < _SETTLED_RAD:
                    break
            q[7:] = q[7:].clip(self._lower_rad, self._upper_rad)
            solved[frame] = q
        qpos = np.empty_like(solved)
        qpos[:, self._q_order] = solved
        return qpos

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

    def _joint_id(self, link: str) -> int:
        return int(self._model.frames[self._model.getFrameId(link)].parentJoint)


@cache
def whole_body() -> WholeBody:
    """One instance for the process; it is not for use from several threads."""
    return WholeBody()
