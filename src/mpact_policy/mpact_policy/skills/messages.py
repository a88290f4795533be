"""Choreographies and steering as ROS messages."""

from collections.abc import Mapping

import numpy as np
from mpact_msgs import msg
from mpact_msgs.action import Perform

from mpact_core.errors import InputError
from mpact_core.motion import QPOS_SIZE, MotionClip
from mpact_node.messages import to_sequence
from mpact_policy.skills.choreography import Choreography, Cue


def to_steering(amounts: Mapping[str, float]) -> msg.Steering:
    return msg.Steering(controls=list(amounts), amounts=list(map(float, amounts.values())))


def from_steering(message: msg.Steering) -> dict[str, float]:
    if len(message.controls) != len(message.amounts):
        raise InputError("steering needs one amount for each control")
    return dict(zip(message.controls, message.amounts, strict=True))


def to_perform_goal(choreography: Choreography) -> Perform.Goal:
    goal = Perform.Goal(seconds=float(choreography.seconds))
    for cue in choreography.cues:
        numbers = {name: float(getattr(cue, name)) for name in ("at_s", "weight", "transition_s")}
        goal.cues.append(
            msg.Cue(skill=cue.skill, mix=cue.mix, steer=to_steering(cue.steer), **numbers)
        )
    for name, clip in choreography.clips.items():
        goal.clip_name, goal.clip_qpos = name, to_sequence(clip.qpos)
    return goal


def from_perform_goal(goal: Perform.Goal) -> Choreography:
    cues = [
        Cue(c.at_s, c.skill, c.mix, c.weight, c.transition_s, from_steering(c.steer))
        for c in goal.cues
    ]
    if len(goal.clip_qpos) % QPOS_SIZE:
        raise InputError(f"clip_qpos must hold rows of {QPOS_SIZE} numbers")
    qpos = np.reshape(goal.clip_qpos, (-1, QPOS_SIZE))
    clips = {goal.clip_name: MotionClip(goal.clip_name, "", qpos)} if goal.clip_name else {}
    return Choreography(cues, goal.seconds, clips)
