"""A G1 from someone else's MuJoCo file, such as unitree_mujoco's, to score a policy on."""

from pathlib import Path

import mujoco
import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_core.kinematics import Kinematics
from mpact_core.motion import QPOS_SIZE
from mpact_core.state import MotorCommand, SensorReading
from mpact_sim_bridge.robot import PHYSICS_STEP_S

_SENSOR = "mpact/accelerometer"


class ModelFileWorld:
    """Stands in for `World`. The file's time step, integrator, contacts and limits all stay.

    As in unitree_mujoco, each joint has a torque motor, and its PD law is evaluated between steps.
    """

    def __init__(self, path: Path) -> None:
        self.model = model = _compiled(path)
        self.data = mujoco.MjData(model)
        joints = [model.joint(name) for name in g1.BODY_JOINTS]
        root = model.joint(model.body(g1.PELVIS_FRAME).jntadr[0])
        self._qpos_index = np.hstack([root.qposadr + np.arange(7), *(j.qposadr for j in joints)])
        self._qvel_index = np.hstack([root.dofadr + np.arange(6), *(j.dofadr for j in joints)])
        self._motors = np.array([_motor_of(model, name) for name in g1.BODY_JOINTS])
        self._steps_per_tick = round(g1.TICK_S / model.opt.timestep)
        if not np.isclose(self._steps_per_tick * model.opt.timestep, g1.TICK_S):
            raise InputError(f"the time step in {path} must divide {g1.TICK_S} s")
        self.reset()

    def reset(self) -> None:
        """Begin again at time zero."""
        mujoco.mj_resetData(self.model, self.data)
        self._command: MotorCommand | None = None

    def place_robot(self, qpos: Floats, qvel: Floats) -> None:
        """Set the root and the 29 joints."""
        self.data.qpos[self._qpos_index] = qpos[:QPOS_SIZE]
        self.data.qvel[self._qvel_index] = qvel
        mujoco.mj_forward(self.model, self.data)

    @property
    def robot_qpos(self) -> Floats:
        """The root and the joints, as `place_robot` takes them."""
        qpos: Floats = self.data.qpos[self._qpos_index]
        return qpos

    def sense(self) -> SensorReading:
        """What the IMU and the motors measure, without noise."""
        data, qpos, qvel = self.data, self.robot_qpos, self.data.qvel[self._qvel_index]
        joints = np.zeros((3, len(g1.JOINTS)))
        joints[:, g1.BODY] = qpos[7:], qvel[6:], data.qfrc_actuator[self._qvel_index[6:]]
        imu = qpos[3:7], qvel[3:6], data.sensor(_SENSOR).data.copy()
        return SensorReading(round(data.time / g1.TICK_S) * g1.TICK_NS, *imu, *joints)

    def tick(self, command: MotorCommand, delay_steps: int = 1) -> None:
        """Advance 20 ms. The delay is in `World`'s steps, and is rounded up to the file's."""
        late_steps = delay_steps * PHYSICS_STEP_S / self.model.opt.timestep
        for step in range(self._steps_per_tick):
            self._step((self._command or command) if step < late_steps - 1e-6 else command)
        self._command = command

    def _step(self, command: MotorCommand) -> None:
        data, body = self.data, g1.BODY
        error_rad = command.target_rad[body] - data.qpos[self._qpos_index[7:]]
        damping_nm = command.kd_nm_s_rad[body] * data.qvel[self._qvel_index[6:]]
        pull_nm = command.kp_nm_rad[body] * error_rad + command.feedforward_nm[body]
        data.ctrl[self._motors] = pull_nm - damping_nm
        mujoco.mj_step(self.model, data)


def _compiled(path: Path) -> mujoco.MjModel:
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        missing = [name for name in g1.BODY_JOINTS if spec.joint(name) is None]
        if missing:
            raise InputError(f"{path} is not a G1 with 29 joints: it has no {missing[0]}")
        pelvis = spec.body(g1.PELVIS_FRAME)
        if pelvis is None or [j.type for j in pelvis.joints] != [mujoco.mjtJoint.mjJNT_FREE]:
            raise InputError(f"{path} needs a body called {g1.PELVIS_FRAME} with a free joint")
        if not spec.worldbody.geoms:
            raise InputError(f"{path} has no floor; name the scene file that includes it")
        # Leg odometry expects the accelerometer where the real one is.
        imu_m = Kinematics("none").pelvis_from(g1.IMU_FRAME).translation
        pelvis.add_site(name=_SENSOR, pos=imu_m)
        spec.add_sensor(
            name=_SENSOR,
            type=mujoco.mjtSensor.mjSENS_ACCELEROMETER,
            objtype=mujoco.mjtObj.mjOBJ_SITE,
            objname=_SENSOR,
        )
        return spec.compile()
    except ValueError as error:
        raise InputError(f"MuJoCo cannot load {path}: {error}") from error


def _motor_of(model: mujoco.MjModel, joint: str) -> int:
    is_its_motor = (
        (model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT)
        & (model.actuator_trnid[:, 0] == model.joint(joint).id)
        & (model.actuator_biastype == mujoco.mjtBias.mjBIAS_NONE)
        & (model.actuator_gear[:, 0] * model.actuator_gainprm[:, 0] == 1)
    )
    if is_its_motor.sum() != 1:
        raise InputError(f"the model file must drive {joint} with one <motor> of gear 1")
    return int(is_its_motor.argmax())
