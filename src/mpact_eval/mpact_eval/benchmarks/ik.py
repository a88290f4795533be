"""The arm's solver beside pink and mink: the same targets, starts, iterations and stopping rule."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import mink
import mujoco
import numpy as np
import pink
import pinocchio as pin

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.kinematics import Kinematics
from mpact_ik.solver import ITERATIONS, ORIENTATION_WEIGHT_M, ArmSolver, is_reached

_SIDE: g1.Side = "left"
_SOLVED_M, _SOLVED_RAD = 1e-3, np.radians(0.5)
_WARM_HZ, _WARM_SWING_RAD = 0.5, 0.4
# The peers' fastest damping of 0.01, 0.1 and 1, on another seed.
_QP_SOLVER, _DAMPING, _LM_DAMPING = "daqp", 1e-6, 0.1

Solve = Callable[[pin.SE3, Floats], Floats | None]


def compare_ik(targets: int, seed: int) -> dict[str, Any]:
    """Cold targets are poses of uniformly random joints; warm ones follow a sinusoid at 50 Hz.

    Times are means, so that restarts count.
    """
    kinematics, rng = Kinematics("none"), np.random.default_rng(seed)
    ours = ArmSolver(kinematics, _SIDE)
    hanging_rad = np.array(g1.HANGING_ARM_RAD[_SIDE])
    cold_rad = rng.uniform(ours.lower_rad, ours.upper_rad, (targets, len(hanging_rad)))
    angle = 2 * np.pi * _WARM_HZ * g1.TICK_S * np.arange(1, targets + 1)[:, None]
    warm_rad = hanging_rad + _WARM_SWING_RAD * np.sin(angle * rng.uniform(0.5, 1, len(hanging_rad)))

    rows: list[dict[str, Any]] = []
    for name, solve in (("mpact", ours.solve), ("pink", _pink(ours)), ("mink", _mink(ours))):
        cold_ms, cold = _run(solve, kinematics, cold_rad, ours.starts(hanging_rad), is_warm=False)
        warm_ms, warm = _run(solve, kinematics, warm_rad, [hanging_rad], is_warm=True)
        rows.append(
            {
                "solver": name,
                "cold_ms": cold_ms,
                "cold_solved": cold,
                "warm_ms": warm_ms,
                "warm_solved": warm,
            }
        )
    cold_ms, warm_ms = (min(row[key] for row in rows[1:]) for key in ("cold_ms", "warm_ms"))
    return {
        "ours_ms": rows[0]["cold_ms"],
        "baseline_ms": cold_ms,
        "speedup": cold_ms / rows[0]["cold_ms"],
        "warm_speedup": warm_ms / rows[0]["warm_ms"],
        "solved": rows[0]["cold_solved"],
        "rows": rows,
    }


def _run(
    solve: Solve,
    kinematics: Kinematics,
    poses_rad: Floats,
    starts_rad: Sequence[Floats],
    *,
    is_warm: bool,
) -> tuple[float, float]:
    """CPU milliseconds a target, and the share solved as the whole robot's kinematics judge it."""

    def wrist(arm_rad: Floats) -> pin.SE3:
        joint_rad = np.zeros(len(g1.JOINTS))
        joint_rad[g1.ARM[_SIDE]] = arm_rad
        kinematics.update(joint_rad)
        return kinematics.torso_from(g1.WRIST_FRAME[_SIDE])

    targets, answers = list(map(wrist, poses_rad)), []
    started_ns = time.thread_time_ns()
    for target in targets:
        for start_rad in starts_rad:
            if (arm_rad := solve(target, start_rad)) is not None:
                starts_rad = [arm_rad] if is_warm else starts_rad
                answers.append((target, arm_rad))
                break
    cpu_ms = (time.thread_time_ns() - started_ns) / 1e6
    errors = [target.actInv(wrist(arm_rad)) for target, arm_rad in answers]
    solved = sum(
        np.linalg.norm(error.translation) < _SOLVED_M
        and np.linalg.norm(pin.log3(error.rotation)) < _SOLVED_RAD
        for error in errors
    )
    return cpu_ms / len(targets), int(solved) / len(targets)


def _pink(arm: ArmSolver) -> Solve:
    """On our own seven-joint model, so that it pays for no other joint."""
    model = arm.model.copy()
    model.lowerPositionLimit, model.upperPositionLimit = arm.lower_rad, arm.upper_rad
    configuration = pink.Configuration(model, model.createData(), pin.neutral(model))
    task = pink.FrameTask(g1.WRIST_FRAME[_SIDE], 1.0, ORIENTATION_WEIGHT_M, _LM_DAMPING)
    limits = [pink.limits.ConfigurationLimit(model, 1.0)]

    def solve(target: pin.SE3, start_rad: Floats) -> Floats | None:
        task.set_target(target)
        configuration.update(start_rad)
        for _ in range(ITERATIONS):
            if is_reached(task.compute_error(configuration)):
                return np.array(configuration.q)
            step = pink.solve_ik(
                configuration, [task], 1.0, _QP_SOLVER, _DAMPING, limits, safety_break=False
            )
            configuration.integrate_inplace(step, 1.0)
        return None

    return solve


def _mink(arm: ArmSolver) -> Solve:
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    body = spec.worldbody
    for index, limits_rad in enumerate(zip(arm.lower_rad, arm.upper_rad, strict=True)):
        *position_m, x, y, z, w = pin.SE3ToXYZQUAT(arm.model.jointPlacements[index + 1])
        body = body.add_body(name=f"link{index}", pos=position_m, quat=[w, x, y, z])
        body.add_geom(size=[0.01, 0, 0])
        axis = arm.model.joints[index + 1].shortname().removeprefix("JointModelR")
        body.add_joint(axis=np.eye(3)["XYZ".index(axis)], range=limits_rad)
    model = spec.compile()
    configuration = mink.Configuration(model)
    task = mink.FrameTask(body.name, "body", 1.0, ORIENTATION_WEIGHT_M, lm_damping=_LM_DAMPING)
    limits = [mink.ConfigurationLimit(model, 1.0)]

    def solve(target: pin.SE3, start_rad: Floats) -> Floats | None:
        task.set_target(mink.SE3(pin.SE3ToXYZQUAT(target)[[6, 3, 4, 5, 0, 1, 2]]))
        configuration.update(start_rad)
        for _ in range(ITERATIONS):
            if is_reached(task.compute_error(configuration)):
                return np.array(configuration.q)
            step = mink.solve_ik(configuration, [task], 1.0, _QP_SOLVER, _DAMPING, limits=limits)
            configuration.integrate_inplace(step, 1.0)
        return None

    return solve
