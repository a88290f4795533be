"""The stretches of clips that are scored, and the figures of their rollouts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from tqdm import tqdm

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_core.motion import RATE_HZ, MotionClip
from mpact_training.validation.policies import Policy
from mpact_training.validation.rollout import Conditions, Rollout, roll_out

_STRIDE_TICKS = RATE_HZ  # distance is summed over whole seconds, so that sway does not count


def windows(
    clips: Sequence[MotionClip], starts_s: Sequence[float], seconds: float | None
) -> tuple[list[MotionClip], list[str]]:
    """At most `seconds` of each clip from each start, and the names of those that end before."""
    found, too_short = [], []
    for clip in clips:
        for start_s in starts_s:
            name = f"{clip.name}@{start_s:g}s" if start_s else clip.name
            qpos = clip.qpos[round(min(start_s * RATE_HZ, len(clip))) :]
            if len(qpos) < 2:
                too_short.append(name)
                continue
            frames = 1 + max(1, round(min((seconds or np.inf) * RATE_HZ, len(qpos))))
            found.append(replace(clip, name=name, qpos=qpos[:frames]))
    if not found:
        longest_s = max(clip.duration_s for clip in clips)
        raise InputError(f"the longest clip ends at {longest_s:.1f} s; choose an earlier --start")
    return found, too_short


def evaluate(policy: Policy, clips: Sequence[MotionClip], conditions: Conditions) -> list[Rollout]:
    """With noise, each clip meets other sensor offsets."""
    seed = conditions.noise_seed
    return [
        roll_out(
            policy,
            clip,
            conditions if seed is None else replace(conditions, noise_seed=seed + index),
        )
        for index, clip in enumerate(
            tqdm(clips, "tracking", unit="clip", disable=None, leave=False)
        )
    ]


def errors_mm(rollout: Rollout) -> tuple[Floats, Floats]:
    """The mean link error in each frame: with the pelvis position subtracted, and as it is."""
    error_mm = 1000 * rollout.link_error_m
    local_mm = np.linalg.norm(error_mm - error_mm[:, :1], axis=2).mean(axis=1)
    return local_mm, np.linalg.norm(error_mm, axis=2).mean(axis=1)


def worst_first(rollouts: Sequence[Rollout]) -> list[Rollout]:
    """Failures, and then the rest, each by falling global error."""
    return sorted(rollouts, key=lambda r: (not r.failure, -errors_mm(r)[1].mean()))


def clip_row(rollout: Rollout) -> dict[str, Any]:
    """Errors run up to the failure, if there is one."""
    local_mm, global_mm = errors_mm(rollout)
    return {
        "clip": rollout.clip.name,
        "kind": rollout.clip.kind,
        "seconds": rollout.clip.duration_s,
        "mpjpe_local_mm": float(local_mm.mean()),
        "mpjpe_global_mm": float(global_mm.mean()),
        "failed_at_s": (len(rollout.qpos) - 1) * g1.TICK_S if rollout.failure else None,
        "failure": rollout.failure,
    }


def figures(rollouts: Sequence[Rollout]) -> dict[str, Any]:
    """As in the paper, errors are means over the successful clips; None if there is none."""
    rows = [clip_row(rollout) for rollout in rollouts if not rollout.failure]
    return {
        "clips": len(rollouts),
        "success_rate": len(rows) / len(rollouts),
        **{
            key: float(np.mean([row[key] for row in rows])) if rows else None
            for key in ("mpjpe_local_mm", "mpjpe_global_mm")
        },
    }


def odometry_drift(rollouts: Sequence[Rollout]) -> dict[str, float | None]:
    """The odometry's errors at the ends of the successful clips, over the distance covered."""
    error_m = distance_m = 0.0
    for rollout in rollouts:
        if not rollout.failure:
            path_m = rollout.qpos[:, :2]
            error_m += float(np.linalg.norm(rollout.believed_m[-1, :2] - path_m[-1]))
            strides_m = np.diff(path_m[::_STRIDE_TICKS], axis=0, append=path_m[-1:])
            distance_m += float(np.linalg.norm(strides_m, axis=1).sum())
    drift = error_m / distance_m if distance_m else None
    return {"odometry_drift": drift, "distance_m": distance_m}


def report(rollouts: Sequence[Rollout], conditions: Conditions) -> dict[str, Any]:
    """The figures of each clip, of each kind of motion, and of all together."""

    def together(some: Sequence[Rollout]) -> dict[str, Any]:
        return figures(some) | (odometry_drift(some) if conditions.odometry == "legs" else {})

    kinds = sorted({rollout.clip.kind for rollout in rollouts})
    return {
        "per_clip": [clip_row(rollout) for rollout in rollouts],
        "per_kind": [
            {"kind": kind, **together([r for r in rollouts if r.clip.kind == kind])}
            for kind in kinds
        ],
        **together(rollouts),
    }
