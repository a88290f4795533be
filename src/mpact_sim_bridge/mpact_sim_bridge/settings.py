"""The parameters of the simulator's nodes."""

from dataclasses import dataclass
from pathlib import Path

from mpact_core import g1
from mpact_core.bodies import RobotSettings
from mpact_core.settings import setting
from mpact_g1_bridge.settings import LoopbackSettings
from mpact_policy.settings import BalanceSettings, TrackerBundleSettings

SETTLED_NS = 500_000_000  # when a robot that was just put down is standing still
WORLD_PERIOD_NS = 2 * g1.TICK_NS
# In lock step the tracker hears each state on this topic, before the other nodes do.
TRACKER_STATE_TOPIC = "sim/_state_for_tracker"

SCENES = ("flat", "tabletop", "everyday", "errand", "random")
ERRAND_PLACES = Path(__file__).parent / "errand_places.yaml"


@dataclass(frozen=True)
class SceneSettings(RobotSettings):
    """What every node of a simulation knows of it."""

    scene: str = setting(
        "tabletop", f"One of {', '.join(SCENES)}; a YAML or MJCF file; or a folder of scans."
    )
    seed: int = setting(0, "Chooses the scene's layout and the noise.", within=(0, 2**63 - 1))
    sensor_noise: bool = setting(True, "Give the sensors and the camera a real robot's errors.")


@dataclass(frozen=True)
class CameraSettings(SceneSettings):
    """The simulated head camera."""

    frame_rate_hz: float = setting(10.0, "Frames a simulated second.", within=(2, 25))


@dataclass(frozen=True)
class BridgeSettings(SceneSettings, BalanceSettings):
    """The simulator's bridge."""

    lock_step: bool = setting(False, "Wait for the tracker at every tick, and not for the clock.")
    run_until_s: float = setting(
        1e9, "In lock step, wait at this time for sim/run_until.", within=(0, 1e9)
    )


@dataclass(frozen=True)
class EmulatorSettings(CameraSettings, TrackerBundleSettings, LoopbackSettings):
    """The emulated robot."""

    gantry: bool = setting(False, "Start hanging on the gantry, not standing.")
