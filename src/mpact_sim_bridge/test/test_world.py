from types import SimpleNamespace

import numpy as np
import pytest

from mpact_core import g1
from mpact_core.kinematics import Kinematics
from mpact_safety.supervisor import Supervisor
from mpact_safety.whole_body import DAMPING
from mpact_sim_bridge.referee import Referee, is_achieved
from mpact_sim_bridge.scenes import Layout
from mpact_sim_bridge.world import World


@pytest.mark.parametrize("hands", ["dex3", "none"])
def test_mujoco_and_pinocchio_describe_one_robot(hands):
    world, kinematics = World("flat", hands), Kinematics(hands)
    joint_rad = np.random.default_rng(0).uniform(-0.5, 0.5, len(g1.JOINTS))
    world.place_robot(
        np.concatenate([[0, 0, 0, 1, 0, 0, 0], joint_rad[: len(g1.joint_names(hands))]])
    )
    kinematics.update(joint_rad)
    for body in map(world.data.body, range(1, world.model.nbody)):
        assert body.xpos == pytest.approx(kinematics.pelvis_from(body.name).translation, abs=1e-6)
    gravity_nm = kinematics.gravity_nm(joint_rad, np.array([1.0, 0, 0, 0]))
    for index, name in enumerate(g1.BODY_JOINTS):
        assert gravity_nm[index] == pytest.approx(world.data.joint(name).qfrc_bias[0], abs=1e-3)


def test_the_supervisor_alone_stands_for_a_minute_and_damping_drops_it(tracker_model):
    world = World("tabletop", "dex3")
    supervisor, referee = Supervisor(tracker_model, engaged=True), Referee(world)
    for _ in range(3000):
        supervisor.observe(reading := world.sense())
        world.tick(supervisor.decide())
        referee.watch()
    assert not (referee.fell or referee.touched or supervisor.faults)
    assert np.linalg.norm(world.robot_qpos[:2]) < 0.02
    assert reading.acceleration_m_s2 == pytest.approx([0, 0, 9.81], abs=0.3)
    for _ in range(150):
        world.tick(DAMPING)
        referee.watch()
    assert referee.fell


def test_no_training_layout_is_an_evaluation_layout():
    def layouts(**options):
        return {tuple(Layout.random(seed, **options).blocks["red"]) for seed in range(200)}

    assert len(layouts()) == 200 and not layouts() & layouts(for_training=True)


def test_only_the_named_block_and_the_task_asked_for_count():
    def score(touched=(), held=(), placed=()):
        return SimpleNamespace(touched=touched, held=held, placed=placed)

    assert is_achieved("Touch the RED block", score(["red"]))
    assert not is_achieved("touch the red block", score(["red", "blue"]))
    assert not is_achieved("touch the coloured block", score())
    assert not is_achieved("pick up the red block", score(["red"]))
    assert is_achieved("pick up the red block", score(held=["red"]))
    assert not is_achieved("pick up the red block and put it in the tray", score(held=["red"]))


def test_a_block_that_only_lies_in_the_tray_was_not_placed():
    world = World("tabletop", "dex3")
    world.reset(layout=Layout.random(0).with_in_tray("red", np.zeros(2)))
    (referee := Referee(world)).watch()
    assert not (referee.placed or referee.held)
