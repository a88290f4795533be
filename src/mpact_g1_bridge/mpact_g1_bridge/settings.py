"""The G1 bridge's parameters."""

import signal
from dataclasses import dataclass

from mpact_core import g1
from mpact_core.bodies import RobotSettings
from mpact_core.settings import Settings, setting
from mpact_policy.settings import BalanceSettings

LOOPBACK = "lo"
LOCAL_CAMERA, EMULATED_CAMERA, NO_CAMERA = "local", "emulator", "none"
FINGER_ORDERS = ("middle-first", "index-first")
ARMED_MODES = ("ramping", "holding", "standing", "tracking", "fading")
# Has the bridge node ask the driver to leave, and stay until it has, so that all is recorded.
LEAVE_SIGNAL = signal.SIGUSR1
# What an operator is told when the stack ends while the robot is armed.
STILL_ARMED, REMINDER_S = "THE ROBOT IS STILL ARMED.", 10.0
ENDING = {
    "arms": "Giving the arms back. Any that are raised, or hold something, stay until F1+Down.",
    "whole-body": f"{STILL_ARMED} Support it, then hold F1+Down on the remote.",
}


@dataclass(frozen=True)
class LoopbackSettings(Settings):
    """What the emulator and the bridge must agree on to find each other."""

    loopback_domain: int = setting(
        1, "Unitree's DDS domain on loopback. A real robot's is always 0.", within=(1, 101)
    )

    @property
    def emulator_name(self) -> str:
        """Names the emulator's lock and control socket."""
        return f"emulator-{self.loopback_domain}"

    @property
    def emulated_camera_name(self) -> str:
        """Names the lock and the socket of the emulator's camera."""
        return f"emulator-{self.loopback_domain}-camera"


@dataclass(frozen=True)
class CameraLinkSettings(LoopbackSettings):
    """The parameters of the node that fetches the head camera's frames."""

    camera: str = setting(
        NO_CAMERA,
        "Where the RealSense is: USER@HOST over SSH, local, emulator (the default on lo), or none "
        "if another program publishes its topics.",
    )
    frame_rate_hz: float = setting(10.0, "Frames a second.", within=(2, 25))


@dataclass(frozen=True)
class G1Settings(RobotSettings, BalanceSettings, LoopbackSettings):
    """The parameters of the bridge node, its driver and its watchdog."""

    interface: str = setting(
        "", "The network interface that leads to the robot; lo for the emulator."
    )
    control: g1.Control = setting(
        "arms", "What mpact controls; on a robot, arms unless told.", choices=g1.CONTROLS
    )
    left_dex3: str = setting(
        "middle-first", "Which finger the left Dex3's motors 3 and 4 drive.", choices=FINGER_ORDERS
    )
    right_dex3: str = setting(
        "middle-first", "Which finger the right Dex3's motors 3 and 4 drive.", choices=FINGER_ORDERS
    )
    dex3_index_first: bool = setting(False, "Makes both left_dex3 and right_dex3 index-first.")
    assume_standing: bool = setting(
        False, "Arm in arms mode although the firmware does not report its controller's state."
    )

    def finger_order(self, side: g1.Side) -> str:
        """One of FINGER_ORDERS, for that side's Dex3."""
        if self.dex3_index_first:
            return "index-first"
        return self.left_dex3 if side == "left" else self.right_dex3

    @property
    def dds_domain(self) -> int:
        """The domain of Unitree's topics, which is not ROS's."""
        return self.loopback_domain if self.interface == LOOPBACK else 0

    @property
    def driver_name(self) -> str:
        """Names the driver's lock and socket. One robot has one driver."""
        return f"g1-driver-{self.dds_domain}"
