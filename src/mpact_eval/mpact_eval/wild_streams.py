"""What wild streams do to a simulated robot, judged by the simulator's contacts."""

import math
from typing import Any

import mujoco
import numpy as np
from tqdm import tqdm

from mpact import Listener, MpactError, Robot
from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.description import joint_limits
from mpact_core.state import RobotState
from mpact_eval.wild_targets import WildTargets
from mpact_ik.collision import FINGERTIPS
from mpact_ik.settings import IkSettings
from mpact_sim_bridge.backend import InProcessBackend
from mpact_sim_bridge.in_process import InProcessStack

_SCENES = ("tabletop", "flat")  # by the seed
_ARM_LINKS = ("shoulder", "elbow", "wrist", "hand")
_NEW_CONTACT_S = 0.5


class _Judge:
    """Watches every tick of one run."""

    def __init__(self, stack: InProcessStack, targets: WildTargets, seed: int) -> None:
        self.collisions: list[str] = []
        self.fingertip_n = 0.0  # the hardest that a fingertip pressed on furniture
        self.reference_rad: list[Floats] = []
        self.hand_speed_m_s = 0.0
        self._wrists_m: Floats | None = None
        self._stack, self._targets, self._seed = stack, targets, seed
        self._touched_s: dict[tuple[str, ...], float] = {}
        self._start_s, model = stack.state.stamp_ns / 1e9, stack.world.model
        self._links = [model.body(body).name for body in model.geom_bodyid]
        roots = model.body_rootid[model.geom_bodyid]
        self._is_robot = roots == model.body(g1.PELVIS_FRAME).id
        is_object = np.isin(roots, list(stack.world.object_bodies.values()))
        self._is_ignored = is_object | (model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE)

    def on_reference(self, stamp_ns: int, joint_rad: Floats) -> None:
        self.reference_rad.append(joint_rad[g1.ARMS])
        hands = [self._stack.kinematics.hand_in_torso(joint_rad, side) for side in g1.SIDES]
        wrists_m = np.array([hand.position_m for hand in hands])
        if self._wrists_m is not None:
            step_m = np.linalg.norm(wrists_m - self._wrists_m, axis=1).max()
            self.hand_speed_m_s = max(self.hand_speed_m_s, float(step_m) / g1.TICK_S)
        self._wrists_m = wrists_m

    def on_state(self, state: RobotState) -> None:
        world, time_s = self._stack.world, state.stamp_ns / 1e9
        geoms = world.data.contact.geom
        counts = self._is_robot[geoms].any(axis=1) & ~self._is_ignored[geoms].any(axis=1)
        for index in np.flatnonzero(counts):
            links = tuple(sorted(self._links[g] for g in geoms[index] if self._is_robot[g]))
            wrench = np.zeros(6)
            mujoco.mj_contactForce(world.model, world.data, index, wrench)
            if len(links) == 1 and links[0].endswith(FINGERTIPS):
                self.fingertip_n = max(self.fingertip_n, float(wrench[0]))
            elif wrench[0] > 0 and _is_collision(links):
                if time_s - self._touched_s.get(links, -math.inf) > _NEW_CONTACT_S:
                    what = " and ".join((*links, "furniture")[:2])
                    self.collisions.append(
                        f"seed {self._seed}, {time_s - self._start_s:.2f} s, {self._targets.kind}: "
                        f"{what}, {wrench[0]:.0f} N"
                    )
                self._touched_s[links] = time_s


def evaluate_wild_streams(minutes: float, seed: int) -> dict[str, Any]:
    """Runs of a minute each, at a table and on an empty floor in turn."""
    stack = InProcessStack({"scene": "flat"})
    falls, refused, faults, collisions, fingertip_n = 0, 0, [], [], 0.0
    peaks, beyond_range_rad = np.zeros(4), 0.0
    for minute in tqdm(range(math.ceil(minutes)), unit="min", disable=None):
        stack.reset(seed + minute, _SCENES[(seed + minute) % len(_SCENES)])
        targets = WildTargets(seed + minute)
        judge, robot = _Judge(stack, targets, seed + minute), Robot(InProcessBackend(stack))
        robot.listen(Listener(on_state=judge.on_state, on_reference=judge.on_reference))
        refused += _stream(robot, targets, 60 * min(minutes - minute, 1))
        falls += stack.referee.fell
        faults += robot.state().faults
        collisions += judge.collisions
        fingertip_n = max(fingertip_n, judge.fingertip_n)
        arms_rad, limits = np.array(judge.reference_rad), joint_limits()
        rates = [np.abs(np.diff(arms_rad, n, axis=0)).max() / g1.TICK_S**n for n in (1, 2, 3)]
        peaks = np.maximum(peaks, [*rates, judge.hand_speed_m_s])
        inside_rad = arms_rad.clip(limits.lower_rad[g1.ARMS], limits.upper_rad[g1.ARMS])
        beyond_range_rad = max(beyond_range_rad, np.abs(arms_rad - inside_rad).max())
    settings = IkSettings()
    names = (
        "joint_speed_rad_s",
        "joint_acceleration_rad_s2",
        "joint_jerk_rad_s3",
        "hand_speed_m_s",
    )
    highest = dict(zip(names, peaks.tolist(), strict=True))
    limits_passed = [name for name, peak in highest.items() if peak > getattr(settings, name)]
    if beyond_range_rad:
        limits_passed.append("a joint's range")
    return {
        "success": not (falls or faults or collisions or limits_passed),
        "minutes": minutes,
        "falls": falls,
        "faults": faults,
        "collisions": collisions,
        "limits_passed": limits_passed,
        "highest": highest,
        "fingertip_on_table_n": fingertip_n,
        "refused_targets": refused,
    }


def _stream(robot: Robot, targets: WildTargets, seconds: float) -> int:
    """Returns how many of the targets were refused."""
    start_s, sent_s, refused = robot.state().time_s, 0.0, 0
    for sending in targets:
        try:
            if sending.targets:
                robot.stream(sending.targets, period_s=1 / 30)
        except MpactError:
            refused += 1
        sent_s += sending.period_s
        robot.sleep(max(start_s + sent_s - robot.state().time_s, 0))
        if sent_s > seconds:
            break
    return refused


def _is_collision(links: tuple[str, ...]) -> bool:
    """Any contact with furniture, and any of an arm but that of a hand with itself."""
    if len(links) == 1:
        return True
    is_one_hand = len({link.split("_")[0] for link in links}) == 1 and all(
        "hand" in link or "wrist" in link for link in links
    )
    return not is_one_hand and any(part in link for link in links for part in _ARM_LINKS)
