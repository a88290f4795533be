"""The G1 as a MuJoCo model: the URDF, plus what a URDF cannot say."""

import math

import mujoco
import numpy as np

from mpact_core import g1
from mpact_core.bodies import BODIES, STOCK_BODY, STOCK_CAMERA_MOUNT
from mpact_core.description import joint_limits, urdf
from mpact_sim_bridge.light_meshes import lighten_meshes

PHYSICS_STEP_S = 0.005
HEAD_CAMERA = "head"
# Groups of shapes. MuJoCo's URDF reader uses the first two; furniture is drawn and holds things up.
HIDDEN_GROUP, DRAWN_GROUP, FURNITURE_GROUP = 0, 1, 2
IMAGE_WIDTH, IMAGE_HEIGHT = 400, 224
VERTICAL_FIELD_OF_VIEW_RAD = math.radians(42.0)  # the D435's colour sensor

# Rotor inertia as the joint feels it, in kg m^2, by the first matching part of the joint's name.
_ARMATURE = {
    "hand": 0.001,
    "hip_roll": 0.025102,
    "knee": 0.025102,
    "hip": 0.010178,
    "waist_yaw": 0.010178,
    "ankle": 0.007219,
    "waist": 0.007219,
    "wrist_pitch": 0.00425,
    "wrist_yaw": 0.00425,
    "": 0.00361,
}
_KEEP_VISUALS_AND_FRAMES = '<mujoco><compiler discardvisual="false" fusestatic="false"/></mujoco>'


def robot_spec(
    hands: g1.Hands,
    body: str = STOCK_BODY,
    camera_mount: tuple[float, ...] = STOCK_CAMERA_MOUNT,
    *,
    detailed: bool = True,
) -> mujoco.MjSpec:
    """A free G1 with an IMU, the head camera, and one actuator for each of g1.joint_names.

    An actuator's force is its control plus its bias terms, which `World` sets to the PD gains.
    Unless `detailed`, it is drawn with a tenth of the triangles, and collides just the same.
    """
    spec = mujoco.MjSpec.from_string(
        urdf(hands, body, camera_mount).replace("</robot>", f"{_KEEP_VISUALS_AND_FRAMES}</robot>")
    )
    if not detailed:
        lighten_meshes(spec)
    spec.option.timestep = PHYSICS_STEP_S
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = 10  # keeps the feet from creeping
    spec.body(g1.PELVIS_FRAME).add_freejoint(name="root")

    for name, torque_nm in zip(g1.joint_names(hands), joint_limits(body).torque_nm, strict=False):
        spec.joint(name).armature = next(v for part, v in _ARMATURE.items() if part in name)
        spec.add_actuator(
            name=name,
            target=name,
            trntype=mujoco.mjtTrn.mjTRN_JOINT,
            biastype=mujoco.mjtBias.mjBIAS_AFFINE,
            forcelimited=True,
            forcerange=[-torque_nm, torque_nm],
        )
    for name, motor in BODIES[body].motors.items():
        spec.joint(name).armature = motor.armature_kg_m2

    spec.body(g1.IMU_FRAME).add_site(name="imu", group=5)
    spec.add_sensor(
        name="accelerometer",
        type=mujoco.mjtSensor.mjSENS_ACCELEROMETER,
        objtype=mujoco.mjtObj.mjOBJ_SITE,
        objname="imu",
    )
    # A MuJoCo camera looks along -z with y up: half a turn about x from an optical frame.
    spec.body(g1.CAMERA_OPTICAL_FRAME).add_camera(
        name=HEAD_CAMERA, quat=[0, 1, 0, 0], fovy=np.degrees(VERTICAL_FIELD_OF_VIEW_RAD)
    )
    return spec
