"""The bodies that a G1 comes with, and the settings that say how this one is built."""

from dataclasses import dataclass

from mpact_core import g1
from mpact_core.settings import Settings, setting

STOCK_BODY = "29dof"
STOCK_CAMERA_MOUNT: tuple[float, ...] = (0.0576235, 0.01753, 0.42987, 0.0, 0.8307767, 0.0)

_WAIST = ("waist_roll_joint", "waist_pitch_joint")
_WRISTS = tuple(f"{side}_wrist_{axis}_joint" for side in g1.SIDES for axis in ("pitch", "yaw"))


@dataclass(frozen=True)
class Motor:
    """A motor with its gear, as its joint feels it."""

    torque_nm: float
    speed_rad_s: float
    armature_kg_m2: float


# Geared 22.5 to 1 like the knee, in place of 14.3 to 1.
STRONG_HIP_PITCH = Motor(139.0, 20.0, 0.025102)


@dataclass(frozen=True)
class Body:
    """How a body differs from the stock one. A joint that it lacks counts as locked at zero."""

    mode_machines: tuple[int, ...]  # what such a robot reports in its low-level state
    locked_joints: tuple[str, ...] = ()
    wrist_extension_m: float = 0.0


BODIES = {
    STOCK_BODY: Body((5, 11)),
    "29dof_locked_waist": Body((6, 12), _WAIST),
    "29dof_new_wrist": Body((13, 15), (), 0.005),
    "29dof_new_wrist_locked_waist": Body((14, 16), _WAIST, 0.005),
    "23dof": Body((4, 10), _WAIST + _WRISTS),
}
# The one machine, gears included, that a bundle's "robot" stands for.
MODE_MACHINE_OF_VARIANT = {g1.VARIANT: 5}


@dataclass(frozen=True)
class RobotSettings(Settings):
    hands: g1.Hands = setting("dex3", "The hands that are fitted.", choices=g1.HANDS)
    body: str = setting(STOCK_BODY, "The body variant.", choices=tuple(BODIES))
    camera_mount: tuple[float, ...] = setting(
        STOCK_CAMERA_MOUNT, "The head camera in torso_link: x, y, z, roll, pitch, yaw."
    )

    @property
    def build(self) -> tuple[g1.Hands, str, tuple[float, ...]]:
        """The arguments of `urdf` and `Kinematics` for this robot."""
        return self.hands, self.body, self.camera_mount
