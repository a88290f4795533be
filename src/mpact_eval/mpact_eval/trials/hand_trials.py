"""Trials with something in a hand: faults over a table, and a load of a kilogram."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.hand import HandGoal, HandState
from mpact_core.table import TABLETOP_TABLE_M
from mpact_eval.trials.bench_site import BenchSite
from mpact_eval.trials.guard_trials import Cause
from mpact_eval.trials.outcomes import Outcome, holds_on, stands
from mpact_ik.planner import ArmPlanner
from mpact_ik.settings import IkSettings
from mpact_policy.ownership import Claim
from mpact_sim_bridge.scene_model import OBJECT_PREFIX

# Joints of the right arm: palm down over the table, and stretched out ahead.
_OVER_TABLE_RAD = (-0.664, -1.273, 0.188, 0.691, -0.226, -0.76, 0.744)
_STRETCHED_RAD = (-1.3, -0.25, 0.0, 1.1, 0.0, 0.0, 0.0)
_OPEN_M, _SQUEEZING_M = 0.09, 0.02
_BLOCK = "red"
_PINCH_IN_WRIST_M = np.array([0.127, 0.072, 0.0])
_LOAD_N = 9.81
_STAYS_WITHIN_M = 0.03


@dataclass(frozen=True)
class HandTrial:
    """`act` gets an armed robot with Dex3 hands."""

    name: str
    act: Callable[[BenchSite], None]
    control: g1.Control
    scene: str

    @property
    def title(self) -> str:
        """The mode and the trial's name."""
        return f"{self.control}/hand/{self.name}"

    def run(self, tracker: Path) -> None:
        """Raises Mishandled unless the hand, and what it holds, stay where they are."""
        site = BenchSite(self.control, tracker, hands="dex3", scene=self.scene)
        site.arm()
        self.act(site)


def _keeps_the_block_over_the_table(cause: Cause, outcome: Outcome, site: BenchSite) -> None:
    _move_right_hand(site, _OVER_TABLE_RAD, _OPEN_M, _planner(at_table=True))
    _hand_it_the_block(site)
    referee, before_m = site.robot.referee, _fingertips_m(site)
    site.expect(lambda: _BLOCK in referee.held, "a block in the hand, to begin with")
    cause(site)
    site.expect(lambda: site.status.faults, "a fault", 1)
    site.pause(3.0)  # a fade of the arms' weight would be over by now
    outcome(site)
    site.expect(lambda: not referee.touched_table, "no touch of the table")
    site.expect(lambda: _BLOCK in referee.held, "the block still in the hand")
    _expect_hand_at(site, before_m)


def _carries_a_kilogram(site: BenchSite) -> None:
    """At arm's length: standing, through a stop, and in whole-body mode on a walk."""
    _move_right_hand(site, _STRETCHED_RAD, _SQUEEZING_M, _planner(at_table=False))
    finger = site.robot.world.data.body("right_hand_middle_0_link")
    for share in np.linspace(0, 1, 10):  # as when it is lifted off a table
        finger.xfrc_applied[2] = -share * _LOAD_N
        site.pause(0.04)
    site.pause(2.0)
    if site.control == "whole-body":
        for _ in range(20):
            site.arbiter.teleoperate("cmd_vel", np.array([0.5, 0.0, 0.3]))
            site.pause(0.1)
        site.pause(3.5)
    site.expect(lambda: site.status.mode == "tracking", "no fault")
    before_m = _fingertips_m(site)
    site.send("press F2")
    stands(site)
    site.expect(lambda: site.status.faults == ["stop"], "no fault but the stop")
    _expect_hand_at(site, before_m)
    site.supervisor.clear_faults()
    site.pause(1.5)
    site.expect(lambda: site.status.mode == "tracking", "tracking again")
    _expect_hand_at(site, before_m)


def _move_right_hand(
    site: BenchSite, arm_rad: tuple[float, ...], aperture_m: float, planner: ArmPlanner
) -> None:
    site.pause(_start_moving(site, arm_rad, aperture_m, planner) + 0.3)


def _start_moving(
    site: BenchSite, arm_rad: tuple[float, ...], aperture_m: float, planner: ArmPlanner
) -> float:
    """Returns how many seconds it will take."""
    joint_rad = np.zeros(len(g1.JOINTS))
    joint_rad[g1.ARM["right"]] = arm_rad
    wrist = planner.kinematics.hand_in_torso(joint_rad, "right")
    goal = HandGoal("right", HandState(wrist.position_m, wrist.rotation, np.array([aperture_m])))
    reference_rad = site.arbiter.controller.reference.joint_rad(site.state.stamp_ns)
    path = planner.plan(goal, site.state, reference_rad)
    site.arbiter.follow_arm_path(Claim("move_hand", ends_with_motion=True), path)
    return path.duration_ns / 1e9


def _hand_it_the_block(site: BenchSite) -> None:
    """Hold a block between the fingertips while they close, as a person would."""
    data = site.robot.world.data
    block, wrist = data.joint(OBJECT_PREFIX + _BLOCK), data.body(g1.WRIST_FRAME["right"])
    seconds = _start_moving(site, _OVER_TABLE_RAD, _SQUEEZING_M, _planner(at_table=True)) + 0.3
    for _ in range(round(seconds / g1.TICK_S)):
        block.qpos = [*(wrist.xpos + wrist.xmat.reshape(3, 3) @ _PINCH_IN_WRIST_M), *wrist.xquat]
        block.qvel = 0
        site.pause(g1.TICK_S)
    site.pause(0.5)


def _fingertips_m(site: BenchSite) -> Floats:
    return np.array(site.robot.world.data.body("right_index_tip").xpos)


def _expect_hand_at(site: BenchSite, before_m: Floats) -> None:
    moved_m = np.linalg.norm(_fingertips_m(site) - before_m)
    site.expect(lambda: moved_m < _STAYS_WITHIN_M, f"a hand that stays, not {moved_m:.3f} m off")


@cache
def _planner(*, at_table: bool) -> ArmPlanner:
    return ArmPlanner(IkSettings(table_m=TABLETOP_TABLE_M) if at_table else IkSettings())


def hand_trials() -> Iterator[HandTrial]:
    """Each in both modes."""
    causes: dict[str, tuple[Cause, Outcome]] = {
        "hot": (lambda site: site.send("fault hot"), holds_on),
        "low_battery": (lambda site: site.send("fault low_battery"), holds_on),
        "stop": (lambda site: site.send("press F2"), stands),
        "ctrl_c": (lambda site: site.supervisor.report("shutdown"), holds_on),
    }
    for control in g1.CONTROLS:
        for name, (cause, outcome) in causes.items():
            act = partial(_keeps_the_block_over_the_table, cause, outcome)
            yield HandTrial(f"{name}_over_table", act, control, "tabletop")
        yield HandTrial("one_kilogram", _carries_a_kilogram, control, "flat")
