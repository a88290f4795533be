import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpact_core.errors import InputError
from mpact_policy.messages import from_perform_goal, to_perform_goal
from mpact_policy.skills.choreography import Choreography, Cue, read_choreography
from mpact_policy.skills.library import Control
from mpact_policy.skills.steering import Steering

CLEAN = "seconds: 5\ncues:\n  - {at: 0, skill: walk_left}\n  - {at: 1.5, steer: {arms_out: 1}}\n"
EXPECTED = Choreography([Cue(0, "walk_left"), Cue(1.5, steer={"arms_out": 1})], 5)


def read(folder, text):
    (path := folder / "dance.yaml").write_bytes(text.encode())
    return read_choreography(path)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.upper(),
        "\ufeff# My dance\n\n" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("_", " "),
        CLEAN + "  -\n",
        CLEAN.replace(": 5", ": 005").replace("1.5", "01.50"),
    ],
)
def test_ordinary_variations_read_the_same(tmp_path, text):
    assert from_perform_goal(to_perform_goal(read(tmp_path, text))) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("1.5", "1,5"), "unknown key of a cue"),
        (CLEAN.replace("at: 0", "at: 2"), "order of their times"),
        (CLEAN.replace("1.5", "1.5 s"), "at must be a number"),
        (CLEAN.replace("seconds: 5", "seconds: 1"), "comes after the end"),
        (CLEAN.replace("out: 1", "out: .nan"), "arms_out must be finite"),
        (CLEAN.replace("skill", "skil"), "'skil'; the choices are"),
        ("", "it is empty"),
        ("seconds: 3", "needs a list of cues"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_times_with_leading_zeros_are_decimal_and_a_length_can_be_given(tmp_path):
    text = "cues: [{at: 08, skill: bow}, {at: 010, skill: wave}, {at: 1:30, skill: stand}]"
    choreography = read(tmp_path, text)
    assert [cue.at_s for cue in choreography.cues] == [8, 10, 90]
    assert choreography.lasting(10) == Choreography([Cue(8, "bow")], 10)


@given(st.integers(0, len(CLEAN)), st.text("{}[]:,-&*!?'\n atskil0", max_size=6))
def test_any_edit_gives_a_choreography_or_a_message(tmp_path_factory, at, inserted):
    try:
        assert read(tmp_path_factory.getbasetemp(), CLEAN[:at] + inserted + CLEAN[at:]).cues
    except InputError as error:
        assert "dance.yaml" in str(error)


@given(st.lists(st.floats(-100, 100), min_size=4, max_size=4))
def test_steering_ramps_and_keeps_to_its_ranges_and_its_budget(amounts):
    steering = Steering({f"d{index}": Control(np.eye(64)[index], -0.5, 1.0) for index in range(4)})
    steering.set({f"d{index}": amount for index, amount in enumerate(amounts)})
    offsets = np.array([np.zeros(64), *(steering.next() for _ in range(60))])
    assert np.abs(np.diff(offsets, axis=0)).max() < 0.03
    assert offsets.min() >= -0.5 and offsets.max() <= 1 and np.abs(offsets[-1]).sum() <= 2 + 1e-9
    assert offsets[-1, :4].tolist() == [steering.wanted.get(f"d{index}", 0) for index in range(4)]
