"""Trials of legal commands that once brought the robot down, and of a sensor that turned it.

They run in whole-body mode, with noisy sensors and late commands.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.paths import ArmPath, minimum_jerk
from mpact_core.state import SensorReading
from mpact_eval.trials.rough_simulation import Roughness, RoughSimulation
from mpact_eval.trials.site import Mishandled
from mpact_policy.heading import turned_about_vertical
from mpact_policy.ownership import Claim
from mpact_policy.skills.choreography import Choreography, Cue

_PHASES = range(40)  # in ticks; more than a jog's period
_RUN_UP_S = 2.0
_STOPS_WITHIN_S, _STOPS_WITHIN_M, _STILL_M_S = 2.5, 2.0, 0.15
_KEEPS_HEADING_RAD = math.radians(3)
_FASTEST = {
    "jog_forward_high_steps": Cue(skill="jog_forward", steer={"high_steps": 1}),
    "jog_forward_faster": Cue(skill="jog_forward", steer={"high_steps": 1, "speed": 1}),
    "jog_backward_faster": Cue(skill="jog_backward", steer={"high_steps": 1, "speed": -1}),
    "jog_left_turning": Cue(skill="jog_left", steer={"turn": 1}),
}


@dataclass(frozen=True)
class MotionTrial:
    """`act` is given a fresh standing robot for each case, which also seeds the sensors' noise."""

    name: str
    act: Callable[[RoughSimulation, int], None]
    cases: Sequence[int] = range(1)
    conditions: Roughness = field(default_factory=Roughness)

    @property
    def title(self) -> str:
        """The mode and the trial's name."""
        return f"whole-body/motion/{self.name}"

    def run(self, tracker: Path) -> str | None:
        """Raises Mishandled, with the case's number, unless every case goes as it must."""
        for case in self.cases:
            try:
                self.act(RoughSimulation(tracker, replace(self.conditions, seed=case)), case)
            except Mishandled as error:
                raise Mishandled(f"case {case}: {error}") from None
        return f"{len(self.cases)} cases" if len(self.cases) > 1 else None


def _expect(simulation: RoughSimulation, holds: bool, what: str, *faults: str) -> None:
    """The robot is up, has latched just these faults, and the condition holds."""
    latched = simulation.supervisor.latched
    if simulation.fell or tuple(latched) != faults or not holds:
        found = [f"{name} {finding.measurement}".strip() for name, finding in latched.items()]
        ending = "it fell" if simulation.fell else "it is up"
        raise Mishandled(f"expected {what}; {ending}, with the faults {found}")


def _stops(cue: Cue, simulation: RoughSimulation, phase: int, *, is_cleared: bool = False) -> None:
    data = simulation.world.data
    simulation.perform(Choreography([cue]))
    simulation.run(_RUN_UP_S + phase * g1.TICK_S)
    _expect(simulation, math.hypot(*data.qvel[:2]) > 0.7, "a jog")
    start_m = data.qpos[:2].copy()
    simulation.supervisor.report("stop")
    simulation.run(2 * g1.TICK_S)
    if is_cleared:
        simulation.supervisor.clear_faults()
    simulation.run(_STOPS_WITHIN_S)
    faults = [] if is_cleared else ["stop"]
    speed_m_s, gone_m = math.hypot(*data.qvel[:2]), math.dist(data.qpos[:2], start_m)
    _expect(simulation, speed_m_s < _STILL_M_S, f"a stand, not {speed_m_s:.2f} m/s", *faults)
    _expect(simulation, gone_m < _STOPS_WITHIN_M, f"a stop sooner than {gone_m:.2f} m", *faults)
    _expect(simulation, simulation.state.following == is_cleared, "tracking once cleared", *faults)


def _switches(before: str, after: str, simulation: RoughSimulation, phase: int) -> None:
    at_s = _RUN_UP_S + phase * g1.TICK_S
    simulation.perform(Choreography([Cue(0, before), Cue(at_s, after, transition_s=0.04)]))
    simulation.run(at_s + 2)
    _expect(simulation, simulation.arbiter.playing == after, after)


def _switches_forty_times(simulation: RoughSimulation, seed: int) -> None:
    rng = np.random.default_rng(seed)
    times_s = rng.uniform(0.04, 0.2, 40).cumsum().tolist()
    names = rng.choice(list(simulation.library.loops), len(times_s)).tolist()
    cues = [Cue(at_s, name, transition_s=0.04) for at_s, name in zip(times_s, names, strict=True)]
    simulation.perform(Choreography(cues))
    simulation.run(times_s[-1] + 2.5)
    _expect(simulation, simulation.arbiter.playing == names[-1], "the last skill to be playing")


def _steers_raised_arms_higher(simulation: RoughSimulation, case: int) -> None:
    """Unchecked, the sum would press an arm against the head, or into its shoulder's stop."""
    steer = {"right_arm_up": 1.2, "both_arms_up": 1.2}
    simulation.perform(Choreography([Cue(skill=("point", "cheer")[case], steer=steer)]))
    simulation.run(3.5)
    shoulder_rad = simulation.state.joint_rad[g1.JOINTS.index("right_shoulder_pitch_joint")]
    _expect(simulation, -2.8 < shoulder_rad < -2.0, "an arm that is high, but clear of the head")


