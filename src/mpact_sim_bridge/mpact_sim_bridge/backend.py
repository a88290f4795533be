"""The simulator behind `mpact.simulate`: the in-process back end, and the choice of the other."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from mpact.backend import HANDOVER_NS, Backend, Cancel
from mpact.status import RobotStatus
from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bodies import RobotSettings
from mpact_core.floor_pose import FloorPose
from mpact_core.hand import HandGoal
from mpact_core.results import CANCELLED, HandResult, Result, StreamResult, TaskResult
from mpact_core.scene import Look
from mpact_core.targets import TargetChunk
from mpact_ik.motion import REACHED, move_hand
from mpact_perception.calibration_file import Calibration
from mpact_planner.context import AnnouncedDecision, TaskContext, TaskRequest
from mpact_policy.link import BodyLink
from mpact_policy.ownership import FINISHED
from mpact_policy.settings import TrackerSettings
from mpact_policy.skills.choreography import Choreography
from mpact_sim_bridge.in_process import InProcessStack
from mpact_sim_bridge.watcher import InProcessWatcher

_SENDER = "this program"


def open_backend(values: Mapping[str, Any], parameter_file: Path | None, *, ros: bool) -> Backend:
    """Start a simulation with these parameters, as ROS nodes or in this process."""
    if ros:
        from mpact_sim_bridge.graph import sim_graph
        from mpact_sim_bridge.graph_backend import GraphBackend

        return GraphBackend(sim_graph({"run_until_s": 0, **values}, parameter_file))
    return InProcessBackend(InProcessStack(values, parameter_file))


class InProcessBackend:
    """Runs `Robot`'s commands on the objects that the nodes would hold."""

    def __init__(self, stack: InProcessStack) -> None:
        self.stack = stack
        self.watcher = InProcessWatcher(stack)
        self.on_decision: Callable[[AnnouncedDecision], None] = self.watcher.tell_of_decision

    def start_task(self, request: TaskRequest, result: TaskResult) -> Cancel:
        """Give the executive a task."""

        async def perform(body: BodyLink) -> str:
            senses = self.stack.senses
            task = TaskContext(request, body, senses, result, lambda: None, self.on_decision)
            return await self.stack.executive.perform(task)

        self.watcher.add_task(result)
        return self._start(f'"{request.title}"', perform, result)

    def start_hand_move(self, goal: HandGoal, result: HandResult) -> Cancel:
        """Move a hand."""

        async def move(body: BodyLink) -> str:
            scene = self.stack.senses.scene
            if not scene.stamp_ns:
                scene = (await self.stack.senses.look([], body.state.stamp_ns)).scene
            await move_hand(body, self.stack.arm_planner, goal, scene=scene, result=result)
            return REACHED

        return self._start(result.command, move, result)

    def start_playing(self, choreography: Choreography, result: Result) -> Cancel:
        """Play a choreography."""

        async def play(body: BodyLink) -> str:
            await body.play(choreography)
            return FINISHED

        return self._start(result.command, play, result)

    def stream(self, chunk: TargetChunk) -> StreamResult:
        """Send targets, and return the result of the stream that they belong to."""
        return self.stack.senders.receive(_SENDER, chunk, self.stack.state.stamp_ns / 1e9).result

    def end_stream(self) -> None:
        """End this program's stream, if it has one."""
        self.stack.senders.end(_SENDER)

    def reference_rad(self) -> Floats:
        """Where all of g1.JOINTS were last told to be."""
        return self.stack.arbiter.controller.reference.joint_rad(self.stack.state.stamp_ns)

    def look(self, names: Sequence[str], *, name_all: bool) -> Look:
        """Look at a frame that is no older than this call."""
        return self.stack.senses.look_now(names, name_all=name_all)

    def forget_scene(self) -> None:
        """Forget what was seen, and what the hands have shown of the camera's mount."""
        self.stack.senses.perception.forget()

    def calibrate(self) -> tuple[Calibration, Path | None]:
        """Find the camera's mount from the looks since then, and say where it was stored."""
        return self.stack.senses.calibrate(), None

    def wait_for(self, condition: Callable[[], object]) -> None:
        """Let commands run until a condition holds."""
        while not condition():
            self.stack.tick()
            self.watcher.tell_of_tick()

    def sleep(self, seconds: float) -> None:
        """Let some of the robot's time pass."""
        for _ in self.stack.ticks(round(seconds / g1.TICK_S) * g1.TICK_NS):
            self.watcher.tell_of_tick()

    def steer(self, amounts: Mapping[str, float], *, release: bool) -> dict[str, float]:
        """Ramp controls, and return all amounts that then apply."""
        return self.stack.arbiter.steer(amounts, release=release)

    def drive(self, velocity: Floats) -> None:
        """Walk at a velocity for half a second."""
        self.stack.arbiter.teleoperate("drive", velocity)

    def stop(self) -> None:
        """Latch the supervisor's stop."""
        self.stack.supervisor.report("stop")
        self.stack.tick()

    def resume(self) -> list[str]:
        """Clear the faults whose causes are gone, and return the others."""
        remaining = self.stack.supervisor.clear_faults()
        for _ in self.stack.ticks(0 if remaining else HANDOVER_NS):
            if self.stack.state.following:
                break
        return remaining

    def places(self, teach: str, pose: FloorPose | None, forget: str) -> dict[str, FloorPose]:
        """The named places, after teaching or forgetting one if it is named."""
        return self.stack.executive.navigator.edit_places(self.stack.state, teach, pose, forget)

    def reset(self, seed: int | None, scene: str) -> int:
        """Load a fresh scene, and return its seed once the robot stands."""
        self.stack.reset(self.stack.world.next_seed if seed is None else seed, scene)
        return self.stack.world.seed

    def push(self, velocity_m_s: Floats) -> None:
        """Add a velocity to the robot's pelvis."""
        self.stack.world.data.qvel[:3] += velocity_m_s

    def status(self) -> RobotStatus:
        """The robot as it is now."""
        stack = self.stack
        return RobotStatus.of(stack.state, stack.supervisor.status(), stack.arbiter.status())

    def robot_settings(self) -> RobotSettings:
        """How this robot is built."""
        return self.stack.settings

    def tracker_settings(self) -> TrackerSettings:
        """Which tracker, skills and policy this robot runs."""
        return self.stack.tracker_settings

    def close(self) -> None:
        """End all commands."""
        self.stack.commands.interrupt_all(CANCELLED)

    def _start(self, name: str, command: Callable[[BodyLink], Any], result: Result) -> Cancel:
        return partial(self.stack.commands.start(name, command, result).interrupt, CANCELLED)
