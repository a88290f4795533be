"""Recording episodes from a running stack. It only listens."""

import logging
import math
import os
import select
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from action_msgs.msg import GoalStatus, GoalStatusArray
from rcl_interfaces.srv import GetParameters
from rclpy.qos import QoSProfile, ReliabilityPolicy

from mpact_core.bundle import Domain
from mpact_core.errors import InputError, SetupError
from mpact_data.hands.episode_recorder import MAX_EPISODE_S, EpisodeRecorder
from mpact_data.text_files import warn_once
from mpact_g1_bridge.settings import LOOPBACK
from mpact_node import interface
from mpact_node.client import StackClient
from mpact_node.messages import from_image_message, from_reference_message, to_ns

# Deep, so that nothing is lost while an episode is being saved; best effort never delays a sender.
_PATIENT = QoSProfile(depth=250, reliability=ReliabilityPolicy.BEST_EFFORT)
_TASK_STATUS = interface.Topic(
    f"{interface.PERFORM_TASK.name}/_action/status", GoalStatusArray, interface.LATCHED
)
_BRIDGE_PARAMETERS = interface.Service("g1_bridge/get_parameters", GetParameters)
_STRAGGLERS_S = 0.2  # the last image is still on its way
_CAMERA_PATIENCE_S = 2.0  # a stack may have no camera
_UNDER_WAY = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING)

_log = logging.getLogger("mpact")


class DemonstrationClient(StackClient):
    """Each `next_...` method waits out one episode, and returns its instruction."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._recorder = EpisodeRecorder()
        self._tasks: dict[bytes, int] = {}
        self._decided = (0, "")
        self.on_robot_state(self._recorder.add_state, _PATIENT)
        interface.REFERENCE.subscribe(self, self._on_reference, _PATIENT)
        interface.IMAGE.subscribe(self, self._on_image, interface.RECENT)
        interface.DECISION.subscribe(self, self._on_decision)
        _TASK_STATUS.subscribe(self, self._on_tasks)

    def record(
        self, folder: Path, episodes: int, next_episode: Callable[[], str], *, declined: bool
    ) -> dict[str, int]:
        """Until there are that many new ones, or Ctrl-C, or the end of standard input."""
        folder.mkdir(parents=True, exist_ok=True)
        self.wait(lambda: self._recorder.now_ns, "the robot's state")
        # Each node is discovered in its own time, and an episode must have all from its start.
        self.wait(lambda: self._recorder.has_reference, "the tracker's reference")
        self.spin_until(lambda: self._recorder.has_image, time.monotonic() + _CAMERA_PATIENCE_S)
        domain, recorded, discarded = self._domain(), 0, 0
        paths = (folder / f"stack_{number:06d}.npz" for number in count())
        with suppress(KeyboardInterrupt, EOFError):
            while recorded < episodes:
                try:
                    episode = self._recorder.finish(next_episode(), domain)
                except InputError as error:
                    self._recorder.start_ns, discarded = None, discarded + 1
                    _log.warning("Not kept: %s.", error)
                    continue
                episode = replace(episode, declined=declined)
                episode.save(path := next(path for path in paths if not path.exists()))
                recorded += 1
                seconds = len(episode.imitate) / episode.fps
                _log.info("%s: %.1f s, %d images", path, seconds, len(episode.pngs))
        return {"recorded": recorded, "discarded": discarded}

    def next_task(self) -> str:
        _log.info("Waiting for a task; give one with: mpact do TEXT")
        self._until(self._task_under_way)
        goal = self._task_under_way()
        self._recorder.start_ns = start_ns = self._recorder.now_ns
        _log.info("Recording the task.")
        self._until(lambda: self._tasks.get(goal) not in _UNDER_WAY)
        decided_ns, instruction = self._decided
        if self._tasks.get(goal) != GoalStatus.STATUS_SUCCEEDED:
            raise InputError("the task did not succeed")
        if decided_ns < start_ns:
            raise InputError("it was not a task for the hand")
        return instruction

    def next_timed(self, instruction: str, seconds: float) -> str:
        _log.info("Recording %g s.", seconds)
        self._recorder.start_ns = self._recorder.now_ns
        self._until(lambda: self._recorder.seconds >= seconds)
        return instruction

    def next_keyed(self, instruction: str) -> str:
        _log.info("Press Enter to start, or Ctrl-C to end.")
        self._typed_line()
        self._recorder.start_ns = self._recorder.now_ns
        _log.info("Recording. Press Enter once the task is done, or d and Enter to discard it.")
        if self._typed_line():
            raise InputError("you discarded it")
        self.spin_until(lambda: False, time.monotonic() + _STRAGGLERS_S)
        return instruction

    def _typed_line(self) -> bytes:
        self._until(lambda: select.select([sys.stdin], [], [], 0)[0])
        # Unbuffered, or `select` would miss the lines that had been read ahead.
        with os.fdopen(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keys:
            if not (line := keys.readline()):
                raise EOFError
        return line.strip()

    def _until(self, condition: Callable[[], object]) -> None:
        def checked() -> object:
            if not self.count_publishers(interface.ROBOT_STATE.name):
                raise SetupError("the stack has ended; the episodes so far are saved")
            if self._recorder.seconds > MAX_EPISODE_S + 1:
                # Its end is still waited for, so that its rest does not pass for an episode.
                self._recorder.start_ns = None
            return condition()

        was_recording = self._recorder.start_ns is not None
        self.spin_until(checked, math.inf)
        if was_recording and self._recorder.start_ns is None:
            raise InputError(f"it lasted over {MAX_EPISODE_S} s")

    def _domain(self) -> Domain:
        """The emulator is behind the real bridge, on loopback."""
        bridge = _BRIDGE_PARAMETERS.client(self)

        def is_simulator() -> bool:
            return bool(self.count_publishers(interface.WORLD_STATE.name))

        self.wait(lambda: is_simulator() or bridge.service_is_ready(), "a bridge")
        if is_simulator():
            return "simulation"
        (network,) = self.call(_BRIDGE_PARAMETERS, names=["interface"]).values
        return "simulation" if network.string_value == LOOPBACK else "real"

    def _task_under_way(self) -> bytes:
        return next((goal for goal, status in self._tasks.items() if status in _UNDER_WAY), b"")

    def _on_tasks(self, message: Any) -> None:
        self._tasks = {bytes(one.goal_info.goal_id.uuid): one.status for one in message.status_list}

    def _on_decision(self, message: Any) -> None:
        self._decided = (to_ns(message.header.stamp), message.instruction)

    def _on_reference(self, message: Any) -> None:
        self._recorder.add_reference(
            to_ns(message.stamp), from_reference_message(message)[0, 7:].copy()
        )

    def _on_image(self, message: Any) -> None:
        try:
            self._recorder.add_image(to_ns(message.header.stamp), from_image_message(message))
        except InputError as error:
            warn_once(f"Images are left out: {error}")
