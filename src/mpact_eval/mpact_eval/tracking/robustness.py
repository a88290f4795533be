"""What matters before a policy meets hardware: how it stands, and how much delay it bears."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from mpact_core import g1
from mpact_core.motion import RATE_HZ
from mpact_sim_bridge.plant import PHYSICS_STEP_MS
from mpact_training.validation.bodies import KEPT_SHARE, SETTLED_S, is_at_rest, stand_clip
from mpact_training.validation.policies import Policy
from mpact_training.validation.rollout import Conditions, Rollout, roll_out
from mpact_training.validation.scoring import evaluate

MAX_DELAY_MS = 100
_STAND_S = 8
_SHOVES_M_S = ((0.3, 0.0), (-0.3, 0.0), (0.0, 0.3), (0.0, -0.3))
_ANKLES = [index for index, name in enumerate(g1.JOINTS) if "ankle" in name]


def standing(policy: Policy, conditions: Conditions) -> dict[str, float | None]:
    """The ankle motors' load in a settled stand; None if the robot does not stay up."""
    rollout = roll_out(policy, stand_clip(_STAND_S), conditions)
    settled = slice(-SETTLED_S * RATE_HZ, None)
    torque_nm = np.abs(rollout.joint_nm[settled, _ANKLES])
    steps_rad = np.diff(rollout.target_rad[settled, g1.BODY], axis=0)
    measured = {
        "standing_ankle_torque_nm": torque_nm.mean(axis=0).max(),  # of the most loaded motor
        "standing_ankle_peak_nm": torque_nm.max(),
        "standing_target_jitter_mrad": 1000 * np.sqrt(np.mean(steps_rad**2)),
    }
    return {key: None if rollout.failure else float(value) for key, value in measured.items()}


def standing_delay_margin_ms(policy: Policy, conditions: Conditions) -> int | None:
    """The longest delay at which the robot comes to rest after a shove from each side."""

    def bears(delay_ms: int) -> bool:
        late = replace(conditions, delay_ms=delay_ms)
        return all(
            is_at_rest(roll_out(policy, stand_clip(_STAND_S), late, shove)) for shove in _SHOVES_M_S
        )

    return _longest_ms(bears, 0) if bears(0) else None


def tracking_delay_margin_ms(
    policy: Policy, rollouts: Sequence[Rollout], conditions: Conditions
) -> int | None:
    """The longest delay at which nine in ten of the rollouts that succeeded still do."""
    clips = [rollout.clip for rollout in rollouts if not rollout.failure]

    def bears(delay_ms: int) -> bool:
        again = evaluate(policy, clips, replace(conditions, delay_ms=delay_ms))
        return sum(not rollout.failure for rollout in again) >= KEPT_SHARE * len(clips)

    return _longest_ms(bears, conditions.delay_ms) if clips else None


def _longest_ms(bears: Callable[[int], bool], borne_ms: int) -> int:
    """Bisect in physics steps, taking it that more delay never helps."""
    low, high = borne_ms // PHYSICS_STEP_MS, MAX_DELAY_MS // PHYSICS_STEP_MS + 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if bears(middle * PHYSICS_STEP_MS) else (low, middle)
    return low * PHYSICS_STEP_MS
