"""Running a recording through the models again, to find where they now differ."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_core.hand import TRANSLATION, FeltHand
from mpact_node import interface, messages
from mpact_perception.clip import Clip
from mpact_planner.decoder import Decoder
from mpact_planner.manipulation.messages import from_hand_step_message
from mpact_planner.manipulation.predictor import GeometryPredictor
from mpact_planner.predictor import Decision, Observation, Predictor
from mpact_policy.controller import Controller
from mpact_policy.model import TrackerModel
from mpact_policy.observation import HISTORY_ROWS
from mpact_tools.reading import read_messages, read_metadata
from mpact_tools.settings import RecorderSettings

_TOLERANCE_RAD, _TOLERANCE_M = 1e-3, 1e-3
_LISTED = 20
_TOPICS = (
    interface.ROBOT_STATE, interface.JOINT_COMMAND, interface.REFERENCE,
    interface.DECISION, interface.CONTEXT_IMAGE,
)  # fmt: skip

_Log = dict[interface.Topic, dict[int, Any]]  # each topic's messages, by stamp


def replay(path: Path, bundles: Mapping[str, str], clip_folder: str) -> dict[str, Any]:
    """The ticks and decisions of a recording that come out otherwise with these bundles."""
    metadata = read_metadata(path)
    log: _Log = defaultdict(dict)
    for topic, stamp_ns, message in read_messages(path, *_TOPICS):
        log[topic][stamp_ns] = message
    settings = RecorderSettings.parse(json.loads(metadata["settings"]) | dict(bundles))
    model = TrackerModel(Path(settings.tracker))
    ticks, differences = _replay_ticks(log, settings, model)
    shifts = [
        *_replay_seen_decisions(log, settings, clip_folder),
        *_replay_hand_steps(path, settings),
    ]
    changed = [{"decision": number, **shift} for number, shift in enumerate(shifts) if shift]
    if not ticks:
        raise InputError(f"{path} holds no run of ticks that is long enough to replay")
    return {
        "success": not (differences or changed),
        "same_tracker": model.bundle.id == metadata["tracker"],
        "ticks": ticks,
        "ticks_that_differ": len(differences),
        "decisions": len(shifts),
        "decisions_that_differ": len(changed),
        "first_tick_differences": differences[:_LISTED],
        "first_decision_differences": changed[:_LISTED],
    }


def _replay_ticks(
    log: _Log, settings: RecorderSettings, model: TrackerModel
) -> tuple[int, list[dict[str, Any]]]:
    states, commands, references = (
        log[t] for t in (interface.ROBOT_STATE, interface.JOINT_COMMAND, interface.REFERENCE)
    )
    controller = Controller(model, settings.control, odometry=settings.odometry)
    stamps = sorted(states.keys() & commands.keys() & references.keys())
    compared, differences = 0, []
    for index, stamp_ns in enumerate(stamps):
        state, reference = messages.from_state_message(states[stamp_ns]), references[stamp_ns]
        window = messages.from_reference_message(reference)
        if reference.source and settings.control == "whole-body":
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


def _replay_seen_decisions(
    log: _Log, settings: RecorderSettings, clip_folder: str
) -> Iterator[dict[str, Any]]:
    """The difference of each decision that was made from a frame."""
    images = log[interface.CONTEXT_IMAGE]
    recorded = [
        d for d in log[interface.DECISION].values() if messages.to_ns(d.image_stamp) in images
    ]
    if not recorded:
        return
    predictor, clip = Predictor.named_in(settings), Clip(clip_folder)
    for then in recorded:
        image = messages.from_image_message(images[messages.to_ns(then.image_stamp)])
        hand = FeltHand(messages.from_pose(then.start, then.start_aperture_m), then.squeeze_m)
        text = clip.text_features(then.instruction)
        features = clip.image_features(image, pooled=predictor.paper_form)
        now = predictor.decide(Observation(hand, then.instruction, text, features))
        moved_m = messages.from_xyz(then.effect.translation_m)
        yield _difference(now, then.primitive.translation_code, moved_m, was_done=then.done)


def _replay_hand_steps(path: Path, settings: RecorderSettings) -> Iterator[dict[str, Any]]:
    """The difference of each decision of touch, pick and place. Several may share a stamp."""
    recorded = [message for *_, message in read_messages(path, interface.HAND_STEP_DECISION)]
    if not recorded:
        return
    decoder = Decoder(Path(settings.decoder))
    predictor = GeometryPredictor(Path(settings.geometry_predictor), decoder)
    for then in recorded:
        now = predictor.decide(from_hand_step_message(then), then.side).decision
        moved_m = messages.from_xyz(then.translation_m)
        yield _difference(now, then.primitive.translation_code, moved_m, was_done=False)


def _difference(now: Decision, code: int, moved_m: Floats, *, was_done: bool) -> dict[str, Any]:
    """Empty if the recorded move is still a candidate. Which ones IK refused is not tried again."""
    shifts_m = [np.linalg.norm(one.effect[TRANSLATION] - moved_m) for one in now.candidates]
    nearest, shift_m = now.candidates[int(np.argmin(shifts_m))], float(np.min(shifts_m))
    if now.done == was_done and (now.done or shift_m <= _TOLERANCE_M):
        return {}
    return {
        "code_then": code,
        "code_now": nearest.primitive.translation_code,
        "done_now": now.done,
        "difference_m": shift_m,
    }
