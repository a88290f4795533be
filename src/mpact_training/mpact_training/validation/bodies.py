"""Which of the G1's bodies a tracker may be used on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mpact_core.bodies import FULL_BODIES, STOCK_MODE_MACHINE
from mpact_core.motion import QPOS_SIZE, RATE_HZ, MotionClip
from mpact_sim_bridge.scenes import standing_qpos
from mpact_training.validation import scoring
from mpact_training.validation.policies import Policy
from mpact_training.validation.rollout import Conditions, Rollout, roll_out

SETTLED_S = 3  # a stand is judged over its last seconds
KEPT_SHARE = 0.9  # of the successes, for harder conditions to count as borne
_QUIET_RAD_S = 0.2
_LATE_MS = 15


def stand_clip(seconds: int) -> MotionClip:
    """The simulator's own standing pose, held."""
    qpos = np.tile(standing_qpos("flat")[:QPOS_SIZE], (seconds * RATE_HZ, 1))
    return MotionClip("stand", "stand", qpos)


def is_at_rest(rollout: Rollout) -> bool:
    """A policy shakes well before it falls, so the liveliest joint is judged."""
    if rollout.failure:
        return False
    speed_rad_s = np.diff(rollout.qpos[-SETTLED_S * RATE_HZ :, 7:], axis=0) * RATE_HZ
    return bool(np.sqrt(np.mean(speed_rad_s**2, axis=0)).max() < _QUIET_RAD_S)


def score_bodies(
    policy: Policy, clips: Sequence[MotionClip], conditions: Conditions
) -> list[dict[str, Any]]:
    """The figures on each body with 29 joints, the stock one first, and whether it passes.

    A body passes if it succeeds nine tenths as often as the stock one, and comes to rest after a
    diagonal shove with 15 ms of delay.
    """
    rows: list[dict[str, Any]] = []
    for mode_machine, body in sorted(FULL_BODIES.items()):
        on_body = replace(conditions, body=body)
        figures = scoring.figures(scoring.evaluate(policy, clips, on_body))
        stock_rate = (rows[0] if rows else figures)["success_rate"]
        passes = 0 < KEPT_SHARE * stock_rate <= figures["success_rate"] and is_at_rest(
            roll_out(policy, stand_clip(5), replace(on_body, delay_ms=_LATE_MS), (0.25, 0.25))
        )
        rows.append({"mode_machine": mode_machine, **figures, "passes": passes})
    return rows


def passed_machines(rows: Sequence[dict[str, Any]]) -> list[int]:
    """What a bundle lists: those that pass, and the stock body, which every tracker is for."""
    return sorted({STOCK_MODE_MACHINE, *(row["mode_machine"] for row in rows if row["passes"])})
