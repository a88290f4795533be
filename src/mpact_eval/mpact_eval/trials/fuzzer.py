"""A seeded fuzzer: legal commands and protective faults at any moment, under rough conditions.

The robot must never fall, and the supervisor must latch no fault but those that were caused.
"""

import math
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from mpact_bringup.gestures import GESTURES, gesture_goals
from mpact_core import g1
from mpact_core.errors import MotionError
from mpact_core.hand import HandGoal
from mpact_eval.trials.rough_simulation import Roughness, RoughSimulation
from mpact_ik.planner import ArmPlanner
from mpact_ik.settings import IkSettings
from mpact_policy.heading import turned_about_vertical
from mpact_policy.ownership import ARM_PART, Claim
from mpact_policy.skills.choreography import Choreography, Cue
from mpact_policy.skills.driving import FASTEST, SLOWEST
from mpact_safety.faults import FAULTS, Response
from mpact_safety.health import HEALTHY

EPISODE_S = 60.0
MAX_PUSH_M_S = 0.5

_SLOPE_DEG, _SLOPED_SHARE = 3.0, 0.3
_STEEPER_DEG, _STEEPER_SHARE = (3.0, 10.0), 0.15
_NEVER_REFUSED_DEG = 5.0
_LOAD_KG, _LADEN_SHARE = 1.0, 0.2
_PUSHES_APART_S = 1.0
_DRIVE_PERIOD_S = 0.1
_REMEMBERED_COMMANDS = 6


@dataclass(frozen=True)
class Failure:
    """A fall or a false fault. `mpact eval fuzz --seed SEED --minutes 1` repeats it."""

    seed: int
    at_s: float
    fell: bool
    fault: str
    after: str  # the last few commands


def fuzz(tracker: Path, minutes: float, first_seed: int) -> dict[str, Any]:
    """Run episodes of a minute, on seeds from `first_seed` up. A failure ends its episode."""
    failures, done, seconds = [], Counter[str](), 0.0
    for index in tqdm(range(math.ceil(minutes)), unit="minute", disable=None):
        episode = FuzzRun(tracker, first_seed + index)
        if failure := episode.run(min(minutes - index, 1.0) * EPISODE_S):
            failures.append(failure)
        done += episode.done
        seconds += episode.simulation.seconds
    return {
        "success": not failures,
        "simulated_hours": seconds / 3600,
        "falls": sum(failure.fell for failure in failures),
        "false_faults": sum(bool(failure.fault) for failure in failures),
        "commands": dict(sorted(done.items())),
        "failures": [vars(failure) for failure in failures],
    }


