"""The physics: motor commands in, the robot's own sensor readings out."""

import mujoco
import numpy as np
from msgspec.structs import replace

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bodies import STOCK_BODY, STOCK_CAMERA_MOUNT
from mpact_core.errors import InputError, require_choice
from mpact_core.state import MotorCommand, SensorReading
from mpact_sim_bridge.robot import FURNITURE_GROUP, PHYSICS_STEP_S
from mpact_sim_bridge.scene_description import SceneDescription
from mpact_sim_bridge.scene_model import (
    OBJECT_PREFIX,
    TABLE_PREFIX,
    compile_scene,
    floor_geoms,
    object_qpos,
)
from mpact_sim_bridge.scenes import open_scene, standing_qpos

STEPS_PER_TICK = round(g1.TICK_S / PHYSICS_STEP_S)
_STEP_NS = g1.TICK_NS // STEPS_PER_TICK
_OVERLAP_M = 0.005  # shapes that start deeper in each other than this would fly apart
_BOX_CORNERS = 2 * np.indices((2, 2, 2)).reshape(3, -1).T - 1


class World:
    """`model`, `data` and `robot_qpos` are ground truth: for training, scoring and drawing only."""

    def __init__(
        self,
        scene: str | SceneDescription,
        hands: g1.Hands,
        body: str = STOCK_BODY,
        camera_mount: tuple[float, ...] = STOCK_CAMERA_MOUNT,
        seed: int = 0,
    ) -> None:
        self.scene, self.seed = scene, seed
        self.hands = hands
        self._build = hands, body, camera_mount
        self._compiled: SceneDescription | None = None
        self.reset(seed)

    def reset(self, seed: int = 0) -> None:
        """Begin again at time zero, in the scene as the seed has it."""
        self.stamp_ns = 0
        self.renew(seed)

    @property
    def next_seed(self) -> int:
        """The seed of a reset that names none."""
        return (self.seed + 1) % 2**63

    def renew(self, seed: int | None = None, scene: str | SceneDescription = "") -> None:
        """Load the next seed's scene, or the one that is asked for, while time goes on."""
        seed, scene = self.next_seed if seed is None else seed, scene or self.scene
        self.load(open_scene(scene, seed) if isinstance(scene, str) else scene)
        self.seed = seed
        if isinstance(scene, str):  # a description is one scene, which no other seed varies
            self.scene = scene

    def load(self, description: SceneDescription) -> None:
        """Stand the robot at the origin of a scene, while time goes on.

        `model` and `data` are new ones, unless only the loose objects' poses have changed.
        A scene that cannot be used raises an InputError, and leaves the world as it was.
        """
        unposed = _without_poses(description)
        model = (
            self.model if unposed == self._compiled else compile_scene(description, *self._build)
        )
        joints = [model.joint(name) for name in g1.joint_names(self.hands)]
        qpos_index = np.array([*range(7), *(joint.qposadr[0] for joint in joints)])
        data = mujoco.MjData(model)
        data.qpos[qpos_index] = standing_qpos(description)[: len(qpos_index)]
        for thing in description.objects:
            if not thing.fixed:
                data.joint(OBJECT_PREFIX + thing.name).qpos = object_qpos(description, thing)
        model.actuator_biasprm[:, 1:3] = 0  # or the last run's gains would be in the first reading
        mujoco.mj_forward(model, data)
        _require_no_overlap(model, data)

        if unposed == self._compiled:
            mujoco.mj_copyData(self.data, model, data)
        else:
            self.model: mujoco.MjModel = model
            self.data: mujoco.MjData = data
        self.began_ns = self.stamp_ns
        self.description, self._compiled = description, unposed
        self.object_bodies = _object_bodies(model, description)
        self._command: MotorCommand | None = None
        self._present = slice(len(joints))
        self._qpos_index = qpos_index
        self._qvel_index = np.array([*range(6), *(joint.dofadr[0] for joint in joints)])

    def object_position_m(self, name: str) -> Floats:
        """Where an object's body is: for all but an MJCF's, the middle of the box round it."""
        require_choice("object", name, self.object_bodies)
        return np.array(self.data.xpos[self.object_bodies[name]])

    def object_points_m(self, name: str) -> Floats:
        """Where the corners of an object's colliding shapes are."""
        model, data = self.model, self.data
        is_part = model.body_rootid[model.geom_bodyid] == self.object_bodies[name]
        collides = (model.geom_contype | model.geom_conaffinity) > 0
        points_m = (
            [data.xpos[self.object_bodies[name]][None]] if not any(is_part & collides) else []
        )
        for geom in np.flatnonzero(is_part & collides):
            if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_MESH:
                mesh = model.geom_dataid[geom]
                own_m = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
            else:
                own_m = _BOX_CORNERS * model.geom_aabb[geom, 3:]
            if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_SPHERE:  # whichever way it has rolled
                points_m.append(own_m + data.geom_xpos[geom])
            else:
                points_m.append(own_m @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom])
        return np.concatenate(points_m)

    def is_loose(self, name: str) -> bool:
        """Whether an object can be picked up."""
        return bool(self.model.body_dofnum[self.object_bodies[name]])

    def height_under_m(self, point_m: Floats) -> float:
        """The height of the furniture or the floor straight under a point."""
        start_m, down = point_m + np.array([0, 0, 0.005]), np.array([0.0, 0.0, -1.0])
        groups = (np.arange(mujoco.mjNGROUP) == FURNITURE_GROUP).astype(np.uint8)
        drop_m = mujoco.mj_ray(self.model, self.data, start_m, down, groups, True, -1, None)
        return float(start_m[2] - drop_m if drop_m >= 0 else point_m[2])

    def shift_object(self, name: str, offset_m: Floats) -> None:
        """Move a loose object at once, as a person at the table might."""
        loose = [other for other in self.object_bodies if self.is_loose(other)]
        require_choice("loose object", name, loose)
        self.data.joint(self.model.body_jntadr[self.object_bodies[name]]).qpos[:3] += offset_m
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


def _object_bodies(model: mujoco.MjModel, description: SceneDescription) -> dict[str, int]:
    """The ids of the described objects, and of an MJCF's free bodies, by name."""
    described = [model.body(OBJECT_PREFIX + thing.name).id for thing in description.objects]
    free = model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE][1:].tolist()
    return {model.body(body).name.removeprefix(OBJECT_PREFIX): body for body in described + free}


def _require_no_overlap(model: mujoco.MjModel, data: mujoco.MjData) -> None:
    def called(body: int) -> str:
        name = str(model.body(body).name)
        if name.startswith(TABLE_PREFIX):
            return "a table"
        return {g1.PELVIS_FRAME: "the robot", "world": "the furniture"}.get(
            name, name.removeprefix(OBJECT_PREFIX)
        )

    floor = set(floor_geoms(model))
    for contact in data.contact:
        first, second = (
            called(body) for body in model.body_rootid[model.geom_bodyid[contact.geom]]
        )
        deepest_m = 0.0 if "the robot" in (first, second) else _OVERLAP_M
        if -contact.dist > deepest_m and first != second and floor.isdisjoint(contact.geom):
            raise InputError(
                f"{first} and {second} start {-1000 * contact.dist:.0f} mm inside each other; "
                "move them apart"
            )


def _without_poses(description: SceneDescription) -> SceneDescription:
    unposed = [
        thing if thing.fixed else replace(thing, position_m=(0.0, 0.0), yaw_deg=0.0)
        for thing in description.objects
    ]
    return replace(description, objects=tuple(unposed))
