"""mpact's Python API: one `Robot`, in simulation or on a running stack.

import mpact

with mpact.simulate(seed=3) as robot:      # or mpact.connect()
    result = robot.do("put the red block in the tray")
    print(result.success, result.reason)
"""

from mpact.episode_recorder import EpisodeRecorder
from mpact.opening import connect, simulate
from mpact.robot import Robot
from mpact.status import RobotStatus
from mpact.watching import Abilities, HandDecision, Listener
from mpact_core import steps
from mpact_core.errors import MpactError
from mpact_core.results import HandResult, PlayResult, Result, StreamResult, TaskResult
from mpact_core.scene import Look
from mpact_core.targets import HandTarget, Targets

__all__ = [
    "Abilities",
    "EpisodeRecorder",
    "HandDecision",
    "HandResult",
    "HandTarget",
    "Listener",
    "Look",
    "MpactError",
    "PlayResult",
    "Result",
    "Robot",
    "RobotStatus",
    "StreamResult",
    "Targets",
    "TaskResult",
    "connect",
    "simulate",
    "steps",
]
