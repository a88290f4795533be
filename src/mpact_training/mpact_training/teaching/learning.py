"""Every stage from a folder of episodes to a taught task."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import lsq_linear
from tqdm import tqdm

from mpact_core import g1
from mpact_core.arrays import Floats, Ints
from mpact_core.bundle import Bundle, OnnxGraph
from mpact_core.embodiment import G1_WITH_DEX3
from mpact_core.errors import InputError
from mpact_core.hand import HandState
from mpact_data.hands import timing
from mpact_data.hands.recording import RATE_HZ
from mpact_data.hands.segmentation import segment
from mpact_planner.settings import SHIPPED_MODELS
from mpact_planner.taught.choosing import PRIMITIVE_REACH, size_of
from mpact_planner.taught.task_file import AIM_SIZES, KeyPose, TaughtTask
from mpact_training.teaching.alignment import align
from mpact_training.teaching.key_poses import find_key_poses, turn_slack_rad
from mpact_training.teaching.reading import Demonstration, read_demonstration
from mpact_training.teaching.roles import CastDemonstration, find_roles

MIN_EPISODES, MAX_EPISODES = 3, 500
_LEAST_SHARE = 0.1

_log = logging.getLogger("mpact")


def read_folder(
    folder: Path, limit: int | None = None
) -> tuple[list[Demonstration], dict[str, str]]:
    """The first `limit` episodes that can teach, and why each of the others on the way cannot."""
    paths = sorted(path for path in folder.glob("*") if path.suffix.lower() == ".npz")
    if not paths:
        raise InputError(f"{folder} {_what_is_wrong(folder)}; docs/teaching.md shows how to record")
    if len(paths) > MAX_EPISODES and not limit:
        raise InputError(f"a task is learned from at most {MAX_EPISODES} episodes; 20 mostly do")
    demonstrations, skipped = list[Demonstration](), {}
    for path in tqdm(paths, desc="locating things", unit="episode", disable=None):
        if len(demonstrations) == limit:
            break
        try:
            demonstrations.append(read_demonstration(path))
        except InputError as error:
            skipped[path.name] = str(error)
            _log.warning("Skipped %s: %s.", path.name, error)
    return demonstrations, skipped


def learn_task(demonstrations: Sequence[Demonstration]) -> tuple[TaughtTask, dict[str, str]]:
    """The task, and why each demonstration that was left out was."""
    _require_enough(demonstrations, "can teach")
    hand_count = Counter(len(shown.sides) for shown in demonstrations).most_common(1)[0][0]
    sides: list[g1.Side] = ["right"] if hand_count == 1 else list(g1.SIDES)
    alike = [shown for shown in demonstrations if len(shown.sides) == hand_count]
    roles, complete = find_roles(alike)
    _require_enough(complete, "begin with all of the task's things in view")
    used = [one.shown for one in complete]
    left_out = {
        shown.name: "its first frame does not show all of the task's things"
        if shown in alike
        else "it takes another number of hands than most"
        for shown in demonstrations
        if shown not in used
    }
    frames = align(complete, sides)
    key_poses = find_key_poses(complete, sides, frames)
    shares = _aim_shares(complete, frames, key_poses)
    slack_rad = {side: turn_slack_rad(complete, frames, key_poses, side) for side in sides}
    task = TaughtTask(1, roles, list(key_poses.values()), shares, len(complete), slack_rad)
    return task, left_out


def shipped_segmenter() -> OnnxGraph:
    """SkillSeg, as it was learned from human motion."""
    return Bundle.load(SHIPPED_MODELS / "primitives", "primitives").graph("segmenter")


def shared_track(shown: Demonstration, side: g1.Side) -> HandState:
    """One hand as a vocabulary takes it: in the shared convention, at RATE_HZ."""
    hand = G1_WITH_DEX3.shared_state(shown.in_torso[side], side)
    times_s = timing.regular_times_s(len(hand), shown.fps)
    return timing.resampled(times_s, hand, timing.grid_s(times_s, RATE_HZ))


def _what_is_wrong(folder: Path) -> str:
    if not folder.exists():
        return "does not exist"
    if not folder.is_dir():
        return "is a file, and a task is learned from a folder of episodes"
    return "holds no .npz episodes, which alone have the depth that locates things"


def _require_enough(episodes: Sequence[object], what: str) -> None:
    if len(episodes) < MIN_EPISODES:
        raise InputError(
            f"only {len(episodes)} of the episodes {what}; a task needs {MIN_EPISODES}, "
            "and 20 are better"
        )


def _aim_shares(
    complete: Sequence[CastDemonstration], frames: Ints, key_poses: dict[int, KeyPose]
) -> list[float]:
    """Regress each demonstrated primitive's effect on the way that was left to its key pose."""
    segmenter, ways, effects = shipped_segmenter(), list[Floats](), list[Floats]()
    for one, own in zip(complete, frames, strict=True):
        for side in one.shown.sides:
            in_task, hand = one.layout.frame.side_for(side), one.shown.in_torso[side]
            keys = own[[moment for moment, pose in key_poses.items() if in_task in pose.hands]]
            spans = np.array(segment(shared_track(one.shown, side), segmenter)).reshape(-1, 2)
            spans = (spans * one.shown.fps / RATE_HZ).astype(int)
            cuts = np.union1d(spans[spans < keys.max(initial=0)], keys)
            starts, goals = hand[cuts[:-1]], hand[keys[np.searchsorted(keys, cuts[1:])]]
            ways.append(starts.effect_to(goals))
            effects.append(starts.effect_to(hand[cuts[1:]]))
    way, effect = np.concatenate(ways), np.concatenate(effects)
    knots = np.array([np.interp(size_of(way), AIM_SIZES, row) for row in np.eye(len(AIM_SIZES))])
    inputs = (knots[:, :, None] * way / PRIMITIVE_REACH).reshape(len(knots), -1).T
    # A weak pull to the whole way decides the sizes that no demonstration has.
    pull = 0.1 * np.eye(len(knots))
    targets = np.append((effect / PRIMITIVE_REACH).ravel(), pull.diagonal())
    shares = lsq_linear(np.vstack([inputs, pull]), targets, (_LEAST_SHARE, 1)).x
    return [round(float(share), 3) for share in shares]