def _move_arm(simulation: RoughSimulation, side: g1.Side, arm_rad: Sequence[float]) -> None:
    """Begin a move of 2 s to these seven angles."""
    start_rad = simulation.arbiter.controller.reference.joint_rad(simulation.state.stamp_ns)
    start_rad = start_rad[g1.limb_indices(side)]
    end_rad = np.concatenate([arm_rad, start_rad[7:]])
    path = ArmPath(side, start_rad + np.outer(minimum_jerk(100), end_rad - start_rad))
    simulation.arbiter.follow_arm_path(Claim("move_hand"), path)


def _holds_an_arm_out_still(simulation: RoughSimulation, roll_tenths_rad: int) -> None:
    """Straight out sideways, where it twists most easily."""
    _move_arm(simulation, "right", [0, -roll_tenths_rad / 10, 0, 1.4, 0, 0, 0])
    simulation.run(3.5)
    fastest_rad_s = 0.0
    for _ in range(50):
        simulation.run(g1.TICK_S)
        true_rad_s = simulation.world.sense().joint_rad_s[g1.ARM["right"]]
        fastest_rad_s = max(fastest_rad_s, np.abs(true_rad_s).max())
    _expect(simulation, fastest_rad_s < 0.6, f"a still arm, not {fastest_rad_s:.1f} rad/s")


def _spares_the_waist(simulation: RoughSimulation, _: int) -> None:
    """Its motors give 35 Nm, and balance needs some of that in reserve."""
    simulation.perform(Choreography([Cue(skill="squat")]))
    most_nm = 0.0
    for _ in range(250):
        simulation.run(g1.TICK_S)
        most_nm = max(most_nm, np.abs(simulation.world.sense().joint_nm[g1.WAIST]).max())
    _expect(simulation, most_nm < 28, f"a waist with torque to spare, not {most_nm:.1f} Nm")


def _lifts_a_tipped_trunk(simulation: RoughSimulation, is_stopped: int) -> None:
    """With both arms ahead and a load, the waist alone cannot come back from its stop."""
    for side in g1.SIDES:
        _move_arm(simulation, side, [-1.8, 0.2 if side == "left" else -0.2, 0, 1.4, 0, 0, 0])
    simulation.run(3.0)
    faults = ["stop"] if is_stopped else []
    for fault in faults:
        simulation.supervisor.report(fault)
    waist = simulation.world.data.joint("waist_pitch_joint")
    waist.qvel = 4.0
    simulation.run(0.4)
    _expect(simulation, waist.qpos[0] > 0.4, "a trunk that has tipped", *faults)
    simulation.run(3.0)
    _expect(simulation, waist.qpos[0] < 0.2, f"an upright trunk, not {waist.qpos} rad", *faults)


def _refuses_a_steep_floor(gait: str, simulation: RoughSimulation, _: int) -> None:
    """It is told to go before it can have felt the floor."""
    simulation.perform(Choreography([Cue(skill=gait)], seconds=20))
    simulation.run(8.0)
    stopped_m = simulation.world.data.qpos[:2].copy()
    simulation.run(5.0)  # it may need steps to stay up
    gone_m = math.dist(simulation.world.data.qpos[:2], stopped_m)
    _expect(simulation, gone_m < 1.0, f"a robot that stays, not {gone_m:.1f} m on", "steep_slope")


def _refuses_to_set_off(simulation: RoughSimulation, _: int) -> None:
    """It could stand and walk here, but a steered jog has fallen."""
    simulation.run(4.0)
    _expect(simulation, True, "a refusal while it stands", "steep_slope")


def _jogs_sideways_uphill(simulation: RoughSimulation, phase: int) -> None:
    """At full stride the pelvis sinks to 0.5 m, from where it has tripped."""
    cues = [Cue(0, "karate"), Cue(0.6 + 0.07 * phase, "jog_left")]
    simulation.perform(Choreography(cues))
    world, lowest_m = simulation.world, math.inf
    for _ in range(250):
        simulation.run(g1.TICK_S)
        qpos = world.data.qpos
        lowest_m = min(lowest_m, qpos[2] - world.description.floor.height_m(qpos))
    _expect(simulation, lowest_m > 0.55, f"a pelvis that stays up, not one at {lowest_m:.2f} m")


def _stays_up_in_a_jog(simulation: RoughSimulation, _: int) -> None:
    """Down a steep slope its feet hardly lie still, so the floor may be felt late."""
    simulation.perform(Choreography([Cue(skill="jog_forward")], seconds=10))
    simulation.run(15.0)
    _expect(simulation, True, "a refusal by the jog's end", "steep_slope")


