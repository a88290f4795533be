"""The MuJoCo bridge: sets the pace, and passes commands through the supervisor."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from mpact_msgs.msg import SimulatedScene, WorldState
from rosgraph_msgs.msg import Clock
from typing_extensions import override

from mpact.backend import MAX_PUSH_M_S
from mpact_core import g1
from mpact_core.errors import MpactError
from mpact_core.processes import claim_real_time
from mpact_core.state import JointCommand, MotorCommand, RobotState, SensorReading
from mpact_node import interface
from mpact_node.messages import from_xyz, to_ns, to_sequence, to_time
from mpact_node.node import run_node
from mpact_policy.model import TrackerModel
from mpact_safety.bridge_node import BRIDGE_PRIORITY, BridgeNode
from mpact_safety.health import Health
from mpact_safety.loop import ControlLoop
from mpact_safety.supervisor import Supervisor
from mpact_sim_bridge.plant import SimulatedPlant
from mpact_sim_bridge.referee import Referee
from mpact_sim_bridge.scene_file import scene_as_json
from mpact_sim_bridge.settings import (
    SETTLED_NS,
    TRACKER_STATE_TOPIC,
    WORLD_PERIOD_NS,
    BridgeSettings,
)
from mpact_sim_bridge.world import World

_REPEAT_S = 0.1  # in lock step, for nodes that start late or missed a message
# On a busy machine the simulation slows down before it calls the tracker late.
_PATIENCE_S = 0.25
_CALLBACKS_A_TICK = 4
_LOADING_NS = 3_000_000_000


class SimBridgeNode(BridgeNode):
    """MuJoCo and the supervisor, in real time or in lock step."""

    def __init__(self) -> None:
        super().__init__("sim_bridge")
        self._settings = settings = self.declare_settings(BridgeSettings)
        self._model = TrackerModel(Path(settings.tracker))
        self._model.require_body(settings.body)
        self._scenes = interface.SIMULATED_SCENE.publisher(self)
        self._scene_number = -1
        self._next_world: World | None = None
        self._begin(World(settings.scene, *settings.build, settings.seed))
        self._run_until_ns = round(settings.run_until_s * 1e9)
        self._clock_publisher = self.create_publisher(Clock, "/clock", 1)
        tracker_states = replace(interface.ROBOT_STATE, name=TRACKER_STATE_TOPIC)
        self._states_for_tracker = tracker_states.publisher(self)
        self._world_states = interface.WORLD_STATE.publisher(self)
        self.serve(interface.RUN_UNTIL, self._on_run_until)
        self.serve(interface.RESET, self._on_reset)
        self.serve(interface.OUTCOME, self._on_outcome)
        self.serve(interface.PUSH, self._on_push)
        self.open(watch_nodes=not settings.lock_step)  # lock step owes nothing to the wall clock
        if not settings.lock_step:  # or it would never give its core up
            claim_real_time(BRIDGE_PRIORITY)

    @override
    def submit(self, command: JointCommand) -> None:
        """Take one of the tracker's answers, unless it belongs to an earlier scene."""
        if command.stamp_ns >= self._world.began_ns:
            self._answered_ns = command.stamp_ns
            self._answers.append(command)

    @override
    def report(self, fault: str) -> None:
        """Latch a fault. The camera is silent while it loads a scene, which is none."""
        is_loading = (
            self._scene_number and self._world.stamp_ns < self._world.began_ns + _LOADING_NS
        )
        if not (fault == "camera_lost" and is_loading):
            self._supervisor.report(fault)

    @override
    def clear_faults(self) -> list[str]:
        """Returns the faults that remain."""
        return self._supervisor.clear_faults()

    def run(self) -> None:
        """Run the control loop, with this node as the plant that sets its pace."""
        self._due_s = time.monotonic()
        loop = ControlLoop(self, self._supervisor, self._ask_tracker)
        while self.running:
            if self._next_world:
                self._next_world.stamp_ns = self._next_world.began_ns
                self._begin(self._next_world)
                self.publish_restart(self._world.began_ns)
                loop = ControlLoop(self, self._supervisor, self._ask_tracker)
            else:
                loop.tick()

    def sense(self) -> tuple[SensorReading, Health]:
        """Read the simulated sensors."""
        return self._plant.sense()

    def apply(self, command: MotorCommand) -> None:
        """Simulate a tick, and wait for the wall clock unless in lock step."""
        stamp_ns = self._world.stamp_ns
        self._plant.apply(command)
        self._referee.watch()
        self.publish_status(self._supervisor.status(), stamp_ns)
        if self._settings.lock_step:
            self.serve_pending(1)
        else:
            self._due_s = max(self._due_s + g1.TICK_S, time.monotonic() - 2 * g1.TICK_S)
            if time.monotonic() > self._due_s:  # a stop must be heard on a busy machine too
                self.serve_pending(_CALLBACKS_A_TICK)
            self.spin_until(lambda: False, self._due_s)

    def _begin(self, world: World) -> None:
        """A new supervisor is not yet following, which makes the tracker drop what it was doing."""
        settings = self._settings
        self._world, self._next_world = world, None
        self._supervisor = Supervisor(
            self._model, settings, engaged=True, odometry=settings.odometry
        )
        self._referee = Referee(world)
        self._plant = SimulatedPlant(world, world.seed if settings.sensor_noise else None)
        self._answers: list[JointCommand] = []
        self._answered_ns = -1
        self._scene_number += 1
        self._scenes.publish(
            SimulatedScene(
                number=self._scene_number,
                seed=world.seed,
                stamp=to_time(world.began_ns),
                description=scene_as_json(world.description),
            )
        )

    def _ask_tracker(self, state: RobotState) -> list[JointCommand]:
        if self._settings.lock_step:
            self._ask_tracker_first(state)
        else:
            self.publish_state(state)
            self._await_answer(_PATIENCE_S if state.following else g1.TICK_S / 2)
        if self._clock_publisher.get_subscription_count():
            self._clock_publisher.publish(Clock(clock=to_time(state.stamp_ns)))
        if state.stamp_ns % WORLD_PERIOD_NS == 0:
            self._publish_world(paused=False)
        while self._settings.lock_step and self.running and not self._may_advance():
            self.publish_state(state, self._states_for_tracker)
            self.publish_state(state)
            self._publish_world(paused=True)
            self.spin_until(self._may_advance, time.monotonic() + _REPEAT_S)
        answers, self._answers = self._answers, []
        return answers

    def _ask_tracker_first(self, state: RobotState) -> None:
        """Or a node could act on a state so fast that its request reached the tracker before it."""
        while self.running:
            is_heard_apart = self._states_for_tracker.get_subscription_count() > 0
            self.publish_state(state, self._states_for_tracker if is_heard_apart else None)
            if self._await_answer(_REPEAT_S):
                if is_heard_apart:
                    self.publish_state(state)
                return

    def _await_answer(self, seconds: float) -> bool:
        deadline_s = time.monotonic() + seconds
        while True:
            self.commands.serve(g1.TICK_S / 4)
            is_answered = self._answered_ns == self._world.stamp_ns
            if is_answered or time.monotonic() > deadline_s:
                return is_answered
            self.serve_pending(_CALLBACKS_A_TICK)

    def _may_advance(self) -> bool:
        return self._world.stamp_ns < self._run_until_ns

    def _on_run_until(self, request: Any, response: Any) -> Any:
        self._run_until_ns = max(self._run_until_ns, to_ns(request.time))
        return response

    def _on_reset(self, request: Any, response: Any) -> Any:
        last = self._next_world or self._world
        seed = request.seed if request.seed >= 0 else last.next_seed
        try:
            world = World(request.scene or last.scene, *self._settings.build, seed)
        except MpactError as error:
            response.message = str(error)
            return response
        # On a whole second, so that frames and world states fall due as they do from zero.
        world.began_ns = (self._world.stamp_ns // 10**9 + 2) * 10**9
        self._next_world = world
        self._run_until_ns = max(self._run_until_ns, world.began_ns + SETTLED_NS)
        return type(response)(success=True, seed=seed, stamp=to_time(world.began_ns))

    def _on_outcome(self, _: Any, response: Any) -> Any:
        outcome = msgspec.json.encode(self._referee.outcome()).decode()
        return type(response)(success=True, message=outcome)

    def _on_push(self, request: Any, response: Any) -> Any:
        velocity_m_s = from_xyz(request.velocity_m_s)
        response.accepted = bool(np.linalg.norm(velocity_m_s) <= MAX_PUSH_M_S)
        if response.accepted:
            self._world.data.qvel[:3] += velocity_m_s
        return response

    def _publish_world(self, *, paused: bool) -> None:
        self._world_states.publish(
            WorldState(
                stamp=to_time(self._world.stamp_ns),
                scene_number=self._scene_number,
                qpos=to_sequence(self._world.data.qpos),
                touched=sorted(self._referee.touched),
                held=sorted(self._referee.held),
                placed=sorted(self._referee.placed),
                fell=self._referee.fell,
                paused=paused,
            )
        )


def main() -> None:
    """Run the node."""
    run_node(SimBridgeNode)


if __name__ == "__main__":
    main()
