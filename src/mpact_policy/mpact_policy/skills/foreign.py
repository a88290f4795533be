"""Another project's policy: a BeyondMimic or mjlab ONNX export, run from its own metadata."""

from bisect import bisect_left
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bundle import Graph
from mpact_core.errors import BundleError, InputError, require_choice
from mpact_core.kinematics import Kinematics
from mpact_core.rotations import heading_quat, matrix_from_quat, quat_from_matrix
from mpact_core.state import RobotState, are_plausible_gains
from mpact_policy.model import TrackerModel
from mpact_policy.observation import WINDOW_FRAMES, open_loop_frames
from mpact_policy.skills.clips import LEAD_IN_TICKS
from mpact_policy.skills.driving import COMMAND_LIFETIME_NS, FASTEST, SLOWEST
from mpact_policy.skills.sources import Source

_OWN_TERMS = {
    "base_lin_vel": 3, "base_ang_vel": 3, "projected_gravity": 3,
    "joint_pos": 29, "joint_vel": 29, "actions": 29,
}  # fmt: skip
_MOTION_TERMS = {"command": 58, "motion_anchor_pos_b": 3, "motion_anchor_ori_b": 6}
_MAX_TICKS = 2**16
_HAND_OVER_TICKS = LEAD_IN_TICKS + 20


class ForeignPolicy:
    """One with a clip inside tracks it; one without walks at a commanded velocity."""

    def __init__(self, path: Path) -> None:
        try:
            self._graph = Graph(path)
        except Exception as error:  # ONNX Runtime's errors share no base
            raise BundleError(
                f"{path} is not a readable ONNX file: {str(error).splitlines()[0]}"
            ) from error
        try:
            self._read_metadata()
        except KeyError as error:
            raise BundleError(
                f"{path} lacks the metadata {error}, as BeyondMimic and mjlab write it"
            ) from error
        except (InputError, ValueError) as error:
            raise BundleError(f"{path} cannot be run: {error}") from error
        self._kinematics = Kinematics("none")

    def _read_metadata(self) -> None:
        def listed(key: str) -> list[str]:
            return [word.strip() for word in self._graph.metadata[key].split(",")]

        names = listed("joint_names")
        self._theirs = g1.indices_by_name(names, g1.BODY_JOINTS)
        self._ours = g1.indices_by_name(g1.BODY_JOINTS, names)
        kp, kd, self._default_rad, self._scale_rad = (
            np.broadcast_to(np.array(listed(key), float), len(names))
            for key in ("joint_stiffness", "joint_damping", "default_joint_pos", "action_scale")
        )
        self.gains: Floats = np.concatenate([kp[self._ours], kd[self._ours]])
        if not are_plausible_gains(self.gains):
            raise InputError("its gains are outside what the supervisor accepts")
        self.has_clip = "time_step" in self._graph.inputs
        sizes = _OWN_TERMS | (_MOTION_TERMS if self.has_clip else {"command": 3})
        self._terms = listed("observation_names")
        for term in self._terms:
            require_choice("observation", term, sizes)
        self._size = sum(sizes[term] for term in self._terms)
        if self._graph.input_shapes[0][-1] != self._size:
            raise InputError(
                f"its named observations make {self._size} numbers, but it takes "
                f"{self._graph.input_shapes[0][-1]}"
            )
        self.first_joint_rad: Floats = self._default_rad[self._ours]
        self.ticks = _MAX_TICKS
        if self.has_clip:
            self._anchor = self._graph.metadata["anchor_body_name"]
            self._anchor_index = listed("body_names").index(self._anchor)
            self.first_joint_rad = self._clip_at(0)["joint_pos"][self._ours]
            # Past its end the export repeats the last frame.
            last = self._clip_at(_MAX_TICKS)["joint_pos"]
            self.ticks = bisect_left(
                range(_MAX_TICKS),
                True,
                key=lambda t: np.array_equal(self._clip_at(t)["joint_pos"], last),
            )

    def start(self, state: RobotState) -> None:
        """Move and turn its clip onto the robot."""
        self.tick, self._last = 0, state
        self._action = (state.last_target_rad[self._theirs] - self._default_rad) / self._scale_rad
        if self.has_clip:
            (robot_m, robot), (clip_m, clip) = (
                self._robot_anchor(state),
                self._clip_anchor(self._clip_at(0)),
            )
            self._turn = _heading(robot) @ _heading(clip).T
            self._shift_m = (robot_m - self._turn @ clip_m) * (1, 1, 0)

    def target_rad(self, state: RobotState, velocity: Floats) -> Floats:
        """For the 29 body joints, in our order."""
        pelvis = matrix_from_quat(state.pelvis_quat_wxyz)
        terms = {
            "base_lin_vel": (state.pelvis_position_m - self._last.pelvis_position_m)
            @ pelvis
            / g1.TICK_S,
            "base_ang_vel": state.gyro_rad_s,
            "projected_gravity": -pelvis[2],
            "joint_pos": state.joint_rad[self._theirs] - self._default_rad,
            "joint_vel": state.joint_rad_s[self._theirs],
            "actions": self._action,
            "command": velocity,
        }
        if self.has_clip:
            frame = self._clip_at(self.tick)
            (robot_m, robot), (clip_m, clip) = self._robot_anchor(state), self._clip_anchor(frame)
            terms |= {
                "command": np.concatenate([frame["joint_pos"], frame["joint_vel"]]),
                "motion_anchor_pos_b": (self._turn @ clip_m + self._shift_m - robot_m) @ robot,
                "motion_anchor_ori_b": (robot.T @ self._turn @ clip)[:, :2].ravel(),  # row by row
            }
        self._action = self._run(np.concatenate([terms[name] for name in self._terms]), self.tick)[
            "actions"
        ]
        self.tick, self._last = self.tick + 1, state
        target_rad: Floats = (self._default_rad + self._scale_rad * self._action)[self._ours]
        return target_rad

    def _run(self, observation: Floats, tick: int) -> dict[str, Floats]:
        inputs = dict(
            zip(self._graph.inputs, (observation[None], np.array([[tick]], float)), strict=False)
        )
        names = ["actions", *self._graph.outputs[1:]]
        return {name: output[0] for name, output in zip(names, self._graph(**inputs), strict=True)}

    def _clip_at(self, tick: int) -> dict[str, Floats]:
        return self._run(np.zeros(self._size), tick)

    def _clip_anchor(self, frame: dict[str, Floats]) -> tuple[Floats, Floats]:
        return frame["body_pos_w"][self._anchor_index], matrix_from_quat(
            frame["body_quat_w"][self._anchor_index]
        )

    def _robot_anchor(self, state: RobotState) -> tuple[Floats, Floats]:
        self._kinematics.update(state.joint_rad)
        anchor, pelvis = (
            self._kinematics.pelvis_from(self._anchor),
            matrix_from_quat(state.pelvis_quat_wxyz),
        )
        return state.pelvis_position_m + pelvis @ anchor.translation, pelvis @ anchor.rotation


