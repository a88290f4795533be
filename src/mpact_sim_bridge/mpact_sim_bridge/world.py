"""The physics: motor commands in, the robot's own sensor readings out."""

import mujoco
import numpy as np
from msgspec.structs import replace

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bodies import STOCK_BODY, STOCK_CAMERA_MOUNT
from mpact_core.state import MotorCommand, SensorReading
from mpact_sim_bridge.objects.catalogue import shape_of
from mpact_sim_bridge.robot import PHYSICS_STEP_S
from mpact_sim_bridge.scene_description import SceneDescription
from mpact_sim_bridge.scene_model import (
    FURNITURE_GROUP,
    OBJECT_PREFIX,
    describe_to_mujoco,
    object_qpos,
)
from mpact_sim_bridge.scenes import Layout, open_scene, standing_qpos

STEPS_PER_TICK = round(g1.TICK_S / PHYSICS_STEP_S)
_STEP_NS = g1.TICK_NS // STEPS_PER_TICK


class World:
    """`model`, `data` and `robot_qpos` are ground truth: for training, scoring and drawing only."""

    def __init__(
        self,
        scene: str | SceneDescription,
        hands: g1.Hands,
        body: str = STOCK_BODY,
        camera_mount: tuple[float, ...] = STOCK_CAMERA_MOUNT,
    ) -> None:
        self.scene = scene
        self.hands = hands
        self._build = hands, body, camera_mount
        self._compiled: SceneDescription | None = None
        self.reset()

    def reset(self, seed: int = 0, layout: Layout | None = None) -> None:
        """Begin again at time zero. The scene is as the seed has it, or the blocks lie as given."""
        self.stamp_ns = 0
        if layout is not None:
            self.load(layout.scene())
        else:
            self.load(open_scene(self.scene, seed) if isinstance(self.scene, str) else self.scene)

    def load(self, description: SceneDescription) -> None:
        """Stand the robot at the origin of a scene, while time goes on.

        `model` and `data` are new ones, unless only the loose objects' poses have changed.
        """
        if (unposed := _without_poses(description)) != self._compiled:
            self._compile(description)
            self._compiled = unposed
        self.description = description
        mujoco.mj_resetData(self.model, self.data)
        self._command: MotorCommand | None = None
        for thing in description.objects:
            if not thing.fixed:
                self.data.joint(OBJECT_PREFIX + thing.name).qpos = object_qpos(description, thing)
        self.place_robot(standing_qpos(description)[: len(self._qpos_index)])

    def _compile(self, description: SceneDescription) -> None:
        self.model = describe_to_mujoco(description, *self._build).compile()
        self.data = mujoco.MjData(self.model)
        joints = [self.model.joint(name) for name in g1.joint_names(self.hands)]
        self._present = slice(len(joints))
        self._qpos_index = np.array([*range(7), *(joint.qposadr[0] for joint in joints)])
        self._qvel_index = np.array([*range(6), *(joint.dofadr[0] for joint in joints)])

    def object_position_m(self, name: str) -> Floats:
        """Where the middle of the box round an object is."""
        return np.array(self.data.body(OBJECT_PREFIX + name).xpos)

    def object_points_m(self, name: str) -> Floats:
        """Where the corners of an object's convex pieces are."""
        body = self.data.body(OBJECT_PREFIX + name)
        own_m = shape_of(self.description.object(name)).points_m
        return np.asarray(own_m @ body.xmat.reshape(3, 3).T + body.xpos)

    def height_under_m(self, point_m: Floats) -> float:
        """The height of the furniture or the floor straight under a point."""
        start_m, down = point_m + np.array([0, 0, 0.005]), np.array([0.0, 0.0, -1.0])
        groups = (np.arange(mujoco.mjNGROUP) == FURNITURE_GROUP).astype(np.uint8)
        drop_m = mujoco.mj_ray(self.model, self.data, start_m, down, groups, True, -1, None)
        return float(start_m[2] - drop_m if drop_m >= 0 else point_m[2])

    def shift_object(self, name: str, offset_m: Floats) -> None:
        """Move a loose object at once, as a person at the table might."""
        self.data.joint(OBJECT_PREFIX + name).qpos[:3] += offset_m
        mujoco.mj_forward(self.model, self.data)

    def place_robot(self, qpos: Floats, qvel: Floats | None = None) -> None:
        """Set the root, in MuJoCo's convention, and the joints of g1.JOINTS as far as given."""
        self.data.qpos[self._qpos_index[: len(qpos)]] = qpos
        if qvel is not None:
            self.data.qvel[self._qvel_index[: len(qvel)]] = qvel
        mujoco.mj_forward(self.model, self.data)

    @property
    def robot_qpos(self) -> Floats:
        """The root and the joints, as `place_robot` takes them."""
        qpos: Floats = self.data.qpos[self._qpos_index]
        return qpos

    def sense(self) -> SensorReading:
        """What the IMU and the motors measure, without noise."""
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


def _without_poses(description: SceneDescription) -> SceneDescription:
    unposed = [
        thing if thing.fixed else replace(thing, position_m=(0.0, 0.0), yaw_deg=0.0)
        for thing in description.objects
    ]
    return replace(description, objects=tuple(unposed))
