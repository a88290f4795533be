"""`Robot`: all that a program does with a G1."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from mpact.backend import MAX_PUSH_M_S, Backend, Cancel
from mpact.calibration import show_hands
from mpact.choreographies import ClipChoice, choreography_for
from mpact.rehearsal import Rehearsal
from mpact.status import RobotStatus
from mpact.watching import Abilities, Listener
from mpact_core import g1
from mpact_core.arrays import RgbImage, finite_array
from mpact_core.errors import InputError, MotionError, require_choice
from mpact_core.floor_pose import FloorPose
from mpact_core.hand import MAX_APERTURE_M, HandGoal, HandState, checked_rotation
from mpact_core.kinematics import Kinematics
from mpact_core.results import HandResult, PlayResult, Result, StreamResult, TaskResult
from mpact_core.scene import Look, Scene
from mpact_core.settings import checked_number
from mpact_core.steps import Go, Step, read_steps, write_steps
from mpact_core.targets import MAX_CHUNK_S, TargetChunk, Targets
from mpact_perception.calibration_file import Calibration
from mpact_planner.context import TaskRequest
from mpact_planner.navigation.goal import MAP_FRAME, PoseGoal
from mpact_planner.navigation.places import plain_name
from mpact_policy.skills.choreography import MAX_SECONDS, Choreography, skill_name

AnyResult = TypeVar("AnyResult", bound=Result)
_DRIVE_PERIOD_S = 0.1
_LATEST_TIME_S = 2**31 - 1  # that a ROS stamp can hold


class Robot:
    """A G1, from `mpact.simulate` or `mpact.connect`. Use it from one thread.

    `do`, `move_hand` and `play` return a result when the motion is over, or at once with
    `wait=False`. A motion that is refused or interrupted gives a result that says why; arguments
    that make no sense raise an `MpactError`. A new command takes the parts of the body that it
    needs from any older one. Closing the robot, or the end of this program, ends its commands.
    """

    def __init__(self, backend: Backend) -> None:
        self._backend: Backend | None = backend
        self._under_way: list[tuple[Result, Cancel]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def backend(self) -> Backend:
        """What reaches the stack, until the robot is closed."""
        if not self._backend:
            raise InputError("this robot has been closed")
        return self._backend

    def do(
        self,
        task: str | Sequence[Step | Mapping[str, Any]] | TaskRequest,
        *,
        seconds: float = 0.0,
        wait: bool = True,
    ) -> TaskResult:
        """Carry out a sentence, or steps given as `mpact.steps` or as their JSON's dictionaries.

        `seconds` is how long a whole-body skill lasts if the task does not say.
        """
        if isinstance(task, str):
            task = TaskRequest(instruction=task)
        elif not isinstance(task, TaskRequest):
            task = TaskRequest(steps=read_steps(write_steps(task)))
        request, result = replace(task, seconds=seconds or task.seconds), TaskResult(task.title)
        return self._run(result, self.backend.start_task(request, result), wait=wait)

    def look(self, *names: str, name_all: bool = True) -> Look:
        """Look at a fresh frame: the scene, and for each name the thing that it means or why none.

        With no names and without `name_all` no model runs, and things keep the names they had.
        """
        if not all(isinstance(name, str) for name in names):
            raise InputError('give each name as text of its own, as in look("cup", "bowl")')
        return self.backend.look(names, name_all=name_all)

    def calibrate(self) -> tuple[Calibration, Path | None]:
        """Move both hands before the camera, find its mount, and use that from now on.

        Returns the calibration, and the file that keeps it. A simulation keeps none.
        """
        self.backend.forget_scene()
        show_hands(self)
        return self.backend.calibrate()

    def go_to(
        self,
        where: str | Sequence[float],
        *,
        frame: str = MAP_FRAME,
        dock: bool = False,
        wait: bool = True,
    ) -> TaskResult:
        """Walk to a named place, or to x and y in metres and a yaw in degrees.

        `frame` may also be `odom` or `base_link`. With `dock`, and at a named place, the robot
        squares up to a table that stands there.
        """
        if isinstance(where, str):
            return self.do([Go(where)], wait=wait)
        return self.do(TaskRequest(goal=PoseGoal(_floor_pose(where), frame, dock)), wait=wait)

    def places(self) -> dict[str, tuple[float, float, float]]:
        """Each named place's x and y in metres and yaw in degrees, in the map."""
        return {name: pose.in_degrees for name, pose in self.backend.places("", None, "").items()}

    def teach_place(self, name: str, pose: Sequence[float] | None = None) -> None:
        """Name a pose of the map, or where the robot stands. The file `places` keeps it."""
        self.backend.places(plain_name(str(name)), None if pose is None else _floor_pose(pose), "")

    def forget_place(self, name: str) -> None:
        """Remove a named place."""
        self.backend.places("", None, plain_name(str(name)))

    def move_hand(
        self,
        side: g1.Side,
        position_m: ArrayLike,
        rotation: ArrayLike | None = None,
        *,
        aperture_m: float | None = None,
        frame: str = g1.TORSO_FRAME,
        relative: bool = False,
        seconds: float = 0.0,
        wait: bool = True,
    ) -> HandResult:
        """Move a wrist to a pose, on a path that avoids the body and the scene.

        `rotation` is a 3 x 3 matrix; without one the fingers point along the frame's x axis.
        `aperture_m` is from the thumb's tip to the index finger's; without one the fingers stay.
        With `relative`, all three are added to where the hand was last sent. The motion takes at
        least `seconds`.
        """
        require_choice("side", side, g1.SIDES)
        turn = np.eye(3) if rotation is None else checked_rotation(rotation)
        _require_duration(seconds)
        aperture = np.nan
        if aperture_m is not None:
            aperture = checked_number("aperture_m", aperture_m, -MAX_APERTURE_M, MAX_APERTURE_M)
        hand = HandState(finite_array("position_m", position_m, (3,)), turn, np.array([aperture]))
        goal, result = HandGoal(side, hand, frame, relative, seconds), HandResult("move_hand")
        return self._run(result, self.backend.start_hand_move(goal, result), wait=wait)

    def stream(
        self,
        targets: Targets | Sequence[Targets],
        *,
        period_s: float | None = None,
        start_s: float | None = None,
    ) -> StreamResult:
        """Send the newest targets, and return at once. Call this 10 to 200 times a second.

        A list is a chunk: its targets are `period_s` apart, from now or from the time `start_s` of
        the robot's clock, and fade in over those before them.

        All calls of one stream return the same result, which fills in as it runs. Half a second
        of silence ends a stream. If a stop or another command ends it, further targets are ignored
        until such a silence, or until `end_stream`.
        """
        if isinstance(targets, Targets):
            targets = [targets]
        elif not isinstance(targets, Sequence):
            raise InputError("stream takes an mpact.Targets, or a list of them")
        if len(targets) > 1 and period_s is None:
            raise InputError("a list of targets needs period_s, the time from each to the next")
        period_s = checked_number("period_s", period_s or 0, 0, MAX_CHUNK_S)
        start_ns = round(checked_number("start_s", start_s or 0, 0, _LATEST_TIME_S) * 1e9)
        result = self.backend.stream(TargetChunk.of(targets, period_s, start_ns))
        if not any(other is result for other, _ in self._under_way):
            self._run(result, self.backend.end_stream, wait=False)
        return result

    def end_stream(self) -> None:
        """Bring what this program streams to rest now. Its next targets begin a new stream."""
        self.backend.end_stream()

    def play(
        self,
        motion: str | Path | Choreography,
        *,
        seconds: float | None = None,
        mix: str = "",
        weight: float = 0.5,
        fps: float | None = None,
        quaternion: Literal["xyzw", "wxyz"] | None = None,
        only: str | None = None,
        start_s: float = 0.0,
        end_s: float | None = None,
        wait: bool = True,
    ) -> PlayResult:
        """Play a skill by its name, a motion file or a choreography, and then stand.

        All but a single library skill is first rehearsed in simulation, which takes a few seconds
        also with `wait=False`. The result lists what was repaired, or says why it was refused.

        `mix` names a second library skill, blended in with the share `weight`. `fps` and
        `quaternion` are for motion files that do not say; `only` picks one of a file's clips by
        name, and `start_s` and `end_s` trim it.
        """
        if not isinstance(motion, Choreography):
            choice = ClipChoice(fps, quaternion, only, start_s, end_s)
            cue = {"mix": skill_name(mix), "weight": weight}
            motion = choreography_for(str(motion), seconds, choice, **cue)
        elif seconds:
            motion = motion.lasting(seconds)
        result = PlayResult(motion.title)
        try:
            rehearsed = self._rehearsal.passed(motion)
        except MotionError as error:
            result.refused = True
            result.end(str(error), success=False)
            return result
        result.changes, result.at_full_speed = rehearsed.changes, rehearsed.at_full_speed
        cancel = self.backend.start_playing(rehearsed.choreography, result)
        return self._run(result, cancel, wait=wait)

    def steer(self, *, release: bool = False, **amounts: float) -> dict[str, float]:
        """Ramp named controls, as in `steer(turn=0.5)`, and return all amounts that then apply.

        Controls that are not named keep their amounts, or with `release` go to zero.
        """
        named = {
            skill_name(name): checked_number(name, amount, -math.inf, math.inf)
            for name, amount in amounts.items()
        }
        return self.backend.steer(named, release=release)

    def drive(
        self,
        forward_m_s: float = 0.0,
        left_m_s: float = 0.0,
        turn_rad_s: float = 0.0,
        *,
        seconds: float = 0.0,
    ) -> None:
        """Walk at a velocity, or raise a MotionError that says why not.

        With `seconds` it walks that long. Without, it returns at once, and the robot walks for
        half a second unless it is called again.
        """
        velocity = finite_array("the velocity", (forward_m_s, left_m_s, turn_rad_s), (3,))
        _require_duration(seconds)
        if not seconds:
            self.backend.drive(velocity)
            return
        end_s = self.state().time_s + seconds
        while (left_s := end_s - self.state().time_s) > g1.TICK_S / 2:
            self.backend.drive(velocity)
            self.sleep(min(left_s, _DRIVE_PERIOD_S))
        self.backend.drive(np.zeros(3))

    def stop(self) -> None:
        """End all motion, whoever asked for it. The robot stands until `resume`."""
        self.backend.stop()

    def resume(self) -> None:
        """Clear the stop and other faults, or raise a MotionError naming those that remain."""
        if remaining := self.backend.resume():
            raise MotionError(f"still at fault: {', '.join(remaining)}")

    def reset(self, seed: int | None = None, scene: object = "") -> int:
        """In the simulator or the emulator: end all commands, and stand in a fresh scene.

        `seed` is by default the one after the last, and is returned. `scene` is what `simulate`
        takes, or a scene file's fields as a dictionary; by default the last. An emulated robot has
        to be armed again.
        """
        if seed is not None and not (isinstance(seed, Integral) and 0 <= seed < 2**63):
            raise InputError(f"seed must be a whole number from 0 to 2^63 - 1, not {seed!r}")
        seed = self.backend.reset(None if seed is None else int(seed), _scene_as_text(scene))
        self.end_stream()  # or the next targets would be taken for those of the stream that ended
        return seed

    def push(self, velocity_m_s: ArrayLike) -> None:
        """In the simulator: shove the robot, by adding a velocity to its pelvis."""
        velocity = finite_array("velocity_m_s", velocity_m_s, (3,))
        if np.linalg.norm(velocity) > MAX_PUSH_M_S:
            raise InputError(f"a push has at most {MAX_PUSH_M_S:g} m/s")
        self.backend.push(velocity)

    def abilities(self) -> Abilities:
        """Whether this robot is real, and the skills and controls that it has."""
        return self.backend.watcher.abilities()

    def image(self) -> RgbImage | None:
        """The head camera's latest colour image; None while it sends none."""
        return self.backend.watcher.image()

    def scene(self) -> Scene:
        """What the last look found, whoever asked for it. This starts no look."""
        return self.backend.watcher.scene()

    def tasks(self) -> list[TaskResult]:
        """The last ten instructions, whoever sent them, oldest first. Each fills in as it runs."""
        return self.backend.watcher.tasks()

    def listen(self, listener: Listener) -> None:
        """From now on, call a listener's functions whenever this program waits for the robot."""
        if not isinstance(listener, Listener):
            raise InputError(f"{listener!r} is not an mpact.Listener")
        self.backend.watcher.listen(listener)

    def stop_listening(self, listener: Listener) -> None:
        """Call a listener's functions no more, and fetch nothing more for it."""
        self.backend.watcher.stop_listening(listener)

    def is_running(self) -> bool:
        """Whether the stack is still there."""
        return bool(self._backend and self._backend.watcher.is_running())

    def state(self) -> RobotStatus:
        """The robot's mode, faults and pose, and who has each part of it."""
        return self.backend.status()

    def hand(self, side: g1.Side, *, commanded: bool = False) -> HandState:
        """A wrist's pose in `torso_link` and its hand's aperture, by the encoders.

        With `commanded`, where they were last told to be: what to start a stream from.
        """
        require_choice("side", side, g1.SIDES)
        if commanded:
            return self._kinematics.hand_in_torso(self.backend.reference_rad(), side)
        return self._kinematics.hand_in_torso(np.array([*self.state().joint_rad.values()]), side)

    def sleep(self, seconds: float) -> None:
        """Let some of the robot's time pass, while commands run."""
        _require_duration(seconds)
        self.backend.sleep(seconds)

    def wait(
        self, result: AnyResult, on_change: Callable[[AnyResult], None] = lambda result: None
    ) -> AnyResult:
        """Wait for a command that was given with `wait=False`.

        `on_change` is called at first, and whenever the result changes, as at each step of a task.
        If the wait ends in an exception, the command is cancelled.
        """
        self._require_own(result)
        shown = replace(result)

        def is_over() -> bool:
            nonlocal shown
            if result != shown:
                shown = replace(result)
                on_change(result)
            return result.is_over

        try:
            on_change(result)
            # In lock step, every other command asks for the time that it needs. A stream does not.
            while isinstance(result, StreamResult) and not self.wait_until(is_over, 0):
                self.backend.sleep(g1.TICK_S)
            self.backend.wait_for(is_over)
        except BaseException:  # such as Ctrl-C
            self.cancel(result, wait=False)
            raise
        return result

    def wait_until(self, condition: Callable[[], object], timeout_s: float = math.inf) -> bool:
        """Let commands and listeners run until a condition holds, and say whether it does.

        `timeout_s` is by the wall clock, so this returns even if the robot's clock stands still.
        """
        deadline_s = time.monotonic() + timeout_s
        self.backend.wait_for(lambda: condition() or time.monotonic() > deadline_s)
        return bool(condition())

    def cancel(self, result: Result, *, wait: bool = True) -> None:
        """End one command, and wait until its result says so."""
        self._require_own(result)
        for other, cancel in self._under_way:
            if other is result and not result.is_over:
                cancel()
                if wait:
                    self.wait(result)

    def close(self) -> None:
        """End this program's commands and let go of the robot. A simulation ends too."""
        if not (backend := self._backend):
            return
        try:
            for result, cancel in self._under_way:
                if not result.is_over:
                    cancel()
        finally:
            self._under_way, self._backend = [], None
            backend.close()

    @cached_property
    def _kinematics(self) -> Kinematics:
        return Kinematics(*self.backend.robot_settings().build)

    @cached_property
    def _rehearsal(self) -> Rehearsal:
        return Rehearsal(self.backend.robot_settings(), self.backend.tracker_settings())

    def _run(self, result: AnyResult, cancel: Cancel, *, wait: bool) -> AnyResult:
        self._under_way = [(other, end) for other, end in self._under_way if not other.is_over]
        self._under_way.append((result, cancel))
        return self.wait(result) if wait else result

    def _require_own(self, result: Result) -> None:
        if not isinstance(result, Result):
            raise InputError(f"{result!r} is not a command's result")
        is_own = any(other is result for other, _ in self._under_way)
        if not (result.is_over or is_own):
            raise InputError(f"this robot did not start {result.command}; see `wait_until`")


def _require_duration(seconds: float) -> None:
    checked_number("seconds", seconds, 0, MAX_SECONDS)


def _scene_as_text(scene: object) -> str:
    """The simulator may run in another folder, so a file goes by its absolute path."""
    if isinstance(scene, str | Path):
        is_path = isinstance(scene, Path) or (scene[:1] != "{" and not {".", "/"}.isdisjoint(scene))
        return str(Path(scene).absolute() if is_path else scene)
    try:
        return msgspec.json.encode(scene, enc_hook=lambda value: value.tolist()).decode()
    except (AttributeError, TypeError) as error:
        raise InputError(f"the scene is not a name, a path or plain data: {error}") from error


def _floor_pose(pose: Sequence[float]) -> FloorPose:
    return FloorPose.from_degrees(*finite_array("the pose (x, y, yaw)", pose, (3,)))
