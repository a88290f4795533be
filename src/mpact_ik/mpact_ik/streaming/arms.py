"""The plans of the arms that a stream has, renewed at each tick."""

from dataclasses import dataclass, replace

import numpy as np
import pinocchio as pin

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.description import joint_limits
from mpact_core.hand import GOAL_FRAMES
from mpact_core.kinematics import Kinematics
from mpact_core.paths import ArmPath
from mpact_core.rotations import matrix_from_quat
from mpact_core.state import RobotState
from mpact_ik.aperture import Pinch
from mpact_ik.settings import IkSettings
from mpact_ik.solver import ArmSolver
from mpact_ik.streaming.follower import (
    AIMED_TICKS,
    GUARDED_TICKS,
    HORIZON_TICKS,
    Follower,
    Room,
    WristAim,
)
from mpact_ik.streaming.gaps import Gaps, NearPairs
from mpact_ik.streaming.margins import Margins
from mpact_ik.streaming.pressing import Pressing
from mpact_ik.streaming.wishes import Wishes
from mpact_ik.timing import ARM, FINGERS

_SHORT_OF_TARGET_M = 0.02
_PRESSING_M, _SCENE_FIRST_M = 0.012, 0.025  # a shoulder is always near the torso
_DEEPEST_AIM_M = 0.03
_LEAST_GAIN_M = 0.015  # over the whole plan
_PRESSES = "the arm presses on something"
_LIMB = {side: g1.limb_indices(side) for side in g1.SIDES}


@dataclass(frozen=True, eq=False)
class ArmPlan:
    """One arm's joints and fingers at each tick round a time, as `Follower` lays them out."""

    tick_0_ns: int
    rows_rad: Floats
    wrist: pin.SE3  # what a target that gives only a position or only a rotation keeps
    wanted: pin.SE3 | None = None  # the wrist's target at the plan's end, if it has one
    short_m: float = 0.0  # from the plan's end to there
    hindrance: str = ""  # why the arm stays short of its target

    def at(self, tick_0_ns: int) -> "ArmPlan":
        """The same motion, counted from a later tick."""
        ticks = round((tick_0_ns - self.tick_0_ns) / g1.TICK_NS)
        rows_rad = self.rows_rad.take(np.arange(Follower.ROWS) + ticks, axis=0, mode="clip")
        return replace(self, tick_0_ns=tick_0_ns, rows_rad=rows_rad)

    @property
    def top_speed_rad_s(self) -> float:
        """Of any of the arm's joints."""
        return float(np.abs(np.diff(self.rows_rad[:, ARM], axis=0)).max() / g1.TICK_S)

    def path(self, side: g1.Side) -> ArmPath:
        """From tick 0 on."""
        return ArmPath(side, self.rows_rad[Follower.TICK_0 :])