def _let_yaw_err(simulation: RoughSimulation, error_rad: Callable[[float], float]) -> None:
    """From now on the IMU's yaw is off by this function of the seconds since."""
    start_s = simulation.seconds

    def distort(reading: SensorReading) -> SensorReading:
        off_rad = error_rad(simulation.seconds - start_s)
        turned_wxyz = turned_about_vertical(reading.pelvis_quat_wxyz, off_rad)
        return replace(reading, pelvis_quat_wxyz=turned_wxyz)

    simulation.plant.distort = distort


def _true_heading_rad(simulation: RoughSimulation) -> float:
    w, _, _, z = simulation.world.data.qpos[3:7]
    return 2 * math.atan2(z, w)


def _knows_its_heading_after_a_walk(simulation: RoughSimulation, tenths_deg_s: int) -> None:
    """The yaw drifts through a stand of 7 s, and on through a walk of 15 s."""
    _let_yaw_err(simulation, lambda seconds: math.radians(tenths_deg_s / 10 * seconds))
    simulation.run(7.0)
    simulation.perform(Choreography([Cue(skill="walk_forward")], seconds=15))
    simulation.run(15.0)
    w, _, _, z = simulation.state.pelvis_quat_wxyz
    off_rad = abs(math.remainder(2 * math.atan2(z, w) - _true_heading_rad(simulation), math.tau))
    _expect(simulation, off_rad < _KEEPS_HEADING_RAD, f"a true heading, not {off_rad:.2f} rad off")


def _keeps_heading(
    error_rad: Callable[[float], float], simulation: RoughSimulation, is_stopped: int
) -> None:
    """Under the tracker node in case 0, and under the supervisor's stand in case 1."""
    faults = ["stop"] if is_stopped else []
    for fault in faults:
        simulation.supervisor.report(fault)
    simulation.run(2.0)
    _let_yaw_err(simulation, error_rad)
    simulation.run(8.0)
    is_unturned = abs(_true_heading_rad(simulation)) < _KEEPS_HEADING_RAD
    _expect(simulation, is_unturned, "a robot that has not turned", *faults)


def _stays_where_it_is_shoved(simulation: RoughSimulation, _: int) -> None:
    """With odometry it would walk back to its spot."""
    simulation.supervisor.report("stop")
    simulation.run(2.5)
    simulation.push(np.array([-1.0, 0.0]))
    simulation.run(4.0)
    _expect(simulation, simulation.world.data.qpos[0] < -0.15, "no walk back", "stop")


def motion_trials() -> Iterator[MotionTrial]:
    """Stops and switches at every phase of the fastest motions, and errors of the IMU's yaw."""
    for name, cue in _FASTEST.items():
        yield MotionTrial(f"stop_{name}", partial(_stops, cue), _PHASES)
    fastest = partial(_stops, _FASTEST["jog_forward_faster"])
    yield MotionTrial("stop_and_clear", partial(fastest, is_cleared=True), _PHASES)
    yield MotionTrial("stop_downhill", fastest, _PHASES, Roughness(slope_deg=-3))
    yield MotionTrial("stop_without_odometry", fastest, _PHASES, Roughness(odometry=False))
    for before, after in (("jog_backward", "jog_left"), ("jog_right", "jog_left")):
        yield MotionTrial(f"{before}_to_{after}", partial(_switches, before, after), _PHASES)
    yield MotionTrial("forty_switches", _switches_forty_times, range(20))
    yield MotionTrial("steering_raised_arms", _steers_raised_arms_higher, range(2))
    yield MotionTrial("arm_held_out", _holds_an_arm_out_still, range(20, 11, -2))
    for name, slope_deg, act in (
        ("walk_steeply_uphill", 12, partial(_refuses_a_steep_floor, "walk_forward")),
        ("walk_steeply_downhill", -12, partial(_refuses_a_steep_floor, "walk_forward")),
        ("jog_steeply_uphill", 12, partial(_refuses_a_steep_floor, "jog_forward")),
        ("jog_steeply_downhill", -12, _stays_up_in_a_jog),
    ):
        yield MotionTrial(name, act, range(5), Roughness(slope_deg=slope_deg))
    yield MotionTrial("yaw_drifts_in_a_walk", _knows_its_heading_after_a_walk, (10, 0, 3, 25))
    yield MotionTrial("squat", _spares_the_waist)
    yield MotionTrial("trunk_tips", _lifts_a_tipped_trunk, (1, 0), Roughness(load_kg=1.0))
    uphill = Roughness(left_slope_deg=5)
    yield MotionTrial("jog_sideways_uphill", _jogs_sideways_uphill, range(12), uphill)
    yield MotionTrial("stand_on_a_slope", _refuses_to_set_off, range(3), Roughness(slope_deg=8.5))
    yield MotionTrial("yaw_jumps", partial(_keeps_heading, lambda _: 1.0), range(2))
    yield MotionTrial("yaw_drifts", partial(_keeps_heading, math.radians), range(2))  # each second
    yield MotionTrial(
        "stand_without_odometry", _stays_where_it_is_shoved, conditions=Roughness(odometry=False)
    )
