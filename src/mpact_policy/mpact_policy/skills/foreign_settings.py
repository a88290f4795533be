"""What another project's policy expects: from its ONNX metadata, or from Unitree's deploy.yaml.

A setting that is passed over drives the robot on wrong inputs, so anything unknown is refused.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError, require_choice
from mpact_core.yaml_file import reading_yaml

_JOINTS = len(g1.BODY_JOINTS)
_OWN_TERMS = {
    "base_lin_vel": 3, "base_ang_vel": 3, "projected_gravity": 3,
    "joint_pos": _JOINTS, "joint_vel": _JOINTS, "actions": _JOINTS,
}  # fmt: skip
_CLIP_TERMS = {"command": 2 * _JOINTS, "motion_anchor_pos_b": 3, "motion_anchor_ori_b": 6}
_WALKING_TERMS = {"command": 3}
_PHASE = "gait_phase"
_MAX_HISTORY = 100
_UNLIMITED = (-math.inf, math.inf)

_NEEDED_KEYS = (
    "joint_names", "joint_stiffness", "joint_damping", "default_joint_pos", "action_scale",
    "observation_names",
)  # fmt: skip
_OTHER_KEYS = (
    "anchor_body_name", "body_names", "observation_history_lengths", "observation_terms_scale",
    "observation_terms_clip", "observation_terms_history_length",
    "observation_terms_flatten_history_dim",
)  # fmt: skip
_HARMLESS_KEY = re.compile(
    r"run_path|command_names|author|licen[cs]e|description|iteration|checkpoint|(wandb_|pkg\.).*"
)
# deploy.yaml's names of observations, as the exports' metadata has them.
_DEPLOY_TERMS = {
    "base_ang_vel": "base_ang_vel",
    "projected_gravity": "projected_gravity",
    "velocity_commands": "command",
    "keyboard_velocity_commands": "command",
    "joint_pos_rel": "joint_pos",
    "joint_vel_rel": "joint_vel",
    "last_action": "actions",
    _PHASE: _PHASE,
}


@dataclass(frozen=True)
class Term:
    """One observation. It is clipped, then scaled, and its last frames are given oldest first."""

    name: str
    scale: Floats  # one for each of its numbers
    limits: tuple[float, float] = _UNLIMITED
    frames: int = 1


@dataclass(frozen=True)
class PolicySettings:
    """Arrays of joints are in the policy's own order."""

    joint_names: list[str]
    kp_nm_rad: Floats
    kd_nm_s_rad: Floats
    default_rad: Floats  # what the observed joints are relative to
    offset_rad: Floats  # a target is this plus the scaled action
    action_scale_rad: Floats
    terms: list[Term]
    target_limits_rad: Floats | None = None  # (joints, 2)
    velocity_limits: Floats | None = None  # (3, 2): what it was trained for
    gait_period_s: float = 1.0
    hides_phase_at_rest: bool = False
    anchor_body: str = ""  # of a policy with a clip inside
    anchor_index: int = 0  # among the clip's bodies

    @property
    def observation_size(self) -> int:
        """How many numbers the policy must take."""
        return sum(term.frames * len(term.scale) for term in self.terms)


def settings_of_metadata(metadata: Mapping[str, str], *, has_clip: bool) -> PolicySettings:
    """From the text that BeyondMimic and mjlab attach to an export."""
    needed = (*_NEEDED_KEYS, "anchor_body_name", "body_names") if has_clip else _NEEDED_KEYS
    if missing := [key for key in needed if key not in metadata]:
        raise InputError(
            f"it lacks the metadata {missing[0]!r}, as BeyondMimic and mjlab write it, and has "
            "no params/deploy.yaml, as Unitree's trainers write it"
        )
    known = (*_NEEDED_KEYS, *_OTHER_KEYS)
    if unknown := [key for key in metadata if not (key in known or _HARMLESS_KEY.fullmatch(key))]:
        raise InputError(
            f"its metadata {', '.join(sorted(unknown))} is not understood, and may change what "
            "the policy expects; remove what does not"
        )

    def words(key: str) -> list[str]:
        return [word.strip() for word in metadata[key].split(",")]

    names = words("observation_names")

    def of_each_term(key: str, absent: str) -> list[list[float]]:
        """A term's own list is joined by semicolons."""
        entries = words(key) if key in metadata else [absent] * len(names)
        if len(entries) != len(names):
            raise InputError(f"its {key} has {len(entries)} entries for {len(names)} observations")
        return [[float(number) for number in entry.split(";")] for entry in entries]

    sizes = _OWN_TERMS | (_CLIP_TERMS if has_clip else _WALKING_TERMS)
    terms = []
    for name, scale, limits, (frames,), (frames_too,), (is_flat,) in zip(
        names,
        of_each_term("observation_terms_scale", "1"),
        of_each_term("observation_terms_clip", "-inf;inf"),
        of_each_term("observation_terms_history_length", "0"),  # mjlab's
        of_each_term("observation_history_lengths", "1"),  # BeyondMimic's
        of_each_term("observation_terms_flatten_history_dim", "1"),
        strict=True,
    ):
        require_choice("observation", name, sizes)
        if frames > 0 and not is_flat:
            raise InputError(f"the history of its {name} is not flattened")
        terms.append(_term(name, sizes[name], scale, limits, max(frames, frames_too)))
    kp, kd, default_rad, scale_rad = (
        _for_each(key, list(map(float, words(key))), _JOINTS)
        for key in ("joint_stiffness", "joint_damping", "default_joint_pos", "action_scale")
    )
    anchor = metadata["anchor_body_name"] if has_clip else ""
    if has_clip:
        require_choice("anchor_body_name", anchor, words("body_names"))
    return PolicySettings(
        words("joint_names"), kp, kd, default_rad, default_rad, scale_rad, terms,
        anchor_body=anchor, anchor_index=words("body_names").index(anchor) if has_clip else 0,
    )  # fmt: skip