class FuzzRun:
    """One robot, and a careless operator whose every choice comes from the seed."""

    def __init__(self, tracker: Path, seed: int) -> None:
        self._rng = rng = np.random.default_rng(seed)
        is_laden = rng.random() < _LADEN_SHARE
        self.conditions = Roughness(
            seed,
            slope_deg=_slope_deg(rng.random()),
            load_kg=_LOAD_KG if is_laden else 0.0,
            loaded_side=self._pick(g1.SIDES) if is_laden else "right",
        )
        self.simulation = RoughSimulation(tracker, self.conditions)
        self.done = Counter[str]()
        self._log: list[str] = []
        self._caused: set[str] = set()
        is_steep = self.conditions.slope_deg > _NEVER_REFUSED_DEG
        self._true_anyway = {"fall", "steep_slope"} if is_steep else {"fall"}
        self._false_fault = ""
        self._pushed_s = -math.inf

    def run(self, seconds: float) -> Failure | None:
        """Give commands for about this long."""
        weights: dict[Callable[[], None], float] = {
            self._skill: 5, self._flurry: 1, self._steer: 4, self._release: 1, self._drive: 3,
            self._move_hand: 2, self._cancel: 1, self._fault: 3, self._push: 2, self._jolt_yaw: 0.3,
        }  # fmt: skip
        commands, shares = list(weights), np.array(list(weights.values())) / sum(weights.values())
        simulation = self.simulation
        while simulation.seconds < seconds and not (simulation.fell or self._false_fault):
            command = commands[self._rng.choice(len(commands), p=shares)]
            self.done[command.__name__.lstrip("_")] += 1
            with suppress(MotionError):  # a refusal is a legal answer
                command()
            self._wait(self._while())
        if not (simulation.fell or self._false_fault):
            return None
        at_s, after = simulation.seconds, "; ".join(self._log[-_REMEMBERED_COMMANDS:])
        self._caused = set(FAULTS)
        simulation.run(2.0)  # to see whether the false fault brings the robot down
        return Failure(self.conditions.seed, at_s, simulation.fell, self._false_fault, after)

    def _skill(self) -> None:
        cue = self._cue(0.0)
        self._note(f"skill {cue.skill} {cue.mix} {dict(cue.steer) or ''}")
        self.simulation.perform(Choreography([cue], self._rng.uniform(1, 12)))

    def _flurry(self) -> None:
        times_s = self._rng.uniform(0.04, 0.2, self._rng.integers(3, 41)).cumsum().tolist()
        cues = [self._cue(at_s) for at_s in times_s]
        self._note(f"{len(cues)} switches, ending in {cues[-1].skill}")
        self.simulation.perform(Choreography(cues))
        self._wait(self._rng.uniform(0.5, 1) * times_s[-1])

    def _steer(self) -> None:
        amounts = self._amounts()
        self._note(f"steer {amounts}")
        self.simulation.arbiter.steer(amounts, release=False)

    def _release(self) -> None:
        self._note("release")
        self.simulation.arbiter.steer({}, release=True)

    def _drive(self) -> None:
        for _ in range(self._rng.integers(1, 4)):
            velocity = self._rng.uniform(1.4 * SLOWEST, 1.4 * FASTEST)  # often at the limits
            self._note(f"drive {velocity.round(2).tolist()}")
            for _ in range(1 + int(self._while() / _DRIVE_PERIOD_S)):
                self.simulation.arbiter.teleoperate("cmd_vel", velocity)
                self._wait(_DRIVE_PERIOD_S)

    def _move_hand(self) -> None:
        simulation, side = self.simulation, self._pick(g1.SIDES)
        gesture = self._pick(list(GESTURES))
        goal = self._pick(_gesture_goals(gesture, side))
        self._note(f"{side} hand to {gesture}")
        arbiter, claim = simulation.arbiter, Claim("move_hand", ends_with_motion=True)
        at_rest_ns = arbiter.hold(claim, [ARM_PART[side]])
        start_rad = arbiter.controller.reference.joint_rad(at_rest_ns)
        path = _arm_planner().plan(goal, simulation.state, start_rad)
        arbiter.follow_arm_path(claim, path, at_rest_ns)

    def _cancel(self) -> None:
        arbiter, halts = self.simulation.arbiter, self._rng.random() < 0.5
        self._note("halt" if halts else "cancel")
        if halts:
            arbiter.halt()
        else:
            arbiter.ownership.end_all("cancelled")

    def _fault(self) -> None:
        """Any fault that the robot is meant to stay up through, which is then cleared."""
        simulation = self.simulation
        name = self._pick([name for name in FAULTS if _is_protective(name)] + ["stop"] * 8)
        self._note(f"fault {name}")
        self._caused = {name}
        if name == "command_expired":
            simulation.is_tracker_silent = True
            self._wait(0.06)
            simulation.is_tracker_silent = False
        elif name == "state_invalid":
            distort = simulation.plant.distort
            simulation.plant.distort = lambda read: replace(read, gyro_rad_s=np.full(3, np.nan))
            self._wait(g1.TICK_S)
            simulation.plant.distort = distort
        elif name == "battery_low":
            simulation.plant.health = replace(HEALTHY, battery_share=0.1)
        else:
            simulation.supervisor.report(name)
        self._wait(self._while())
        if self._rng.random() < 0.3:
            self._push()
            self._wait(self._while())
        simulation.plant.health = HEALTHY
        self._wait(g1.TICK_S)
        self._note("clear")
        simulation.supervisor.clear_faults()
        self._caused = set()

    def _push(self) -> None:
        if self.simulation.seconds - self._pushed_s < _PUSHES_APART_S:
            return
        self._pushed_s = self.simulation.seconds
        speed_m_s, angle_rad = self._rng.uniform([0.1, 0], [MAX_PUSH_M_S, math.tau])
        self._note(f"push {speed_m_s:.2f} m/s")
        self.simulation.push(speed_m_s * np.array([math.cos(angle_rad), math.sin(angle_rad)]))

    def _jolt_yaw(self) -> None:
        error_rad = self._rng.uniform(-math.pi, math.pi)
        self._note(f"the IMU's yaw is off by {error_rad:.2f} rad")
        self.simulation.plant.distort = lambda reading: replace(
            reading, pelvis_quat_wxyz=turned_about_vertical(reading.pelvis_quat_wxyz, error_rad)
        )

    def _cue(self, at_s: float) -> Cue:
        loops, rng = self.simulation.library.loops, self._rng
        # The jogs are the hardest to enter and to leave, so they come up more often.
        names = [*loops, *(name for name in loops if name.startswith("jog"))]
        return Cue(
            at_s,
            skill=self._pick(names),
            mix=self._pick(names) if rng.random() < 0.2 else "",
            weight=rng.random(),
            transition_s=self._pick([0.0, 0.0, 0.04, rng.uniform(0, 1)]),
            steer=self._amounts() if rng.random() < 0.2 else {},
        )

    def _amounts(self) -> dict[str, float]:
        controls = self.simulation.library.controls
        named = [name for name in controls if not name[1:].isdecimal()]
        choices = named if self._rng.random() < 0.7 else list(controls)
        amounts = {}
        for _ in range(self._rng.integers(1, 4)):
            control = controls[name := self._pick(choices)]
            between = round(self._rng.uniform(control.lowest, control.highest), 2)
            amounts[name] = self._pick([control.lowest, control.highest, control.highest, between])
        return amounts

    def _while(self) -> float:
        """From one tick to 4 s; the short waits are many, and the long ones take the time."""
        return float(g1.TICK_S + 4 * self._rng.random() ** 3)

    def _wait(self, seconds: float) -> None:
        for _ in range(round(seconds / g1.TICK_S)):
            if self._false_fault or self.simulation.fell:
                return
            self.simulation.run(g1.TICK_S)
            for name, finding in self.simulation.supervisor.latched.items():
                if name not in self._caused and name not in self._true_anyway:
                    self._false_fault = f"{name} {finding.measurement}"

    def _pick(self, choices: Any) -> Any:
        return choices[self._rng.integers(len(choices))]

    def _note(self, words: str) -> None:
        self._log.append(f"{self.simulation.seconds:.2f} s: {' '.join(words.split())}")


def _slope_deg(draw: float) -> float:
    """For an even draw from 0 to 1."""
    if draw < _SLOPED_SHARE:
        return _SLOPE_DEG
    steeper = (draw - _SLOPED_SHARE) / _STEEPER_SHARE
    return float(np.interp(steeper, [0, 1], _STEEPER_DEG)) if steeper < 1 else 0.0


def _is_protective(fault: str) -> bool:
    """A failed arm joint is left out: it has no cause that ends, and has trials of its own."""
    stays_up = (Response.STAND, Response.YIELD, Response.REST, Response.LEAVE)
    return FAULTS[fault].response in stays_up and fault != "arm_failure"


@cache
def _gesture_goals(name: str, side: g1.Side) -> list[HandGoal]:
    return list(gesture_goals(name, side))


@cache
def _arm_planner() -> ArmPlanner:
    return ArmPlanner(IkSettings())
