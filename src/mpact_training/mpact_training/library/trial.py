"""Running skills on the simulated robot, behind the supervisor, and noting what the body did."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import MotionError
from mpact_core.motion import JOINTS, QPOS_SIZE, QUAT, RATE_HZ
from mpact_core.rotations import heading_quat, matrix_from_quat
from mpact_policy.model import TrackerModel
from mpact_policy.skills.choreography import Choreography, Cue
from mpact_policy.skills.library import SkillLibrary
from mpact_sim_bridge.in_process import InProcessStack


@dataclass(frozen=True)
class SkillRun:
    """What the body did in one run."""

    qpos: Floats  # ground truth, a row a tick
    joint_rad_s: Floats
    fell: bool
    faults: list[str]

    @property
    def is_clean(self) -> bool:
        """Whether there was neither a fall nor a fault."""
        return not (self.fell or self.faults)

    def between(self, start_s: float, end_s: float) -> "SkillRun":
        """A stretch of the run, with the fall and the faults of the whole."""
        ticks = slice(round(start_s * RATE_HZ), round(end_s * RATE_HZ))
        return SkillRun(self.qpos[ticks], self.joint_rad_s[ticks], self.fell, self.faults)

    def mean_joint_rad(self) -> Floats:
        """The mean pose."""
        mean_rad: Floats = self.qpos[:, JOINTS].mean(axis=0)
        return mean_rad

    def acceleration_rad_s2(self) -> float:
        """The RMS over all joints and ticks."""
        return float(np.sqrt(np.mean(np.diff(self.joint_rad_s, axis=0) ** 2)) * RATE_HZ)

    def mean_velocity(self) -> Floats:
        """Forward and left in m/s, and turning in rad/s."""
        facing = matrix_from_quat(heading_quat(self.qpos[:, QUAT]))
        steps_m = np.vecmat(np.diff(self.qpos[:, :3], axis=0), facing[:-1])
        turns_rad = np.arcsin(np.vecdot(facing[1:, :, 0], facing[:-1, :, 1]).clip(-1, 1))
        return np.append(RATE_HZ * steps_m.mean(axis=0)[:2], RATE_HZ * turns_rad.mean())


class SkillBench:
    """The stack on a flat floor, with default hands and noise, and a library to try out."""

    def __init__(self, model: TrackerModel, library: SkillLibrary) -> None:
        self.model, self.library = model, library
        values = {"scene": "flat", "tracker": str(model.bundle.folder)}
        self.stack = InProcessStack(values, library=library)

    @classmethod
    def load(cls, tracker: Path, library: Path) -> "SkillBench":
        """From the folders of two bundles."""
        model = TrackerModel(tracker)
        return cls(model, SkillLibrary.load(model, library))

    def perform(self, cues: Sequence[Cue], seconds: float) -> SkillRun:
        """Play cues on a fresh robot."""
        self.stack.reset(0)
        self.stack.start_playing(Choreography(list(cues), seconds))
        return self.watch(seconds)

    def drive(self, velocity: Floats, seconds: float) -> SkillRun:
        """Hold one velocity command on a fresh robot."""
        self.stack.reset(0)

        def command() -> None:
            with suppress(MotionError):  # the run's faults say why
                self.stack.arbiter.teleoperate("a script", velocity)

        return self.watch(seconds, command)

    def watch(self, seconds: float, each_tick: Callable[[], object] = lambda: None) -> SkillRun:
        """Let time pass for the robot as it is."""
        stack, rows = self.stack, []
        for _ in stack.ticks(round(seconds * 1e9)):
            true_rad_s = stack.world.sense().joint_rad_s[g1.BODY]
            rows.append(np.concatenate([stack.world.robot_qpos[:QPOS_SIZE], true_rad_s]))
            each_tick()
        qpos, joint_rad_s = np.split(np.array(rows), [QPOS_SIZE], axis=1)
        return SkillRun(qpos, joint_rad_s, stack.referee.fell, list(stack.supervisor.faults))
