"""Running a recording through the models again, to find where they now differ."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from mcap import records
from mcap.exceptions import McapError
from rclpy.serialization import deserialize_message

from mpact_core import g1
from mpact_core.errors import InputError, require_choice
from mpact_core.hand import TRANSLATION, FeltHand
from mpact_node import interface, messages
from mpact_perception.clip import Clip
from mpact_planner.predictor import Observation, Predictor
from mpact_policy.controller import WholeBodyController, make_controller
from mpact_policy.model import TrackerModel
from mpact_policy.observation import HISTORY_ROWS
from mpact_tools.recording import FORMAT_VERSION, METADATA, read_records
from mpact_tools.settings import RecorderSettings

_TOLERANCE_RAD, _TOLERANCE_M = 1e-3, 1e-3
_LISTED = 20
_TOPICS = {
    f"/{topic.name}": topic
    for topic in (
        interface.ROBOT_STATE, interface.JOINT_COMMAND, interface.REFERENCE,
        interface.DECISION, interface.CONTEXT_IMAGE,
    )
}  # fmt: skip


@dataclass
class _Log:
    metadata: dict[str, str] = field(default_factory=dict)
    by_stamp: dict[interface.Topic, dict[int, Any]] = field(
        default_factory=lambda: defaultdict(dict)
    )


def replay(path: Path, bundles: Mapping[str, str], clip_folder: str) -> dict[str, Any]:
    log = _read(path)
    settings = RecorderSettings.parse(json.loads(log.metadata["settings"]) | dict(bundles))
    model = TrackerModel(Path(settings.tracker))
    ticks, differences = _replay_ticks(log, settings, model)
    decisions, changed = _replay_decisions(log, settings, clip_folder)
    if not ticks:
        raise InputError(f"{path} holds no run of ticks that is long enough to replay")
    return {
        "success": not (differences or changed),
        "same_tracker": model.bundle.id == log.metadata["tracker"],
        "ticks": ticks,
        "ticks_that_differ": len(differences),
        "decisions": decisions,
        "decisions_that_differ": len(changed),
        "first_tick_differences": differences[:_LISTED],
        "first_decision_differences": changed[:_LISTED],
    }


def _read(path: Path) -> _Log:
    log, topics = _Log(), {}
    try:
        for record in read_records(path):
            if isinstance(record, records.Metadata) and record.name == METADATA:
                log.metadata = record.metadata
            elif isinstance(record, records.Channel):
                topics[record.id] = _TOPICS.get(record.topic)
            elif isinstance(record, records.Message) and (topic := topics[record.channel_id]):
                message = deserialize_message(record.data, topic.type)
                log.by_stamp[topic][messages.to_ns(getattr(message, "header", message).stamp)] = (
                    message
                )
    except (McapError, ValueError) as error:
        raise InputError(f"{path} is not a readable MCAP file: {error}") from error
    if not log.metadata:
        raise InputError(f"{path} is not a recording of mpact's")
    require_choice("recording format", log.metadata["format_version"], [str(FORMAT_VERSION)])
    return log


def _replay_ticks(
    log: _Log, settings: RecorderSettings, model: TrackerModel
) -> tuple[int, list[dict[str, Any]]]:
    states, commands, references = (
        log.by_stamp[t]
        for t in (interface.ROBOT_STATE, interface.JOINT_COMMAND, interface.REFERENCE)
    )
    controller = make_controller(settings.control, model, odometry=settings.odometry)
    stamps = sorted(states.keys() & commands.keys() & references.keys())
    compared, differences = 0, []
    for index, stamp_ns in enumerate(stamps):
        state, reference = messages.from_state_message(states[stamp_ns]), references[stamp_ns]
        window = messages.from_reference_message(reference)
        if reference.source and isinstance(controller, WholeBodyController):
            target_rad = controller.carry_out(state, window, reference.skill).target_rad
        else:
            target_rad = controller.answer(state, window).target_rad
        # After a gap in the recording, the history is not yet what the tracker had.
        is_unbroken = (
            index >= HISTORY_ROWS
            and stamp_ns - stamps[index - HISTORY_ROWS] == HISTORY_ROWS * g1.TICK_NS
        )
        is_ours = (
            len(commands[stamp_ns].target_rad) == len(target_rad) and not commands[stamp_ns].gains
        )
        if is_unbroken and is_ours:
            compared += 1
            error_rad = np.abs(target_rad - commands[stamp_ns].target_rad)
            if not error_rad.max() <= _TOLERANCE_RAD:
                joint, time_s = g1.JOINTS[error_rad.argmax()], (stamp_ns - stamps[0]) / 1e9
                differences.append(
                    {"time_s": time_s, "joint": joint, "difference_rad": float(error_rad.max())}
                )
    return compared, differences


def _replay_decisions(
    log: _Log, settings: RecorderSettings, clip_folder: str
) -> tuple[int, list[dict[str, Any]]]:
    images = log.by_stamp[interface.CONTEXT_IMAGE]
    recorded = [
        d
        for d in log.by_stamp[interface.DECISION].values()
        if messages.to_ns(d.image_stamp) in images
    ]
    if not recorded:
        return 0, []
    predictor, clip, changed = Predictor.named_in(settings), Clip(clip_folder), []
    for number, then in enumerate(recorded):
        image = messages.from_image_message(images[messages.to_ns(then.image_stamp)])
        hand = FeltHand(messages.from_pose(then.start, then.start_aperture_m), then.squeeze_m)
        text = clip.text_features(then.instruction)
        features = clip.image_features(image, pooled=predictor.paper_form)
        now = predictor.decide(Observation(hand, then.instruction, text, features))
        # Which candidates IK refused is not tried again.
        moved_m = messages.from_xyz(then.effect.translation_m)
        shifts_m = [np.linalg.norm(one.effect[TRANSLATION] - moved_m) for one in now.candidates]
        chosen, shift_m = now.candidates[int(np.argmin(shifts_m))], float(np.min(shifts_m))
        if now.done != then.done or (shift_m > _TOLERANCE_M and not now.done):
            codes = {
                "code_then": then.primitive.translation_code,
                "code_now": chosen.primitive.translation_code,
            }
            changed.append(
                {"decision": number, **codes, "done_now": now.done, "difference_m": shift_m}
            )
    return len(recorded), changed
