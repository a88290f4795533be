"""Two public general trackers, wbc and TWIST2, run from files that the user supplies.

Neither uses odometry. Each runs with its own servo gains, on the same robot as ours.
"""

from collections import deque
from pathlib import Path

import numpy as np
import yaml

from mpact_core import g1
from mpact_core.arrays import Floats, finite_array
from mpact_core.bundle import OnnxGraph
from mpact_core.errors import InputError
from mpact_core.motion import JOINTS, QUAT, MotionClip
from mpact_core.rotations import matrix_from_quat, quat_from_matrix
from mpact_core.state import MotorCommand, RobotState
from mpact_core.whole_body import whole_body
from mpact_policy.model import FINGER_KD_NM_S_RAD, FINGER_KP_NM_RAD
from mpact_policy.observation import AnchorMode, history_row
from mpact_training.validation.policies import OPEN_FINGERS_RAD

_BODY = len(g1.BODY_JOINTS)


class _Peer:
    """An ONNX graph from one flat observation to an action, and the servos behind it."""

    def __init__(self, kind: str, path: Path, size: int, kp: Floats, kd: Floats) -> None:
        self.name = f"{kind} {path.name}"
        try:
            self._graph = OnnxGraph(path.read_bytes())
            self._act(np.zeros(size))
        except Exception as error:  # ONNX Runtime's errors have no narrower base class
            raise InputError(
                f"{path} does not run as a {kind} policy, which takes {size} numbers and gives "
                f"{_BODY} ({str(error).splitlines()[0]}); name that project's own .onnx file"
            ) from error
        fingers = len(g1.FINGER_JOINTS)
        self._kp_nm_rad = np.pad(kp, (0, fingers), constant_values=FINGER_KP_NM_RAD)
        self._kd_nm_s_rad = np.pad(kd, (0, fingers), constant_values=FINGER_KD_NM_S_RAD)

    def _act(self, observation: Floats) -> Floats:
        action: Floats = self._graph(**{self._graph.inputs[0]: observation[None]})[0]
        return action.reshape(_BODY)

    def _servo(self, body_rad: Floats) -> MotorCommand:
        target_rad = np.concatenate([body_rad, OPEN_FINGERS_RAD])
        return MotorCommand(target_rad, self._kp_nm_rad, self._kd_nm_s_rad, 0 * target_rad)


class WbcPolicy(_Peer):
    """wbc-mjlab/wbc-g1-deploy. Its `config.yaml` has to lie beside the graph."""

    def __init__(self, path: Path) -> None:
        config_path = path.with_name("config.yaml")
        try:
            config = yaml.safe_load(config_path.read_bytes())
            joints = config["joint_names"]
            lists = {key: config[key] for key in ("default_joint_pos", "stiffness", "damping")}
            lists["scale"] = config["action"]["scale"]
            self._default_rad, kp, kd, self._scale = (
                finite_array(f"{key} in {config_path}", values, (_BODY,))
                for key, values in lists.items()
            )
        except (OSError, yaml.YAMLError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"wbc's settings cannot be read from {config_path} ({error}); "
                "copy its config.yaml beside the policy"
            ) from error
        if joints != list(g1.BODY_JOINTS):
            raise InputError(f"{config_path} is not for the G1's 29 joints in the SDK's order")
        super().__init__("wbc", path, 132, kp, kd)

    def start(self, clip: MotionClip, anchor_mode: AnchorMode) -> None:
        """Forget the last clip."""
        position_m, rotation = whole_body().link_poses(clip.qpos, [g1.TORSO_FRAME])
        torso_pose = np.hstack([position_m[:, 0], quat_from_matrix(rotation[:, 0])])
        torso = clip.changed("torso", np.hstack([torso_pose, clip.qpos[:, JOINTS]]))
        self._reference = np.hstack(
            [torso_pose[:, 2:3], _own_twist(torso), -rotation[:, 0, 2], clip.qpos[:, JOINTS]]
        )
        self._action: Floats = np.zeros(_BODY)

    def command(self, state: RobotState, frame: int) -> MotorCommand:
        """Answer the state of a robot that should now be at this frame."""
        reference = self._reference[frame]
        measured = history_row(state, self._default_rad)[:-_BODY]
        self._action = self._act(np.concatenate([reference, measured, self._action]))
        return self._servo(reference[-_BODY:] + self._scale * self._action)


class Twist2Policy(_Peer):
    """amazon-far/TWIST2, whose gains and default pose are in its code and not in a file."""

    _DEFAULT_RAD = np.array(
        [-0.2, 0, 0, 0.4, -0.2, 0] * 2 + [0] * 3
        + [0, 0.4, 0, 1.2, 0, 0, 0] + [0, -0.4, 0, 1.2, 0, 0, 0]
    )  # fmt: skip
    _SPEED_SCALE = np.array([0.0 if "ankle" in name else 0.05 for name in g1.BODY_JOINTS])
    _PAST_FRAMES, _FRAME_SIZE = 10, 127

    def __init__(self, path: Path) -> None:
        kp = [100.0, 100, 100, 150, 40, 40] * 2 + [150] * 3 + [40, 40, 40, 40, 4, 4, 4] * 2
        kd = [2.0, 2, 2, 4, 2, 2] * 2 + [4] * 3 + [5, 5, 5, 5, 0.2, 0.2, 0.2] * 2
        super().__init__("TWIST2", path, 1432, np.array(kp), np.array(kd))

    def start(self, clip: MotionClip, anchor_mode: AnchorMode) -> None:
        """Forget the last clip."""
        twist = _own_twist(clip)
        lean_rad = _roll_pitch_rad(clip.qpos[:, QUAT])
        self._reference = np.hstack(
            [twist[:, :2], clip.qpos[:, 2:3], lean_rad, twist[:, 5:], clip.qpos[:, JOINTS]]
        )
        nothing = np.zeros((self._PAST_FRAMES, self._FRAME_SIZE))
        self._past: deque[Floats] = deque(nothing, self._PAST_FRAMES)
        self._action: Floats = np.zeros(_BODY)

    def command(self, state: RobotState, frame: int) -> MotorCommand:
        """Answer the state of a robot that should now be at this frame."""
        reference = self._reference[frame]
        now = np.concatenate(
            [
                reference,
                0.25 * state.gyro_rad_s,
                _roll_pitch_rad(state.pelvis_quat_wxyz),
                state.joint_rad[g1.BODY] - self._DEFAULT_RAD,
                state.joint_rad_s[g1.BODY] * self._SPEED_SCALE,
                self._action,
            ]
        )
        self._action = self._act(np.concatenate([now, *self._past, reference]))
        self._past.append(now)
        return self._servo(self._DEFAULT_RAD + 0.5 * self._action.clip(-10, 10))


def _own_twist(clip: MotionClip) -> Floats:
    """(frames, 6): the root's linear and angular velocity, both in its own frame."""
    qvel = clip.qvel()
    return np.hstack([np.vecmat(qvel[:, :3], matrix_from_quat(clip.qpos[:, QUAT])), qvel[:, 3:6]])


def _roll_pitch_rad(quat_wxyz: Floats) -> Floats:
    x, y, z = np.moveaxis(matrix_from_quat(quat_wxyz)[..., 2, :], -1, 0)
    return np.stack([np.arctan2(y, z), np.arctan2(-x, np.hypot(y, z))], axis=-1)
