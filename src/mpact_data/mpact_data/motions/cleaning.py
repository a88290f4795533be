"""Make captured motion fit to train on: soles on the floor, and impossible stretches cut."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.ndimage import binary_dilation, gaussian_filter1d, grey_opening

from mpact_core import g1
from mpact_core.arrays import Flags, Floats
from mpact_core.description import joint_limits
from mpact_core.errors import InputError
from mpact_core.motion import JOINTS, QUAT, RATE_HZ, MotionClip
from mpact_core.rotations import matrix_from_quat
from mpact_core.whole_body import whole_body
from mpact_data.motions.signals import stretches

_LONGEST_FLIGHT_TICKS = 41
_LOWEST_PELVIS_M, _MOST_TILT_RAD = 0.3, 1.4
_FASTEST_PELVIS_M_S = 5.0
FASTEST_JOINT_RAD_S = 24.0
_MARGIN_TICKS = 2
_SHORTEST_PIECE_TICKS = RATE_HZ


def cleaned(clips: Sequence[MotionClip]) -> tuple[list[MotionClip], dict[str, Any]]:
    """The usable pieces, and a report of what was done to each clip and of every cut."""
    pieces, takes, cuts = [], [], []
    for clip in clips:
        qpos, lowered_m = grounded(clip.qpos)
        faults = _faults(qpos)
        usable = ~np.any(list(faults.values()), axis=0)
        faults["too short to keep"] = scraps = np.zeros(len(qpos), bool)
        for start, stop in stretches(usable):
            scraps[start:stop] = stop - start < _SHORTEST_PIECE_TICKS
        kept = stretches(usable & ~scraps)
        for index, (start, stop) in enumerate(kept):
            name = clip.name if len(kept) == 1 else f"{clip.name}.{index}"
            pieces.append(replace(clip, name=name, qpos=qpos[start:stop]))
        for start, stop in stretches(~usable | scraps):
            why = "; ".join(fault for fault, flags in faults.items() if flags[start:stop].any())
            span_s = {"from_s": start * g1.TICK_S, "to_s": (stop - 1) * g1.TICK_S}
            cuts.append({"clip": clip.name, **span_s, "why": why})
        takes.append(
            {
                "clip": clip.name,
                "seconds": clip.duration_s,
                "kept_s": sum(stop - 1 - start for start, stop in kept) * g1.TICK_S,
                "lowered_mm": 1000 * lowered_m,
            }
        )
    if not pieces:
        raise InputError(
            f"no second of usable motion is left; {cuts[0]['clip']} is cut for: {cuts[0]['why']}. "
            "Check the rate of the input"
        )
    return pieces, {"takes": takes, "cuts": cuts}


def grounded(qpos: Floats) -> tuple[Floats, float]:
    """Within the joint limits and on the floor, and how far down that is on average.

    The floor is the lower envelope of the lowest sole corner, so jumps keep their flight.
    """
    qpos, limits = qpos.copy(), joint_limits()
    qpos[:, JOINTS] = qpos[:, JOINTS].clip(limits.lower_rad[g1.BODY], limits.upper_rad[g1.BODY])
    sole_m = whole_body().sole_corners_m(qpos)[..., 2].min(axis=(1, 2))
    floor_m = gaussian_filter1d(grey_opening(sole_m, _LONGEST_FLIGHT_TICKS), 5)
    floor_m += gaussian_filter1d((sole_m - floor_m).clip(max=0), 1)
    qpos[:, 2] -= floor_m
    return qpos, float(floor_m.mean())


def is_lying(qpos: Floats) -> Flags:
    """The frames in which the robot lies or sits on the floor."""
    is_tilted = matrix_from_quat(qpos[:, QUAT])[:, 2, 2] < np.cos(_MOST_TILT_RAD)
    lying: Flags = is_tilted | (qpos[:, 2] < _LOWEST_PELVIS_M)
    return lying


def _faults(qpos: Floats) -> dict[str, Flags]:
    speed = np.abs(np.diff(qpos, axis=0, append=qpos[-1:])) * RATE_HZ
    racing = np.linalg.norm(speed[:, :3], axis=1) > _FASTEST_PELVIS_M_S
    jerking = speed[:, JOINTS].max(axis=1) > FASTEST_JOINT_RAD_S
    faults = {
        "lying or sitting": is_lying(qpos),
        f"pelvis over {_FASTEST_PELVIS_M_S:g} m/s": racing,
        f"a joint over {FASTEST_JOINT_RAD_S:g} rad/s": jerking,
    }
    return {why: binary_dilation(flags, iterations=_MARGIN_TICKS) for why, flags in faults.items()}
