"""Streams over ROS: the topics that bring targets, and the one that tells how they are going."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from mpact_msgs import msg

from mpact_core import g1
from mpact_core.errors import InputError, MpactError
from mpact_core.results import StreamResult
from mpact_core.targets import TargetChunk
from mpact_ik.planner import ArmPlanner
from mpact_ik.streaming.senders import Senders
from mpact_ik.streaming.stream import Stream
from mpact_ik.streaming.surroundings import Sight
from mpact_node import interface, target_messages
from mpact_node.goals import CLIENT_GONE, FIRST_BEAT_S, GONE_AFTER_S
from mpact_node.messages import to_time
from mpact_policy.ros_link import CommandingNode

STANDARD_SENDER = "topics"  # standard messages name no sender, so together they are one stream

_GONE_AFTER_TICKS = 10
_MAX_SENDER_CHARACTERS = 100


class StreamTopics:
    """Serves streams on a node."""

    def __init__(self, node: CommandingNode, planner: ArmPlanner, sight: Sight) -> None:
        self._node = node
        self._senders = Senders(planner, sight, self._start)
        self._statuses = interface.STREAM_STATUS.publisher(node)
        self._ticks = interface.STREAM_TICK.publisher(node)
        self._count = 0
        self._beats_s: dict[str, float] = {}  # when each client's heartbeat was last heard
        interface.CLIENT_HEARTBEAT.subscribe(node, self._on_heartbeat)
        interface.TARGETS.subscribe(node, self._on_targets)
        readers: dict[interface.Topic, Callable[[Any], TargetChunk]] = {
            interface.STREAMED_JOINTS: target_messages.from_joints_message,
            interface.STREAMED_TRAJECTORY: self._read_trajectory,
            interface.STREAMED_VELOCITY: target_messages.from_velocity_message,
            interface.STREAMED_HEIGHT: partial(target_messages.from_number_message, "height_m"),
        }
        for side in g1.SIDES:
            readers[interface.STREAMED_WRIST[side]] = partial(
                target_messages.from_wrist_message, side
            )
            readers[interface.STREAMED_APERTURE[side]] = partial(
                target_messages.from_number_message, f"{side}_aperture_m"
            )
        for topic, read in readers.items():
            topic.subscribe(node, partial(self._receive, STANDARD_SENDER, read))

    def _on_targets(self, message: msg.Targets) -> None:
        sender = message.sender[:_MAX_SENDER_CHARACTERS]
        if message.end:
            self._senders.end(sender)
            return
        self._receive(sender, target_messages.from_targets_message, message)
        stream = self._senders.streams.get(sender)
        if stream and not stream.result.is_over:
            stream.last_serial = message.serial

    def _read_trajectory(self, message: Any) -> TargetChunk:
        state = self._node.recent_states[-1]
        present_rad = state.joint_rad.copy()
        present_rad[g1.FINGERS] = state.last_target_rad[g1.FINGERS]  # or a grip would slacken
        return target_messages.from_joint_trajectory_message(message, present_rad)

    def _receive(self, sender: str, read: Callable[[Any], TargetChunk], message: Any) -> None:
        if not self._node.recent_states:
            return
        since_state_s = min(time.monotonic() - self._node.heard_s, g1.TICK_S)
        now_s = self._node.recent_states[-1].stamp_ns / 1e9 + since_state_s
        try:
            self._senders.receive(sender, read(message), now_s)
        except InputError as error:
            stream = self._senders.streams.get(sender)
            if stream and not stream.result.is_over:
                stream.note_refusal(str(error), now_s)
            elif not stream or stream.result.success:
                refusal = StreamResult("stream", True, False, str(error))
                self._tell(sender, target_messages.NO_STREAM, 0, refusal)

    def _on_heartbeat(self, name: Any) -> None:
        now_s, streaming = time.monotonic(), set(map(_client_of, self._senders.streams))
        self._beats_s = {
            client: beat_s
            for client, beat_s in self._beats_s.items()
            if client in streaming or now_s - beat_s < GONE_AFTER_S
        }
        self._beats_s[name.data] = now_s

    def _start(self, sender: str, stream: Stream) -> None:
        if "/" in sender:  # it may die before its first heartbeat is heard
            due_s = time.monotonic() + FIRST_BEAT_S - GONE_AFTER_S
            self._beats_s.setdefault(_client_of(sender), due_s)
        self._count += 1
        self._node.start_task(self._run(sender, self._count, stream))

    async def _run(self, sender: str, number: int, stream: Stream) -> None:
        result, shown, unheard_ticks = stream.result, None, 0

        def on_tick(stamp_ns: int) -> None:
            nonlocal shown, unheard_ticks
            self._ticks.publish(to_time(stamp_ns))
            if result != shown:
                shown = replace(result)
                self._tell(sender, number, stream.last_serial, result)
            # Ticks are counted too, since a silence may have been this node's own.
            unheard_s = time.monotonic() - self._beats_s.get(_client_of(sender), math.inf)
            unheard_ticks = unheard_ticks + 1 if unheard_s > GONE_AFTER_S / 2 else 0
            if unheard_s > GONE_AFTER_S and unheard_ticks > _GONE_AFTER_TICKS:
                stream.interrupt(CLIENT_GONE)

        stream.on_tick = on_tick
        try:
            async with self._node.link(None, result.command) as link:
                result.end(await stream.follow(link), success=True)
        except MpactError as error:
            result.end(str(error), success=False)
        self._tell(sender, number, stream.last_serial, result)

    def _tell(self, sender: str, number: int, serial: int, result: StreamResult) -> None:
        self._statuses.publish(target_messages.to_status_message(sender, number, serial, result))


def _client_of(sender: str) -> str:
    return sender.partition("/")[0]
