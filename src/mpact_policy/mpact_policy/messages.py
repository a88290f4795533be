"""Choreographies, steering and the arbiter's status as ROS messages, and back."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from mpact_msgs import msg
from mpact_msgs.action import Perform

from mpact_core import g1
from mpact_core.arrays import finite_array
from mpact_core.errors import InputError
from mpact_core.motion import QPOS_SIZE, RATE_HZ, MotionClip
from mpact_core.paths import ArmPath
from mpact_node.messages import to_ns, to_sequence, to_time
from mpact_policy.arbiter import ArbiterStatus, StreamStep
from mpact_policy.ownership import PARTS, Claim
from mpact_policy.skills.choreography import Choreography, Cue
from mpact_policy.skills.clips import MAX_SENT_S


def to_steering(amounts: Mapping[str, float]) -> msg.Steering:
    """Amounts by control, as a message."""
    return msg.Steering(controls=list(amounts), amounts=list(map(float, amounts.values())))


def from_steering(message: msg.Steering) -> dict[str, float]:
    """A message's amounts by control."""
    if len(message.controls) != len(message.amounts):
        raise InputError("steering needs one amount for each control")
    return dict(zip(message.controls, message.amounts, strict=True))


def to_perform_goal(choreography: Choreography) -> Perform.Goal:
    """The goal that plays a choreography."""
    goal = Perform.Goal(seconds=float(choreography.seconds))
    for cue in choreography.cues:
        numbers = {name: float(getattr(cue, name)) for name in ("at_s", "weight", "transition_s")}
        goal.cues.append(
            msg.Cue(skill=cue.skill, mix=cue.mix, steer=to_steering(cue.steer), **numbers)
        )
    for name, clip in choreography.clips.items():
        if len(clip) > MAX_SENT_S * RATE_HZ + 1:
            raise InputError(f"the motion {name} is longer than {MAX_SENT_S:g} s")
        goal.clip_name, goal.clip_qpos = name, to_sequence(clip.qpos)
    return goal


def from_perform_goal(goal: Perform.Goal) -> Choreography:
    """A goal's choreography."""
    cues = [
        Cue(c.at_s, c.skill, c.mix, c.weight, c.transition_s, from_steering(c.steer))
        for c in goal.cues
    ]
    if len(goal.clip_qpos) % QPOS_SIZE:
        raise InputError(f"clip_qpos must hold rows of {QPOS_SIZE} numbers")
    qpos = np.reshape(goal.clip_qpos, (-1, QPOS_SIZE))
    clips = {goal.clip_name: MotionClip(goal.clip_name, "", qpos)} if goal.clip_name else {}
    return Choreography(cues, goal.seconds, clips)


def to_stream_request(step: StreamStep) -> dict[str, Any]:
    """The fields of the request that carries one tick of a stream."""
    fields = {f"{path.side}_rad": to_sequence(path.joint_rad) for path in step.paths}
    return fields | {
        "start": to_time(step.start_ns),
        "velocity": [] if step.velocity is None else step.velocity.tolist(),
        "height_m": [] if step.height_m is None else [float(step.height_m)],
    }


def from_stream_request(request: Any) -> StreamStep:
    """A request's tick of a stream."""
    paths = []
    for side in g1.SIDES:
        numbers, columns = getattr(request, f"{side}_rad"), len(g1.limb_indices(side))
        if len(numbers) % columns:
            raise InputError(f"{side}_rad must hold rows of {columns} numbers")
        if len(numbers):
            paths.append(ArmPath(side, np.reshape(numbers, (-1, columns))))
    velocity = finite_array("the velocity", request.velocity, (3,)) if request.velocity else None
    height_m = finite_array("the height", request.height_m, (1,))[0] if request.height_m else None
    return StreamStep(to_ns(request.start), paths, velocity, height_m)


def to_arbiter_message(status: ArbiterStatus, ended: Sequence[Claim]) -> msg.ArbiterStatus:
    """The status, with why the latest claims ended."""
    return msg.ArbiterStatus(
        **{str(part): name for part, name in status.owners.items()},
        playing=status.playing,
        steer=to_steering(status.steering),
        refusal=status.refusal,
        ended_owners=[claim.id for claim in ended],
        ended_reasons=[claim.outcome for claim in ended],
    )


def from_arbiter_message(message: msg.ArbiterStatus) -> ArbiterStatus:
    """A message's status."""
    owners = {part: getattr(message, part) for part in PARTS if getattr(message, part)}
    steering = dict(zip(message.steer.controls, message.steer.amounts, strict=False))
    return ArbiterStatus(owners, message.playing, steering, message.refusal)