class _Strict(msgspec.Struct, forbid_unknown_fields=True):
    pass


class _Observation(_Strict):
    params: dict[str, Any] | None = None
    clip: tuple[float, float] | None = None
    scale: list[float] | float | None = None
    history_length: int = 1


class _Action(_Strict):
    scale: list[float] | float
    offset: list[float] | float
    clip: list[tuple[float, float]] | None = None
    joint_names: list[str] | None = None
    joint_ids: None = None  # a policy that moves only some joints is not supported


class _Actions(_Strict):
    positions: _Action = msgspec.field(name="JointPositionAction")


class _Ranges(_Strict):
    lin_vel_x: tuple[float, float]
    lin_vel_y: tuple[float, float]
    ang_vel_z: tuple[float, float]
    heading: Any = None  # only a way to draw commands in training


class _Velocity(_Strict):
    ranges: _Ranges


class _Commands(_Strict):
    base_velocity: _Velocity | None = None


class _Deploy(_Strict):
    joint_ids_map: list[int]  # the SDK's slot of each of the policy's joints
    step_dt: float
    stiffness: list[float]  # these two alone are in the SDK's order
    damping: list[float]
    default_joint_pos: list[float]
    actions: _Actions
    observations: dict[str, _Observation]
    commands: _Commands | None = None


def settings_of_deploy_file(path: Path) -> PolicySettings:
    """From the deploy.yaml of unitree_rl_lab or unitree_rl_mjlab, for a policy that walks."""
    with reading_yaml(path) as document:
        deploy = msgspec.convert(document, _Deploy)
        slots, action = deploy.joint_ids_map, deploy.actions.positions
        if sorted(slots) != list(range(_JOINTS)):
            raise InputError(f"its joint_ids_map must have each of the G1's {_JOINTS} joints once")
        if not math.isclose(deploy.step_dt, g1.TICK_S):
            raise InputError(f"its step_dt is {deploy.step_dt:g}, and mpact's is {g1.TICK_S:g}")
        if "motion_command" in deploy.observations:
            raise InputError(
                "it tracks a clip that is not inside it; play that file with mpact skill instead"
            )
        sizes, terms = _OWN_TERMS | _WALKING_TERMS | {_PHASE: 2}, []
        for key, given in deploy.observations.items():
            require_choice("observation", key, _DEPLOY_TERMS)
            if unknown := set(given.params or {}) - {"command_name", "period"}:
                raise InputError(f"the parameter {min(unknown)} of its {key} is not understood")
            name, scale = _DEPLOY_TERMS[key], 1.0 if given.scale is None else given.scale
            terms.append(_term(name, sizes[name], scale, given.clip, given.history_length))
        period_s = 1.0
        if phase := deploy.observations.get(_PHASE):
            period_s = (phase.params or {}).get("period", 0)
            if not period_s > 0:
                raise InputError(f"its {_PHASE} needs a period")
        velocity = deploy.commands and deploy.commands.base_velocity
        ranges = velocity.ranges if velocity else None
        return PolicySettings(
            [g1.BODY_JOINTS[slot] for slot in slots],
            _for_each("stiffness", deploy.stiffness, _JOINTS)[slots],
            _for_each("damping", deploy.damping, _JOINTS)[slots],
            _for_each("default_joint_pos", deploy.default_joint_pos, _JOINTS),
            _for_each("offset", action.offset, _JOINTS),
            _for_each("action scale", action.scale, _JOINTS),
            terms,
            np.reshape(action.clip, (_JOINTS, 2)) if action.clip else None,
            np.array([ranges.lin_vel_x, ranges.lin_vel_y, ranges.ang_vel_z]) if ranges else None,
            period_s,
            # unitree_rl_mjlab, which keeps the SDK's order, does so; unitree_rl_lab does not.
            hides_phase_at_rest=slots == sorted(slots),
        )


def _term(
    name: str,
    size: int,
    scale: list[float] | float,
    limits: list[float] | tuple[float, float] | None,
    frames: float,
) -> Term:
    limits = limits or _UNLIMITED
    if len(limits) != 2 or not limits[0] < limits[1]:
        raise InputError(f"the clip of its {name} must be a lower and an upper limit")
    if not 0 <= frames <= _MAX_HISTORY:
        raise InputError(f"the history of its {name} must be 0 to {_MAX_HISTORY} frames")
    scales = _for_each(f"scale of {name}", scale, size)
    return Term(name, scales, (limits[0], limits[1]), max(1, round(frames)))


def _for_each(what: str, values: list[float] | float, count: int) -> Floats:
    """`count` numbers, from as many or from one for all."""
    array = np.array(values, dtype=np.float64).ravel()
    if len(array) not in (1, count) or not np.isfinite(array).all():
        raise InputError(f"its {what} must be one finite number, or {count}")
    return np.broadcast_to(array, count)
