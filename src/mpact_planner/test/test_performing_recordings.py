from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

import mpact
from mpact_core.bundle import Bundle
from mpact_core.errors import InputError
from mpact_core.hand import HandState
from mpact_core.rotations import matrix_from_rotvec
from mpact_data.hands.formats import open_dataset
from mpact_data.hands.recording import HandRecording
from mpact_planner.context import TaskRequest
from mpact_planner.decoder import Decoder
from mpact_planner.messages import from_sequence_message, to_sequence_message
from mpact_planner.settings import SHIPPED_MODELS
from mpact_planner.transcription import transcribe

VOCABULARY = Bundle.load(SHIPPED_MODELS / "primitives", "primitives")
DECODER = Decoder(SHIPPED_MODELS / "decoder")


def wandering(seed, side, frames=150, centre_m=(0.4, -0.3, -0.45)):
    """A person's hand that ends at rest."""
    noise = np.pad(np.random.default_rng(seed).normal(size=(frames, 7)), ((0, 60), (0, 0)))
    path = gaussian_filter1d(noise, 10, axis=0)
    hand = HandState(
        centre_m + 0.2 * path[:, :3],
        matrix_from_rotvec(0.5 * path[:, 3:6]),
        0.06 + 0.08 * path[:, 6:],
    )
    return HandRecording("wander", "", np.arange(len(path)) / 30, {side: hand})


def performed(recording, **changes):
    sequence = replace(transcribe(recording, None, VOCABULARY, DECODER), **changes)
    robot = mpact.simulate(scene="flat")
    return robot.do(TaskRequest(recording=sequence)), robot


@given(st.integers(0, 2**32 - 1), st.sampled_from(["left", "right"]))
def test_errors_do_not_add_up_along_a_recording(seed, side):
    recording = wandering(seed, side, frames=450)
    sequence = transcribe(recording, None, VOCABULARY, DECODER)
    *_, end = from_sequence_message(to_sequence_message(sequence)).poses_in_torso(DECODER)
    miss = end.effect_to(DECODER.embodiment.robot_state(recording.track(side)[-1], side))
    assert len(sequence.primitives) > 10
    assert np.linalg.norm(miss[:3]) < 0.02 and np.linalg.norm(miss[3:6]) < 0.05


def test_the_robot_ends_where_a_left_hand_did():
    result, robot = performed(wandering(0, "left"))
    assert result.reason == "done" and not robot.backend.stack.referee.fell
    assert robot.hand("left").position_m == pytest.approx([0.282, 0.168, 0.177], abs=0.02)


def test_what_cannot_be_performed_is_refused():
    far, _ = performed(wandering(0, "right", centre_m=(1.5, 0, 0)))
    assert "most of the recording cannot be reached" in far.reason
    assert "another decoder" in performed(wandering(0, "right"), decoder="0123")[0].reason
    message = to_sequence_message(transcribe(wandering(0, "right"), None, VOCABULARY, DECODER))
    message.primitives[0].translation_code = 16
    with pytest.raises(InputError, match="translation_code is below 16"):
        from_sequence_message(message)


@pytest.mark.parametrize("name", ["g1_bottle", "egodex"])
def test_real_recordings_are_performed(real_data, name):
    result, robot = performed(open_dataset(real_data(f"data/hands/{name}")).read(4))
    assert result.success and not robot.backend.stack.referee.fell
