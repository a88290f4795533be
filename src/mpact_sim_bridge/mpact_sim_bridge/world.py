"""The physics: motor commands in, the robot's own sensor readings out."""

import mujoco
import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bodies import STOCK_BODY, STOCK_CAMERA_MOUNT
from mpact_core.state import MotorCommand, SensorReading
from mpact_sim_bridge.robot import PHYSICS_STEP_S
from mpact_sim_bridge.scenes import (
    Layout,
    scene_spec,
    standing_qpos,
)
from mpact_sim_bridge.settings import SceneName

STEPS_PER_TICK = round(g1.TICK_S / PHYSICS_STEP_S)
_STEP_NS = g1.TICK_NS // STEPS_PER_TICK


class World:
    """`model`, `data` and `robot_qpos` are ground truth: for training, scoring and drawing only."""

    def __init__(
        self,
        scene: SceneName,
        hands: g1.Hands,
        body: str = STOCK_BODY,
        camera_mount: tuple[float, ...] = STOCK_CAMERA_MOUNT,
    ) -> None:
        self.scene = scene
        self.hands = hands
        self.model = scene_spec(scene, hands, body, camera_mount).compile()
        self.data = mujoco.MjData(self.model)
        joints = [self.model.joint(name) for name in g1.joint_names(hands)]
        self._present = slice(len(joints))
        self._qpos_index = np.array([*range(7), *(joint.qposadr[0] for joint in joints)])
        self._qvel_index = np.array([*range(6), *(joint.dofadr[0] for joint in joints)])
        self.reset()

    def reset(self, seed: int = 0, layout: Layout | None = None) -> None:
        """Stand the robot at the origin. The blocks lie as given, or else as the seed has them."""
        mujoco.mj_resetData(self.model, self.data)
        self.stamp_ns = 0
        self._command: MotorCommand | None = None
        if self.scene == "tabletop":
            layout = layout or Layout.random(seed)
            for colour in layout.blocks:
                self.data.joint(colour).qpos = layout.qpos(colour)
        self.place_robot(standing_qpos(self.scene)[: len(self._qpos_index)])

    def place_robot(self, qpos: Floats, qvel: Floats | None = None) -> None:
        """Set the root, in MuJoCo's convention, and the joints of g1.JOINTS as far as given."""
        self.data.qpos[self._qpos_index[: len(qpos)]] = qpos
        if qvel is not None:
            self.data.qvel[self._qvel_index[: len(qvel)]] = qvel
        mujoco.mj_forward(self.model, self.data)

    @property
    def robot_qpos(self) -> Floats:
        qpos: Floats = self.data.qpos[self._qpos_index]
        return qpos

    def sense(self) -> SensorReading:
        data = self.data
        joints = np.zeros((3, len(g1.JOINTS)))
        joints[:, self._present] = (
            data.qpos[self._qpos_index[7:]],
            data.qvel[self._qvel_index[6:]],
            data.actuator_force,
        )
        imu = data.qpos[3:7].copy(), data.qvel[3:6].copy(), data.sensordata[:3].copy()
        return SensorReading(self.stamp_ns, *imu, *joints)

    def tick(self, command: MotorCommand, delay_steps: int = 1) -> None:
        """Advance 20 ms. The command arrives late, as it would over the robot's network."""
        self.step(self._command or command, delay_steps)
        self.step(command, STEPS_PER_TICK - delay_steps)

    def step(self, command: MotorCommand, steps: int = 1) -> None:
        """Run the motors' own PD loops on a command for some physics steps."""
        present = self._present
        if command is not self._command:
            self._command = command
            # As bias terms, the gains are integrated implicitly, which keeps stiff joints stable.
            self.model.actuator_biasprm[:, 1] = -command.kp_nm_rad[present]
            self.model.actuator_biasprm[:, 2] = -command.kd_nm_s_rad[present]
            pull_nm = command.kp_nm_rad * command.target_rad + command.feedforward_nm
            self.data.ctrl = pull_nm[present]
        mujoco.mj_step(self.model, self.data, steps)
        self.stamp_ns += steps * _STEP_NS
