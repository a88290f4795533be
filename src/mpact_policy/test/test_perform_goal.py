"""The action's bounds are the limits that the manual states."""

import numpy as np
import pytest
from mpact_msgs.action import Perform

from mpact_core.errors import InputError
from mpact_core.motion import MotionClip
from mpact_policy.messages import from_perform_goal, to_perform_goal
from mpact_policy.skills.choreography import Choreography, Cue


def with_clip(frames):
    clip = MotionClip("long", "", np.tile(np.eye(36)[3], (frames, 1)))
    return Choreography([Cue(skill="long")] * 1000, clips={"long": clip})


def test_the_largest_goal_is_carried_and_no_client_can_send_a_larger():
    received = from_perform_goal(to_perform_goal(with_clip(150 * 50 + 1)))
    assert (len(received.cues), len(received.clips["long"])) == (1000, 7501)
    with pytest.raises(InputError, match="longer than 150 s"):
        to_perform_goal(with_clip(7502))
    types = Perform.Goal.get_fields_and_field_types()
    assert types["clip_qpos"] == f"sequence<double, {7501 * 36}>"
    assert types["cues"] == "sequence<mpact_msgs/Cue, 1000>"