class StreamedArms:
    """Turns wishes into plans that keep the limits, and slide along whatever is in the way."""

    def __init__(self, kinematics: Kinematics, settings: IkSettings, gaps: Gaps) -> None:
        self.kinematics, self._gaps, self._margins = kinematics, gaps, Margins()
        self._solvers = {side: ArmSolver(kinematics, side) for side in g1.SIDES}
        self._followers = {side: Follower(self._solvers[side], settings) for side in g1.SIDES}
        self._pinches = {side: Pinch(kinematics, side) for side in g1.SIDES}
        self._pressings = {s: Pressing(kinematics, self._solvers[s], s) for s in g1.SIDES}
        self._near: dict[int, NearPairs] = {}
        self._measured_ns = self._turn = 0

    def at_rest(self, side: g1.Side, reference_rad: Floats, stamp_ns: int) -> ArmPlan:
        """The plan of an arm that stays where the reference has it."""
        limb_rad = reference_rad[_LIMB[side]]
        wrist = self._solvers[side].wrist(limb_rad[ARM])
        return ArmPlan(stamp_ns, np.tile(limb_rad, (Follower.ROWS, 1)), wrist)

    def renewed(
        self,
        plans: dict[g1.Side, ArmPlan],
        wishes: Wishes,
        state: RobotState,
        tick_0_ns: int,
        *,
        detours_rad: dict[g1.Side, Floats],
        is_walking: bool,
    ) -> dict[g1.Side, ArmPlan]:
        """Plans that are the same up to `tick_0_ns`, and from then on follow the wishes.

        An arm in `detours_rad` follows those joints instead, which are given for AIMED_TICKS.
        """
        now_s = state.stamp_ns / 1e9
        times_s = tick_0_ns / 1e9 + AIMED_TICKS * g1.TICK_S
        self._margins.update(
            {
                s: plan.at(state.stamp_ns).rows_rad[Follower.TICK_0, ARM]
                for s, plan in plans.items()
            },
            {side: plan.top_speed_rad_s for side, plan in plans.items()},
            state,
            is_walking=is_walking,
        )
        plans = {
            side: self._with_fingers(side, plan.at(tick_0_ns), wishes, now_s)
            for side, plan in plans.items()
        }
        torso_from = {g1.ODOM_FRAME: self.kinematics.torso_from_odom(state)}
        torso_from |= {frame: self.kinematics.torso_from(frame) for frame in GOAL_FRAMES[1:]}
        odom_rotation = torso_from[g1.ODOM_FRAME].rotation
        near = self._near_pairs(plans, state)
        lost_m = {tick: self._margins.lost_m(pairs) for tick, pairs in near.items()}
        renewed = dict(plans)
        for side, plan in plans.items():
            aim: WristAim | Floats | None = None
            if wishes.aims(side, now_s, times_s[0]):
                joints_rad = wishes.values(f"{side}_joints_rad", times_s, now_s)
                aim = detours_rad.get(side, joints_rad)
                if aim is None:
                    aim = _wrist_aim(plan, *wishes.wrist_poses(side, times_s, now_s, torso_from))
            rooms = {tick: _room(side, tick, near[tick], lost_m[tick], renewed) for tick in near}
            felt = self._pressings[side].felt_gap(state, odom_rotation)
            if felt := (None if is_walking else felt):
                rooms = {tick: _with_felt(room, tick, plan, *felt) for tick, room in rooms.items()}
            eased = aim
            if isinstance(aim, WristAim):
                eased = self._short_of_scene(side, plan, aim, rooms[HORIZON_TICKS], odom_rotation)
            rows_rad = self._followers[side].corrected(plan.rows_rad, eased, rooms)
            renewed[side] = self._judged(side, replace(plan, rows_rad=rows_rad), aim)
            if felt:
                renewed[side] = replace(renewed[side], hindrance=_PRESSES)
        return renewed

    def _short_of_scene(
        self, side: g1.Side, plan: ArmPlan, aim: WristAim, room: Room, torso_from_odom: Floats
    ) -> WristAim:
        """An aim deep inside a table would twist the whole arm, to win a last centimetre."""
        if room.towards_scene is None:
            return aim
        towards = torso_from_odom @ room.towards_scene
        end_m = self._solvers[side].wrist(plan.rows_rad[-1, ARM]).translation
        depths_m = (aim.positions_m - end_m) @ towards - max(room.to_scene_m, 0)
        excess_m = (depths_m - _DEEPEST_AIM_M).clip(0)
        return replace(aim, positions_m=aim.positions_m - np.outer(excess_m, towards))

    def _with_fingers(self, side: g1.Side, plan: ArmPlan, wishes: Wishes, now_s: float) -> ArmPlan:
        """Without a target the fingers end their motion and stay, so a grip outlasts silence."""
        if (aperture_m := wishes.value_now(f"{side}_aperture_m", now_s)) is not None:
            wanted_rad = self._pinches[side].fingers_rad(aperture_m[0])
        elif (fingers_rad := wishes.value_now(f"{side}_fingers_rad", now_s)) is not None:
            limits, hand = joint_limits(), g1.HAND[side]
            wanted_rad = fingers_rad.clip(limits.lower_rad[hand], limits.upper_rad[hand])
        else:
            wanted_rad = plan.rows_rad[-1, FINGERS]
        return replace(plan, rows_rad=self._followers[side].with_fingers(plan.rows_rad, wanted_rad))

    def _near_pairs(self, plans: dict[g1.Side, ArmPlan], state: RobotState) -> dict[int, NearPairs]:
        """With the planned limbs on the measured body. The ticks take turns to be measured."""
        pelvis = pin.SE3(matrix_from_quat(state.pelvis_quat_wxyz), state.pelvis_position_m)
        is_recent = 0 < state.stamp_ns - self._measured_ns < 3 * g1.TICK_NS // 2
        self._measured_ns, self._turn = state.stamp_ns, 1 - self._turn
        ticks, joint_rad = list(GUARDED_TICKS), state.joint_rad.copy()
        for tick in ticks[self._turn :: 2] if is_recent else ticks:
            for side, plan in plans.items():
                joint_rad[_LIMB[side]] = plan.rows_rad[Follower.TICK_0 + tick]
            self._near[tick] = self._gaps.near_pairs(
                tick, joint_rad, pelvis.homogeneous, self._margins.watched_m
            )
        return self._near

    def _judged(self, side: g1.Side, plan: ArmPlan, aim: WristAim | Floats | None) -> ArmPlan:
        """The plan, with how far short of its aim it ends, and why."""
        wrist, arm_rad = self._solvers[side].wrist, plan.rows_rad[:, ARM]
        end = wrist(arm_rad[-1])
        if aim is None:
            return ArmPlan(plan.tick_0_ns, plan.rows_rad, end)
        if isinstance(aim, WristAim):
            wanted, kept = pin.SE3(aim.rotations[-1], aim.positions_m[-1]), plan.wrist
        else:
            wanted, kept = wrist(aim[-1]), end
        short_m = float(np.linalg.norm(wanted.translation - end.translation))
        gain_m = np.linalg.norm(wanted.translation - wrist(arm_rad[0]).translation) - short_m
        is_held_up = short_m > _SHORT_OF_TARGET_M and gain_m < _LEAST_GAIN_M
        hindrance = self._hindrance(side, wanted) if is_held_up else ""
        return ArmPlan(plan.tick_0_ns, plan.rows_rad, kept, wanted, short_m, hindrance)

    def _hindrance(self, side: g1.Side, wanted: pin.SE3) -> str:
        near, solver = self._near[HORIZON_TICKS], self._solvers[side]
        is_too_far = np.linalg.norm(wanted.translation - solver.shoulder_m) > solver.reach_m
        counts = near.slopes_m_rad[side].any(axis=1) & (near.is_scene | ~is_too_far)
        room_m = np.where(counts, near.room_m - _SCENE_FIRST_M * near.is_scene, np.inf)
        room_m -= self._margins.lost_m(near)
        if room_m.min(initial=np.inf) < _PRESSING_M:
            return f"the {near.others[room_m.argmin()]} is in the way"
        return "the target is out of reach"


