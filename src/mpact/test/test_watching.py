"""What `Robot` tells of a simulation without commanding it."""

import numpy as np
import pytest

import mpact
from mpact_core import g1


@pytest.fixture(scope="module")
def robot():
    with mpact.simulate(scene="flat") as robot:
        yield robot


def test_a_listener_hears_every_tick_and_how_each_task_ends(robot):
    states, references, phases = [], {}, {}
    robot.listen(mpact.Listener(states.append, references.__setitem__, on_tasks=phases.update))
    first = robot.do([mpact.steps.Skill("march")], wait=False)
    robot.sleep(0.2)
    assert [*phases.values()] == ["under_way"]
    second = robot.do("raise your right hand")
    assert robot.tasks() == [first, second] and [*phases.values()] == ["failed", "succeeded"]
    assert set(np.diff([state.stamp_ns for state in states])) == {g1.TICK_NS}
    arm = g1.ARM["right"]
    assert references[states[-1].stamp_ns][arm] == pytest.approx(states[-1].joint_rad[arm], abs=0.2)


def test_a_push_moves_the_robot_and_has_a_limit(robot):
    qpos = robot.backend.stack.world.data.qpos
    with pytest.raises(mpact.MpactError, match="at most 3 m/s"):
        robot.push([3, 1, 0])
    start_m = qpos[1]
    robot.push([0, 0.8, 0])
    assert robot.wait_until(lambda: qpos[1] > start_m + 0.02, timeout_s=60)
