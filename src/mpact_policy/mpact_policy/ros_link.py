"""The link to the body over ROS, for the nodes that move the robot through an action."""

import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from typing import Any
from uuid import uuid4

import numpy as np
from mpact_msgs import msg
from typing_extensions import override

from mpact_core.arrays import Floats
from mpact_core.bend import Bend
from mpact_core.errors import MotionError
from mpact_core.paths import ArmPath
from mpact_core.state import RobotState
from mpact_node import interface
from mpact_node.goals import Goal
from mpact_node.messages import to_floats32, to_ns, to_time, to_trajectory
from mpact_node.node import StackNode
from mpact_policy.arbiter import NOT_FOLLOWING, ArbiterStatus, StreamAnswer, StreamStep
from mpact_policy.link import REMEMBERED_STATES, BodyLink
from mpact_policy.messages import (
    from_arbiter_message,
    to_perform_goal,
    to_steering,
    to_stream_request,
)
from mpact_policy.ownership import Part
from mpact_policy.skills.choreography import Choreography

REPLY_TIMEOUT_S = 10.0
_STATE_TIMEOUT_S = 10.0  # generous: the supervisor, not this, is what keeps the robot safe
_HANDOVER_S = 0.5
_NO_STATE = "no robot state is arriving; is the bridge running?"
_ARM_SERVICES = (interface.CLAIM, interface.GET_REFERENCE, interface.FOLLOW_ARM_PATH)


class CommandingNode(StackNode):
    """A node whose goals each get a link to the body."""

    def __init__(self, name: str, *endpoints: interface.Service | interface.Action) -> None:
        """`endpoints` are those that it will call, beyond the arbiter's for the arms."""
        super().__init__(name)
        self.recent_states = deque[RobotState](maxlen=REMEMBERED_STATES)
        self.heard_s = 0.0
        self.arbiter_message = msg.ArbiterStatus()
        # Made now, because discovery takes a while.
        self.endpoints = {end.name: end.client(self) for end in (*_ARM_SERVICES, *endpoints)}
        self.on_robot_state(self._on_state, interface.RECENT)
        interface.ARBITER_STATUS.subscribe(self, self._on_arbiter)

    async def call(
        self, service: interface.Service, timeout_s: float = REPLY_TIMEOUT_S, **request: Any
    ) -> Any:
        """A service's reply, or a MotionError if it does not come."""
        client, complaint = self.endpoints[service.name], f"nothing answers on {service.name}"
        await self.until(client.service_is_ready, complaint, REPLY_TIMEOUT_S)
        reply = client.call_async(service.type.Request(**request))
        return await self.reply(reply, complaint, timeout_s)

    @asynccontextmanager
    async def link(self, goal: Goal | None, name: str) -> AsyncIterator["RosLink"]:
        """A link for one command, from any goal's `not_before` on. It ends with the block."""
        start_ns, states = to_ns(goal.request.not_before) if goal else 0, self.recent_states
        await self.until(
            lambda: states and states[-1].stamp_ns >= start_ns, _NO_STATE, _STATE_TIMEOUT_S
        )
        # The supervisor announces that it is tracking a tick before a state says so.
        await self.until(lambda: states[-1].following, NOT_FOLLOWING, _HANDOVER_S)
        link = RosLink(self, goal, name)
        try:
            await link.hold()
            yield link
        finally:
            await link.release()

    def _on_state(self, state: RobotState) -> None:
        if not self.recent_states or state.stamp_ns != self.recent_states[-1].stamp_ns:
            self.recent_states.append(state)
        self.heard_s = time.monotonic()
        self.wake()

    def _on_arbiter(self, message: msg.ArbiterStatus) -> None:
        self.arbiter_message = message
        self.wake()


