"""The G1 bridge's parameters."""

from dataclasses import dataclass

from mpact_core import g1
from mpact_core.bodies import RobotSettings
from mpact_core.settings import Settings, setting
from mpact_policy.settings import TrackerBundleSettings

LOOPBACK = "lo"
# What an operator is told when the stack ends while the robot is armed.
ENDING = {
    "arms": "Giving the arms back to the factory controller.",
    "whole-body": "THE ROBOT IS STILL ARMED. Support it, then hold F1+Down on the remote.",
}


@dataclass(frozen=True)
class LoopbackSettings(Settings):
    loopback_domain: int = setting(
        1, "Unitree's DDS domain on loopback. A real robot's is always 0.", within=(1, 101)
    )


@dataclass(frozen=True)
class G1Settings(RobotSettings, TrackerBundleSettings, LoopbackSettings):
    interface: str = setting(
        "", "The network interface that leads to the robot; lo for the emulator."
    )
    control: g1.Control = setting(
        "arms", "What mpact controls; on a robot, arms unless told.", choices=g1.CONTROLS
    )
    dex3_index_first: bool = setting(
        False, "The Dex3's motors 3 and 4 are the index finger's, not the middle finger's."
    )

    @property
    def dds_domain(self) -> int:
        return self.loopback_domain if self.interface == LOOPBACK else 0

    @property
    def driver_name(self) -> str:
        """Names the driver's lock and socket. One robot has one driver."""
        return f"g1-driver-{self.dds_domain}"
