"""The parameters of the simulator's nodes."""

from dataclasses import dataclass
from typing import Literal

from mpact_core import g1
from mpact_core.bodies import RobotSettings
from mpact_core.settings import setting
from mpact_g1_bridge.settings import LoopbackSettings
from mpact_policy.settings import BalanceSettings, TrackerBundleSettings

SETTLED_NS = 500_000_000  # when a robot that was just put down is standing still
WORLD_PERIOD_NS = 2 * g1.TICK_NS

SceneName = Literal["flat", "tabletop", "everyday", "random"]
SCENES: tuple[SceneName, ...] = ("flat", "tabletop", "everyday", "random")


@dataclass(frozen=True)
class SceneSettings(RobotSettings):
    scene: str = setting("tabletop", f"A YAML or MJCF file, or one of {', '.join(SCENES)}.")


@dataclass(frozen=True)
class CameraSettings(SceneSettings):
    frame_rate_hz: float = setting(10.0, "Frames a simulated second.", within=(2, 25))


@dataclass(frozen=True)
class BridgeSettings(SceneSettings, BalanceSettings):
    seed: int = setting(0, "Chooses where the blocks lie.", within=(0, 2**63 - 1))
    sensor_noise: bool = setting(True, "Give the sensors and the camera a real robot's errors.")
    lock_step: bool = setting(False, "Wait for the tracker at every tick, and not for the clock.")
    run_until_s: float = setting(
        1e9, "In lock step, wait at this time for sim/run_until.", within=(0, 1e9)
    )


@dataclass(frozen=True)
class EmulatorSettings(CameraSettings, TrackerBundleSettings, LoopbackSettings):
    seed: int = setting(0, "Chooses where the blocks lie.", within=(0, 2**63 - 1))
    gantry: bool = setting(False, "Start hanging on the gantry, not standing.")

    @property
    def emulator_name(self) -> str:
        """Names the emulator's lock and control socket."""
        return f"emulator-{self.loopback_domain}"


@dataclass(frozen=True)
class PageSettings(SceneSettings):
    port: int = setting(
        8080, "The web page's port on loopback, or the next free one.", within=(1024, 65000)
    )
