"""Another project's policy, run on the robot's state as its own trainer would run it."""

import math
from bisect import bisect_left
from collections import deque
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bundle import OnnxGraph
from mpact_core.errors import BundleError, InputError, require_choice
from mpact_core.kinematics import Kinematics
from mpact_core.rotations import heading_quat, matrix_from_quat, quat_from_matrix
from mpact_core.state import RobotState, are_plausible_gains
from mpact_policy.skills.foreign_settings import (
    PolicySettings,
    settings_of_deploy_file,
    settings_of_metadata,
)

_MAX_TICKS = 2**16
_AT_REST = 0.1  # the size of a velocity command under which unitree_rl_mjlab hides the gait's phase
_CLIP_OUTPUTS = {"joint_pos", "joint_vel", "body_pos_w", "body_quat_w"}


class ForeignPolicy:
    """One with a clip inside tracks it; one without walks at a commanded velocity.

    `path` is an ONNX export, or a folder of Unitree's with exported/policy.onnx in it. Raises a
    BundleError if anything about it is not understood.
    """

    def __init__(self, path: Path) -> None:
        path = path / "exported" / "policy.onnx" if path.is_dir() else path
        try:
            self._graph = OnnxGraph(path)
        except Exception as error:  # ONNX Runtime's errors share no base
            raise BundleError(
                f"{path} is not a readable ONNX file: {str(error).splitlines()[0]}"
            ) from error
        self._kinematics = Kinematics("none")
        self.has_clip = "time_step" in self._graph.inputs
        try:
            self.settings = settings = self._read_settings(path)
            self._theirs = g1.indices_by_name(settings.joint_names, g1.BODY_JOINTS)
            self._ours = g1.indices_by_name(g1.BODY_JOINTS, settings.joint_names)
            self.gains: Floats = np.concatenate(
                [settings.kp_nm_rad[self._ours], settings.kd_nm_s_rad[self._ours]]
            )
            self._require_runnable()
        except (InputError, ValueError) as error:
            raise BundleError(f"{path} cannot be run: {error}") from error
        self.first_joint_rad: Floats = settings.default_rad[self._ours]
        self.ticks = _MAX_TICKS
        if self.has_clip:
            self.first_joint_rad = self._clip_at(0)["joint_pos"][self._ours]
            # Past its end the export repeats the last frame.
            last = self._clip_at(_MAX_TICKS)["joint_pos"]
            self.ticks = bisect_left(
                range(_MAX_TICKS),
                True,
                key=lambda tick: np.array_equal(self._clip_at(tick)["joint_pos"], last),
            )

    def start(self, state: RobotState) -> None:
        """Begin from this state, with its clip moved and turned onto the robot."""
        settings = self.settings
        self.tick, self._last = 0, state
        self._histories = [deque[Floats](maxlen=term.frames) for term in settings.terms]
        sent_rad = state.last_target_rad[self._theirs]
        self._action: Floats = (sent_rad - settings.offset_rad) / settings.action_scale_rad
        if self.has_clip:
            robot_m, robot = self._robot_anchor(state)
            clip_m, clip = self._clip_anchor(self._clip_at(0))
            self._turn = _heading(robot) @ _heading(clip).T
            self._shift_m = (robot_m - self._turn @ clip_m) * (1, 1, 0)

    def target_rad(self, state: RobotState, velocity: Floats) -> Floats:
        """The next targets of the 29 body joints, in our order."""
        settings, observed = self.settings, self._observed(state, velocity)
        for term, history in zip(settings.terms, self._histories, strict=True):
            frame = observed[term.name].clip(*term.limits) * term.scale
            history.extend([frame] * (1 if history else term.frames))
        observation = np.concatenate([frame for history in self._histories for frame in history])
        self._action = self._run(observation, self.tick)["actions"]
        self.tick, self._last = self.tick + 1, state
        target_rad: Floats = settings.offset_rad + settings.action_scale_rad * self._action
        if settings.target_limits_rad is not None:
            target_rad = target_rad.clip(*settings.target_limits_rad.T)
        return target_rad[self._ours]

    def _read_settings(self, path: Path) -> PolicySettings:
        beside = (path.parent.parent / "params" / "deploy.yaml", path.with_name("deploy.yaml"))
        deploy = next(filter(Path.is_file, beside), None)
        if deploy and not self.has_clip:
            return settings_of_deploy_file(deploy)
        return settings_of_metadata(self._graph.metadata, has_clip=self.has_clip)

    def _require_runnable(self) -> None:
        graph, settings = self._graph, self.settings
        if not are_plausible_gains(self.gains):
            raise InputError("its gains are outside what the supervisor accepts")
        if not settings.action_scale_rad.all():
            raise InputError("its action scale is zero for a joint")
        if others := [name for name in graph.inputs[1:] if name != "time_step"]:
            raise InputError(f"it has the further inputs {', '.join(others)}, as if it had memory")
        if graph.input_shapes[0][-1] != settings.observation_size:
            raise InputError(
                f"its named observations make {settings.observation_size} numbers, but it takes "
                f"{graph.input_shapes[0][-1]}"
            )
        if (actions := self._clip_at(0)["actions"]).shape != (len(g1.BODY_JOINTS),):
            raise InputError(f"it gives {actions.size} actions, not one for each of the 29 joints")
        if self.has_clip:
            if missing := _CLIP_OUTPUTS - set(graph.outputs):
                raise InputError(f"it has a clip inside, but not the output {min(missing)}")
            links = [frame.name for frame in self._kinematics.model.frames]
            require_choice("anchor_body_name", settings.anchor_body, links)

    def _observed(self, state: RobotState, velocity: Floats) -> dict[str, Floats]:
        """Every term that this kind of policy may ask for."""
        settings, pelvis = self.settings, matrix_from_quat(state.pelvis_quat_wxyz)
        moved_m = state.pelvis_position_m - self._last.pelvis_position_m
        observed = {
            "base_lin_vel": moved_m @ pelvis / g1.TICK_S,
            "base_ang_vel": state.gyro_rad_s,
            "projected_gravity": -pelvis[2],
            "joint_pos": state.joint_rad[self._theirs] - settings.default_rad,
            "joint_vel": state.joint_rad_s[self._theirs],
            "actions": self._action,
        }
        if self.has_clip:
            frame = self._clip_at(self.tick)
            (robot_m, robot), (clip_m, clip) = self._robot_anchor(state), self._clip_anchor(frame)
            return observed | {
                "command": np.concatenate([frame["joint_pos"], frame["joint_vel"]]),
                "motion_anchor_pos_b": (self._turn @ clip_m + self._shift_m - robot_m) @ robot,
                "motion_anchor_ori_b": (robot.T @ self._turn @ clip)[:, :2].ravel(),  # row by row
            }
        if settings.velocity_limits is not None:
            velocity = velocity.clip(*settings.velocity_limits.T)
        phase_rad = math.tau * (self.tick + 1) * g1.TICK_S / settings.gait_period_s
        phase = np.array([math.sin(phase_rad), math.cos(phase_rad)])
        if settings.hides_phase_at_rest and np.linalg.norm(velocity) < _AT_REST:
            phase = np.zeros(2)
        return observed | {"command": velocity, "gait_phase": phase}

    def _run(self, observation: Floats, tick: int) -> dict[str, Floats]:
        values = observation[None], np.array([[tick]], float)
        outputs = self._graph(**dict(zip(self._graph.inputs, values, strict=False)))
        names = ["actions", *self._graph.outputs[1:]]
        return {name: output[0] for name, output in zip(names, outputs, strict=True)}

    def _clip_at(self, tick: int) -> dict[str, Floats]:
        return self._run(np.zeros(self.settings.observation_size), tick)

    def _clip_anchor(self, frame: dict[str, Floats]) -> tuple[Floats, Floats]:
        index = self.settings.anchor_index
        return frame["body_pos_w"][index], matrix_from_quat(frame["body_quat_w"][index])

    def _robot_anchor(self, state: RobotState) -> tuple[Floats, Floats]:
        self._kinematics.update(state.joint_rad)
        anchor = self._kinematics.pelvis_from(self.settings.anchor_body)
        pelvis = matrix_from_quat(state.pelvis_quat_wxyz)
        return state.pelvis_position_m + pelvis @ anchor.translation, pelvis @ anchor.rotation


def _heading(rotation: Floats) -> Floats:
    return matrix_from_quat(heading_quat(quat_from_matrix(rotation)))
