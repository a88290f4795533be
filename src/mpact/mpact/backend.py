"""What `Robot` needs of a stack, whether that runs over ROS or in this process."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from mpact.status import RobotStatus
from mpact.watching import Watcher
from mpact_core.arrays import Floats
from mpact_core.bodies import RobotSettings
from mpact_core.floor_pose import FloorPose
from mpact_core.hand import HandGoal
from mpact_core.results import HandResult, Result, StreamResult, TaskResult
from mpact_core.scene import Look
from mpact_core.targets import TargetChunk
from mpact_perception.calibration_file import Calibration
from mpact_planner.context import TaskRequest
from mpact_policy.settings import TrackerSettings
from mpact_policy.skills.choreography import Choreography

Cancel = Callable[[], None]
MAX_PUSH_M_S = 3.0
HANDOVER_NS = 3_000_000_000  # the supervisor finishes braking before it takes commands again


class Backend(Protocol):
    """Each `start_` method returns at once, with what cancels the command.

    The back end fills in the command's result during later calls.
    """

    @property
    def watcher(self) -> Watcher:
        """The part that only listens."""

    def start_task(self, request: TaskRequest, result: TaskResult) -> Cancel:
        """Give the executive a task."""

    def start_hand_move(self, goal: HandGoal, result: HandResult) -> Cancel:
        """Move a hand."""

    def start_playing(self, choreography: Choreography, result: Result) -> Cancel:
        """Play a choreography."""

    def stream(self, chunk: TargetChunk) -> StreamResult:
        """Send targets, and return the result of the stream that they belong to."""

    def end_stream(self) -> None:
        """End this program's stream, if it has one."""

    def reference_rad(self) -> Floats:
        """Where all of g1.JOINTS were last told to be."""

    def look(self, names: Sequence[str], *, name_all: bool) -> Look:
        """Look at a frame that is no older than this call."""

    def forget_scene(self) -> None:
        """Forget what was seen, and what the hands have shown of the camera's mount."""

    def calibrate(self) -> tuple[Calibration, Path | None]:
        """Find the camera's mount from the looks since then, and say where it was stored."""

    def wait_for(self, condition: Callable[[], object]) -> None:
        """Let commands run until a condition holds."""

    def sleep(self, seconds: float) -> None:
        """Let some of the robot's time pass."""

    def steer(self, amounts: Mapping[str, float], *, release: bool) -> dict[str, float]:
        """Ramp controls, and return all amounts that then apply."""

    def drive(self, velocity: Floats) -> None:
        """Walk at a velocity for half a second."""

    def stop(self) -> None:
        """Latch the supervisor's stop, and return once it has confirmed that."""

    def resume(self) -> list[str]:
        """Clear the faults whose causes are gone, and return the others."""

    def places(self, teach: str, pose: FloorPose | None, forget: str) -> dict[str, FloorPose]:
        """The named places, after teaching or forgetting one if it is named."""

    def reset(self, seed: int | None, scene: str) -> int:
        """Load a fresh scene, and return its seed once the robot stands."""

    def push(self, velocity_m_s: Floats) -> None:
        """Add a velocity to a simulated robot's pelvis."""

    def status(self) -> RobotStatus:
        """The robot as it is now."""

    def robot_settings(self) -> RobotSettings:
        """How this robot is built."""

    def tracker_settings(self) -> TrackerSettings:
        """Which tracker, skills and policy this robot runs."""

    def close(self) -> None:
        """Let go of the stack, and end it if it was started for this back end."""