def _wrist_aim(plan: ArmPlan, positions_m: Floats | None, rotations: Floats | None) -> WristAim:
    if positions_m is None:
        positions_m = np.tile(plan.wrist.translation, (len(AIMED_TICKS), 1))
    if rotations is None:
        rotations = np.tile(plan.wrist.rotation, (len(AIMED_TICKS), 1, 1))
    return WristAim(positions_m, rotations)


def _with_felt(room: Room, tick: int, plan: ArmPlan, room_m: float, slopes_m_rad: Floats) -> Room:
    """A room with one more gap, which was felt where the arm is at tick 0."""
    moved_rad = plan.rows_rad[Follower.TICK_0 + tick, ARM] - plan.rows_rad[Follower.TICK_0, ARM]
    return replace(
        room,
        room_m=np.append(room.room_m, room_m + slopes_m_rad @ moved_rad),
        slopes_m_rad=np.vstack([room.slopes_m_rad, slopes_m_rad]),
    )


def _room(
    side: g1.Side, tick: int, near: NearPairs, lost_m: Floats, plans: dict[g1.Side, ArmPlan]
) -> Room:
    """The pairs that one arm has a part in, with the room that both arms' plans leave at a tick."""
    room_m = near.room_m - lost_m
    for each, plan in plans.items():
        moved_rad = plan.rows_rad[Follower.TICK_0 + tick, ARM] - near.arms_rad[each]
        room_m = room_m + near.slopes_m_rad[each] @ moved_rad
    is_own = near.slopes_m_rad[side].any(axis=1)
    room = Room(room_m[is_own], near.slopes_m_rad[side][is_own])
    if not len(at_scene := np.flatnonzero(is_own & near.is_scene)):
        return room
    nearest = at_scene[room_m[at_scene].argmin()]
    return replace(room, to_scene_m=float(room_m[nearest]), towards_scene=near.normals[nearest])
