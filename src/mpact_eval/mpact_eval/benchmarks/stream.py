"""From a human's wrists to the robot's: `Robot.stream`, ROS, the tracker and the motors."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from mpact import HandTarget, Listener, Robot, Targets
from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.embodiment import G1_WITH_DEX3
from mpact_core.errors import InputError, MotionError
from mpact_core.hand import HandState
from mpact_core.kinematics import Kinematics
from mpact_core.state import RobotState
from mpact_data.hands import timing
from mpact_data.hands.formats import open_dataset
from mpact_policy.model import TrackerModel
from mpact_policy.skills.library import SkillLibrary
from mpact_sim_bridge.graph import sim_graph
from mpact_sim_bridge.graph_backend import GraphBackend

_CAPTURED_SKILLS = ("wipe_window", "dance_disco", "dance_step_touch", "dance_dad", "dance_wiggle")
# Each wrist's motion is centred here, and shrunk if it would leave a ball that the arm can reach.
_CENTRE_M = {"left": np.array([0.23, 0.2, 0.14]), "right": np.array([0.23, -0.2, 0.14])}
_RADIUS_M, _LARGEST_TURN_RAD = 0.12, 0.8
_LONGEST_S, _SHORTEST_S, _LEAD_IN_S = 8.0, 2.0, 1.0
_SHORTEST_WAIT_S = 0.0005  # a shorter one may take no message, and the clock would stand for ever
_LAGS_S = np.arange(-50, 300) / 1000


@dataclass(frozen=True)
class WristMotion:
    """Both wrists over time, in the torso's frame."""

    times_s: Floats
    hands: dict[g1.Side, HandState]

    def at(self, time_s: float) -> Targets:
        """The targets for a time, between two frames if need be."""
        left, right = (
            timing.resampled(
                self.times_s, self.hands[side], np.clip([time_s], 0, self.times_s[-1])
            )[0]
            for side in g1.SIDES
        )
        return Targets(
            left=HandTarget(left.position_m, left.rotation),
            right=HandTarget(right.position_m, right.rotation),
        )

    def positions_m(self, side: g1.Side, times_s: Floats) -> Floats:
        """(times, 3)"""
        axes_m = self.hands[side].position_m.T
        return np.column_stack([np.interp(times_s, self.times_s, axis_m) for axis_m in axes_m])


@dataclass(frozen=True)
class Followed:
    """What the wrists did while a motion was streamed, by the encoders."""

    motion: WristMotion
    times_s: Floats
    hands: dict[g1.Side, Floats]

    def errors_m(self, lag_s: float) -> Floats:
        """From each wrist at each tick to where its target was a while before."""
        wanted_m = [self.motion.positions_m(side, self.times_s - lag_s) for side in g1.SIDES]
        misses_m = np.concatenate([self.hands[side] for side in g1.SIDES]) - np.vstack(wanted_m)
        errors_m: Floats = np.linalg.norm(misses_m, axis=1)
        return errors_m


def measure_stream(
    recordings: Path | None, seconds: float, rate_hz: float, speed: float
) -> dict[str, Any]:
    """The lag is the one delay that best lays the targets over the wrists, all motions together."""
    motions = human_motions(recordings, seconds, speed)
    backend = GraphBackend(sim_graph({"scene": "flat"}))
    with Robot(backend) as robot:
        sender = _Sender(robot, backend, rate_hz)
        runs = [sender.stream(motion) for motion in motions]
        faults = robot.state().faults
    figures = score(runs)
    has_followed = figures["lag_ms"] < 1000 * float(_LAGS_S[-1])
    return {
        "success": has_followed and not faults,
        **figures,
        "hindrances": sorted(sender.hindrances),
        "rate_hz": rate_hz,
        "speed": speed,
        "faults": faults,
    }


def score(runs: list[Followed]) -> dict[str, float]:
    """The lag, the errors that are left without it, and how fast the targets moved."""

    def errors_mm(lag_s: float) -> Floats:
        return 1000 * np.concatenate([run.errors_m(lag_s) for run in runs])

    lag_s = min(_LAGS_S, key=lambda lag_s: float(errors_mm(lag_s).mean()))
    speeds_m_s = [
        np.linalg.norm(np.diff(hand.position_m, axis=0), axis=1) / np.diff(run.motion.times_s)
        for run in runs
        for hand in run.motion.hands.values()
    ]
    return {
        "lag_ms": round(1000 * float(lag_s)),
        "error_mm": float(np.median(errors_mm(lag_s))),
        "p95_error_mm": float(np.percentile(errors_mm(lag_s), 95)),
        "median_speed_m_s": float(np.median(np.concatenate(speeds_m_s))),
        "seconds": float(sum(run.motion.times_s[-1] for run in runs)),
    }