class RosLink(BodyLink):
    """Reaches the arbiter by the tracker node's services."""

    def __init__(self, node: CommandingNode, goal: Goal | None, name: str) -> None:
        super().__init__(name)
        self._node, self._goal = node, goal
        self._owner = uuid4().hex
        self._playing: Any = None  # the handle of a goal that plays a choreography for it

    @property
    @override
    def recent_states(self) -> Sequence[RobotState]:
        return self._node.recent_states

    @property
    @override
    def arbiter_status(self) -> ArbiterStatus:
        return from_arbiter_message(self._node.arbiter_message)

    @override
    async def hold(self, *parts: Part) -> int:
        reply = await self._ask(interface.CLAIM, owner=self._owner, name=self.name, parts=parts)
        return to_ns(reply.at_rest)

    @override
    async def reference_rad(self, stamp_ns: int) -> Floats:
        reply = await self._node.call(interface.GET_REFERENCE, stamp=to_time(stamp_ns))
        return np.array(reply.joint_rad)

    @override
    async def follow_arm_path(self, path: ArmPath, start_ns: int = 0) -> int:
        trajectory = to_trajectory(path, start_ns or self.state.stamp_ns)
        reply = await self._ask(interface.FOLLOW_ARM_PATH, owner=self._owner, path=trajectory)
        return to_ns(reply.end)

    @override
    async def stream(self, step: StreamStep) -> StreamAnswer:
        reply = await self._ask(interface.STREAM_STEP, owner=self._owner, **to_stream_request(step))
        return StreamAnswer(reply.is_in_time, reply.base_hindrance)

    @override
    async def bend(self, bend: Bend, pace: float = 1.0) -> int:
        angles_rad = {name: float(angle_rad) for name, angle_rad in asdict(bend).items()}
        reply = await self._ask(interface.BEND, owner=self._owner, pace=pace, **angles_rad)
        return to_ns(reply.end)

    @override
    async def drive(self, velocity: Floats) -> None:
        await self._ask(interface.DRIVE, owner=self._owner, velocity=velocity.astype(np.float64))

    @override
    async def follow_plan(
        self, name: str, skills: Floats, stamp_ns: int, *, is_first: bool
    ) -> None:
        await self._ask(
            interface.FOLLOW_PLAN,
            owner=self._owner,
            name=name,
            skills=to_floats32(skills),
            stamp=to_time(stamp_ns),
            is_first=is_first,
        )

    @override
    async def steer(self, amounts: Mapping[str, float], *, release: bool = False) -> None:
        await self._ask(interface.STEER, steer=to_steering(amounts), release=release)

    @override
    async def halt(self) -> None:
        await self._node.call(interface.HALT)
        self._owner = uuid4().hex
        await self.hold()

    async def release(self) -> None:
        """End the claim, and with it any motion that is left."""
        if self._playing:
            self._playing.cancel_goal_async()
        with suppress(MotionError):  # without a tracker node, the supervisor has stopped the robot
            await self._node.call(interface.CLAIM, owner=self._owner, release=True)

    @override
    async def _start_playing(self, choreography: Choreography) -> Callable[[], bool]:
        node, complaint = self._node, f"nothing answers on {interface.PERFORM.name}"
        client, goal = node.endpoints[interface.PERFORM.name], to_perform_goal(choreography)
        goal.client = node.get_name()
        await node.until(client.server_is_ready, complaint, REPLY_TIMEOUT_S)
        self._playing = await node.reply(client.send_goal_async(goal), complaint, REPLY_TIMEOUT_S)
        ended = self._playing.get_result_async()

        def has_finished() -> bool:
            if ended.done() and not ended.result().result.finished:
                raise MotionError(ended.result().result.message)
            return bool(ended.done())

        return has_finished

    @override
    def _why_ended(self) -> str:
        if time.monotonic() - self._node.heard_s > _STATE_TIMEOUT_S:
            return _NO_STATE
        message = self._node.arbiter_message
        reasons = dict(zip(message.ended_owners, message.ended_reasons, strict=False))
        unwanted = self._goal.why_unwanted if self._goal else ""
        return unwanted or str(reasons.get(self._owner, ""))

    @override
    async def _news(self) -> None:
        await self._node.woken()

    async def _ask(self, service: interface.Service, **request: Any) -> Any:
        self.check()
        reply = await self._node.call(service, **request)
        if not reply.accepted:
            raise MotionError(reply.message)
        return reply