def _heading(rotation: Floats) -> Floats:
    return matrix_from_quat(heading_quat(quat_from_matrix(rotation)))


class ForeignSource(Source):
    """Our tracker takes the robot to the policy's first pose, and then stands by."""

    name = "policy"

    def __init__(self, policy: ForeignPolicy, model: TrackerModel) -> None:
        self.policy, self._model, self._ticks = policy, model, 0
        self.takes_velocity = not policy.has_clip
        self._velocity, self._velocity_ns = np.zeros(3), 0

    def command(self, velocity: Floats, stamp_ns: int) -> None:
        self._velocity, self._velocity_ns = velocity.clip(SLOWEST, FASTEST), stamp_ns
        self.travel_m_s = self._velocity[:2]

    def next(self, state: RobotState) -> Floats:
        self._ticks += 1
        if self._ticks == _HAND_OVER_TICKS:
            self.policy.start(state)
        self.is_over = self.is_in_charge and self.policy.tick >= self.policy.ticks
        joint_rad = self.policy.first_joint_rad
        if self.is_in_charge:  # ready to take back a stand with the upper body as it is
            joint_rad = np.concatenate(
                [
                    self._model.default_pose_rad[g1.LEGS],
                    state.joint_rad[g1.LEGS.stop : g1.BODY.stop],
                ]
            )
        qpos = np.concatenate([[0, 0, self._model.standing_height_m, 1, 0, 0, 0], joint_rad])
        return self._model.skill(open_loop_frames(np.tile(qpos, (WINDOW_FRAMES + 1, 1))))

    @property
    def is_in_charge(self) -> bool:
        return self._ticks >= _HAND_OVER_TICKS

    def target_rad(self, state: RobotState) -> Floats:
        is_fresh = state.stamp_ns - self._velocity_ns <= COMMAND_LIFETIME_NS
        return self.policy.target_rad(state, self._velocity * is_fresh)
