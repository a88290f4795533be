"""The bodies that a G1 comes with, and the settings that say how this one is built."""

from dataclasses import dataclass

from mpact_core import g1
from mpact_core.settings import Settings, setting

STOCK_BODY = "29dof"
STOCK_CAMERA_MOUNT: tuple[float, ...] = (0.0576235, 0.01753, 0.42987, 0.0, 0.8307767, 0.0)

_WAIST = ("waist_roll_joint", "waist_pitch_joint")
_HIP_PITCHES = tuple(f"{side}_hip_pitch_joint" for side in g1.SIDES)
_WRISTS = tuple(f"{side}_wrist_{axis}_joint" for side in g1.SIDES for axis in ("pitch", "yaw"))


@dataclass(frozen=True)
class Motor:
    """A motor with its gear, as its joint feels it."""

    torque_nm: float
    speed_rad_s: float
    armature_kg_m2: float


# Geared 22.5 to 1 like the knee, in place of 14.3 to 1.
STRONG_HIP_PITCH = Motor(139.0, 20.0, 0.025102)
# The 5010 motor, in place of the 4010.
NEW_WRIST_MOTOR = Motor(13.4, 27.0, 0.0021812)
NEW_WRIST_EXTENSION_M, NEW_WRIST_EXTRA_KG = 0.005, 0.2


@dataclass(frozen=True)
class Body:
    """How a body differs from the stock one. A joint that it lacks counts as locked at zero."""

    # What the robots report that may go by this body's name. The first is the one modelled; the
    # others differ from it only in the gear of the hip.
    mode_machines: tuple[int, ...]
    locked_joints: tuple[str, ...] = ()
    has_new_wrists: bool = False
    has_strong_hips: bool = False

    @property
    def motors(self) -> dict[str, Motor]:
        """Those that the stock body does not have, by joint."""
        hips = dict.fromkeys(_HIP_PITCHES, STRONG_HIP_PITCH) if self.has_strong_hips else {}
        wrists = dict.fromkeys(_WRISTS, NEW_WRIST_MOTOR) if self.has_new_wrists else {}
        return hips | wrists


BODIES = {
    STOCK_BODY: Body((5, 11)),
    "29dof_locked_waist": Body((6, 12), _WAIST),
    "29dof_new_wrist": Body((13, 15), has_new_wrists=True),
    "29dof_new_wrist_locked_waist": Body((14, 16), _WAIST, has_new_wrists=True),
    "23dof": Body((4, 10), _WAIST + _WRISTS),
    "29dof_strong_hip": Body((11,), has_strong_hips=True),
    "29dof_new_wrist_strong_hip": Body((15,), has_new_wrists=True, has_strong_hips=True),
}
STOCK_MODE_MACHINE = BODIES[STOCK_BODY].mode_machines[0]
# The bodies with all 29 joints, which a tracker may be able to balance, by their mode_machine.
FULL_BODIES = {
    body.mode_machines[0]: name for name, body in BODIES.items() if not body.locked_joints
}


@dataclass(frozen=True)
class RobotSettings(Settings):
    """How this robot is built."""

    hands: g1.Hands = setting("dex3", "The hands that are fitted.", choices=g1.HANDS)
    body: str = setting(STOCK_BODY, "The body variant.", choices=tuple(BODIES))
    camera_mount: tuple[float, ...] = setting(
        STOCK_CAMERA_MOUNT, "The head camera in torso_link: x, y, z, roll, pitch, yaw."
    )

    @property
    def build(self) -> tuple[g1.Hands, str, tuple[float, ...]]:
        """The arguments of `urdf` and `Kinematics` for this robot."""
        return self.hands, self.body, self.camera_mount
