"""Trials of what a client can do to the running stack: ask for too much, or vanish."""

import math
import signal
import subprocess
import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
from mpact_msgs.action import Perform

from mpact_core.motion import QPOS_SIZE, QUAT
from mpact_eval.trials.live_site import LiveSite
from mpact_eval.trials.process_trials import ProcessTrial
from mpact_node import interface
from mpact_node.messages import to_sequence
from mpact_policy.messages import to_perform_goal
from mpact_policy.skills.choreography import Choreography, Cue

_STILL_M = 0.05  # in a second


def _plays_a_thousand_cues(site: LiveSite) -> None:
    skills = "march", "wave_left", "walk_forward", "bow"
    cues = [Cue(0.005 * i, skills[i % len(skills)], steer={"arms_out": i % 2}) for i in range(1000)]
    goal = site.client.start(interface.PERFORM, to_perform_goal(Choreography(cues, seconds=6)))
    result = site.client.finish(goal)
    site.expect(lambda: result.finished, f"that it plays to its end, not '{result.message}'")
    _expect_undisturbed(site)


def _takes_the_largest_clip(site: LiveSite) -> None:
    """The largest that the action's type lets any client send."""
    types = dict(
        zip(Perform.Goal.get_fields_and_field_types(), Perform.Goal.SLOT_TYPES, strict=True)
    )
    qpos = np.zeros((types["clip_qpos"].maximum_size // QPOS_SIZE, QPOS_SIZE))
    qpos[:, QUAT.start] = 1
    goal = to_perform_goal(Choreography([Cue(skill="long")]))
    goal.clip_name, goal.clip_qpos = "long", to_sequence(qpos)
    result = site.client.finish(site.client.start(interface.PERFORM, goal))
    site.expect(lambda: "lies down" in result.message, f"a refusal, not '{result.message}'")
    _expect_undisturbed(site)


def _stands_once_its_client_is_gone(number: signal.Signals, site: LiveSite) -> None:
    command = [sys.executable, "-m", "mpact_bringup", "skill", "walk_forward", "--seconds", "600"]
    start_m = site.truth("pelvis_m")
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as client:
        try:
            site.expect(lambda: math.dist(site.truth("pelvis_m"), start_m) > 0.5, "a walk", 60)
        finally:
            client.send_signal(number)
    site.pause(1.0)
    _expect_undisturbed(site)


def _expect_undisturbed(site: LiveSite) -> None:
    """It comes to a stand, and the supervisor has had no cause to step in."""
    site.expect_standing()
    stopped_m = site.truth("pelvis_m")
    site.pause(1.0)
    site.expect(lambda: math.dist(site.truth("pelvis_m"), stopped_m) < _STILL_M, "a stand")
    site.expect(lambda: site.status.mode == "tracking", "no fault")


def client_trials() -> Iterator[ProcessTrial]:
    """All of them."""
    yield ProcessTrial("thousand_cues", _plays_a_thousand_cues)
    yield ProcessTrial("oversize_clip", _takes_the_largest_clip)
    for name, number in (("hang_up_client", signal.SIGHUP), ("kill_client", signal.SIGKILL)):
        yield ProcessTrial(name, partial(_stands_once_its_client_is_gone, number))
