"""The planner's types as ROS messages, and back."""

from typing import Any

import numpy as np
from mpact_msgs import msg
from mpact_msgs.action import PerformTask

from mpact_core import g1
from mpact_core.arrays import finite_array
from mpact_core.errors import InputError, require_choice
from mpact_core.hand import APERTURE, ROTATION, TRANSLATION
from mpact_core.results import TaskResult
from mpact_core.steps import read_steps, write_steps
from mpact_node.messages import from_pose, to_pose, to_sequence, to_time, to_vector
from mpact_planner import primitive as codes
from mpact_planner.context import AnnouncedDecision, TaskRequest
from mpact_planner.primitive import Primitive
from mpact_planner.sequence import MAX_PRIMITIVES, PrimitiveSequence

_CODE_COUNTS = {
    "translation_code": codes.TRANSLATION_CODES,
    "aperture_code": codes.APERTURE_CODES,
    "translation_residual_code": codes.TRANSLATION_RESIDUAL_CODES,
    "aperture_residual_code": codes.APERTURE_RESIDUAL_CODES,
}


def to_decision_message(announced: AnnouncedDecision) -> msg.PrimitiveDecision:
    """A decision, with the other codes that the predictor considered."""
    observation, decision, chosen = announced.observation, announced.decision, announced.chosen
    hand, effect = observation.hand, chosen.effect
    message = msg.PrimitiveDecision(
        instruction=observation.instruction,
        side=announced.side,
        image_stamp=to_time(announced.image_stamp_ns),
        start=to_pose(hand.measured),
        start_aperture_m=float(hand.measured.aperture_m[0]),
        squeeze_m=hand.squeeze_m,
        primitive=msg.Primitive(**vars(chosen.primitive)),
        effect=msg.HandEffect(
            translation_m=to_vector(effect[TRANSLATION]),
            rotation_rad=to_vector(effect[ROTATION]),
            aperture_m=float(effect[APERTURE][0]),
        ),
        done_probability=decision.done_probability,
        done=decision.done,
        candidate_codes=list({one.primitive.translation_code: 0 for one in decision.candidates}),
        candidate_probabilities=to_sequence(decision.code_probabilities),
        candidate_translations_m=list(map(to_vector, decision.code_effects[:, TRANSLATION])),
    )
    message.header.frame_id, message.header.stamp = g1.TORSO_FRAME, to_time(announced.stamp_ns)
    return message


def to_task_goal(request: TaskRequest) -> PerformTask.Goal:
    """The goal that asks for a task."""
    goal = PerformTask.Goal(
        instruction=request.instruction,
        steps=write_steps(request.steps) if request.steps else "",
        state_only=request.state_only,
        seconds=float(request.seconds),
    )
    if request.recording:
        goal.recording = to_sequence_message(request.recording)
    return goal


def from_task_goal(goal: PerformTask.Goal) -> TaskRequest:
    """What a goal asks for, checked."""
    steps = read_steps(goal.steps) if goal.steps else []
    recording = from_sequence_message(goal.recording) if goal.recording.primitives else None
    return TaskRequest(goal.instruction, steps, recording, goal.state_only, seconds=goal.seconds)


def to_progress_message(result: TaskResult) -> msg.TaskProgress:
    """How far a task has come."""
    return msg.TaskProgress(
        command=result.command,
        steps=write_steps(result.steps) if result.steps else "",
        steps_done=result.steps_done,
        left_holds=result.holding.get("left", ""),
        right_holds=result.holding.get("right", ""),
        is_over=result.is_over,
        success=result.success,
        reason=result.reason,
    )


def copy_progress(message: msg.TaskProgress, result: TaskResult) -> None:
    """Bring a result's steps, and what the hands hold, up to a message's."""
    held: dict[g1.Side, str] = {"left": message.left_holds, "right": message.right_holds}
    result.steps = read_steps(message.steps) if message.steps else []
    result.steps_done = message.steps_done
    result.holding = {side: name for side, name in held.items() if name}


def to_sequence_message(sequence: PrimitiveSequence) -> msg.PrimitiveSequence:
    """A recording's tokens as a message."""
    return msg.PrimitiveSequence(
        decoder=sequence.decoder,
        side=sequence.side,
        start=to_pose(sequence.start_in_torso),
        start_aperture_m=float(sequence.start_in_torso.aperture_m[0]),
        primitives=[msg.Primitive(**vars(primitive)) for primitive in sequence.primitives],
    )


def from_sequence_message(message: Any) -> PrimitiveSequence:
    """A message's tokens, checked."""
    require_choice("side", message.side, g1.SIDES)
    if len(message.primitives) > MAX_PRIMITIVES:
        raise InputError(f"a recording has at most {MAX_PRIMITIVES} primitives")
    start = from_pose(message.start, message.start_aperture_m)
    finite_array("the recording's start", start.position_m, (3,))
    if np.isinf(message.start_aperture_m):
        raise InputError("the recording's first aperture is infinite")
    primitives = list(map(_from_primitive_message, message.primitives))
    return PrimitiveSequence(message.decoder, message.side, start, primitives)


def _from_primitive_message(message: Any) -> Primitive:
    for name, count in _CODE_COUNTS.items():
        if getattr(message, name) >= count:
            raise InputError(f"a {name} is below {count}, not {getattr(message, name)}")
    return Primitive(
        rotation_latent=finite_array("a rotation latent", message.rotation_latent, (3,)),
        **{name: getattr(message, name) for name in _CODE_COUNTS},
    )