def human_motions(recordings: Path | None, seconds: float, speed: float) -> list[WristMotion]:
    """The first eight seconds of one recording after another, scaled into the robot's reach."""
    motions: list[WristMotion] = []
    for motion in _recorded(recordings) if recordings else _captured():
        times_s = motion.times_s / speed
        frames = slice(np.searchsorted(times_s, min(_LONGEST_S, max(seconds, _SHORTEST_S))))
        hands = {side: _in_reach(hand[frames], side) for side, hand in motion.hands.items()}
        motions.append(WristMotion(times_s[frames], hands))
        if (seconds := seconds - motions[-1].times_s[-1]) < _SHORTEST_S / 2:
            break
    if not motions:
        raise InputError(f"{recordings} has no recording with both hands tracked all through it")
    return motions


class _Sender:
    """Sends at a steady rate by the robot's clock, which it knows from the states that arrive."""

    def __init__(self, robot: Robot, backend: GraphBackend, rate_hz: float) -> None:
        self._robot, self._client, self._period_s = robot, backend.client, 1 / rate_hz
        self._states: list[RobotState] = []
        self._heard_s = 0.0
        self.hindrances: set[str] = set()
        self._kinematics = Kinematics(*backend.robot_settings().build)
        robot.listen(Listener(on_state=self._on_state))
        robot.wait_until(lambda: self._states)

    def stream(self, motion: WristMotion) -> Followed:
        due_s = self._now_s()
        start_s = due_s + _LEAD_IN_S
        while (time_s := self._now_s() - start_s) < motion.times_s[-1]:
            if (result := self._robot.stream(motion.at(time_s))).is_over:
                raise MotionError(result.reason)
            self.hindrances.update(result.hindrances.values())
            due_s = max(due_s + self._period_s, self._now_s())
            while (left_s := due_s - self._now_s()) > _SHORTEST_WAIT_S:
                self._client.spin_until(lambda: False, time.monotonic() + left_s)
        states = [state for state in self._states if state.stamp_ns / 1e9 > start_s]
        hands = {
            side: np.array(
                [self._kinematics.hand_in_torso(s.joint_rad, side).position_m for s in states]
            )
            for side in g1.SIDES
        }
        return Followed(motion, np.array([s.stamp_ns / 1e9 - start_s for s in states]), hands)

    def _on_state(self, state: RobotState) -> None:
        self._states.append(state)
        self._heard_s = time.monotonic()

    def _now_s(self) -> float:
        return self._states[-1].stamp_ns / 1e9 + min(time.monotonic() - self._heard_s, g1.TICK_S)


def _recorded(path: Path) -> Iterator[WristMotion]:
    for _, recording in open_dataset(path).recordings():
        hands = {s: G1_WITH_DEX3.robot_state(hand, s) for s, hand in recording.hands.items()}
        is_whole = all(
            side in hands and np.isfinite(hands[side].position_m).all() for side in g1.SIDES
        )
        if is_whole and recording.duration_s > _SHORTEST_S:
            yield WristMotion(recording.times_s - recording.times_s[0], hands)


def _captured() -> Iterator[WristMotion]:
    model, kinematics = TrackerModel(), Kinematics("none")
    loops = SkillLibrary.load(model).loops
    ticks = np.arange(round(_LONGEST_S / g1.TICK_S))
    for name in _CAPTURED_SKILLS:
        frames = model.frames(loops[name].skills.take(ticks, axis=0, mode="wrap"))
        poses_rad = frames[:, 0, g1.BODY].astype(float)
        hands = {
            side: HandState.from_vector(
                np.array([kinematics.hand_in_torso(pose, side).vector() for pose in poses_rad])
            )
            for side in g1.SIDES
        }
        yield WristMotion(ticks * g1.TICK_S, hands)


def _in_reach(hand: HandState, side: g1.Side) -> HandState:
    offsets_m = hand.position_m - (hand.position_m.min(axis=0) + hand.position_m.max(axis=0)) / 2
    rotations = Rotation.from_matrix(hand.rotation)
    turns_rad = (rotations * rotations.mean().inv()).as_rotvec()
    return HandState(
        _CENTRE_M[side] + _shrunk(offsets_m, _RADIUS_M),
        Rotation.from_rotvec(_shrunk(turns_rad, _LARGEST_TURN_RAD)).as_matrix(),
        np.zeros((len(hand), 1)),
    )


def _shrunk(vectors: Floats, longest: float) -> Floats:
    return vectors * longest / max(float(np.linalg.norm(vectors, axis=1).max()), longest)
