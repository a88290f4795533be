"""Steps that a program sends as JSON."""

import pytest

from mpact_core.errors import InputError
from mpact_core.steps import Move, read_steps


@pytest.mark.parametrize(
    "text",
    [
        '[{"do": "move", "left_m": 1}]',
        '{"do": "move", "left_m": 1}',
        '{"understood": true, "reason": "", "steps": [{"do": "move", "left_m": 1.0}]}',
    ],
)
def test_a_list_one_step_and_a_plan_are_all_read(text):
    assert read_steps(text) == [Move(left_m=1.0)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[]", "from 1 to 50 steps"),
        ("[" * 100_000, "not valid"),
        ('[{"do": "fly"}]', "fly"),
        ('[{"do": "move", "forward": 1}]', "forward"),
        ('[{"do": "move"}]', "a move"),
        ('[{"do": "move", "forward_m": 200}]', "20 m"),
        ('[{"do": "skill", "name": "bow", "times": 2, "seconds": 3}]', "not both"),
        ('[{"do": "skill", "name": "bow", "times": 0}]', "times"),
        ('[{"do": "skill", "name": "bow", "times": 1' + "0" * 400 + "}]", "times"),
        ('[{"do": "pick", "object": " "}]', "object"),
        ('[{"do": "place", "relation": "in"}]', "target"),
        ('[{"do": "arm", "side": "left", "action": "raise", "up_m": 0.1}]', '"move"'),
    ],
)
def test_steps_that_make_no_sense_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read_steps(text)
