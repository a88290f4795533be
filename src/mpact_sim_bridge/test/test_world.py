import numpy as np
import pytest

from mpact_core import g1
from mpact_core.kinematics import Kinematics
from mpact_planner.sentences import Known, parse
from mpact_safety.supervisor import Supervisor
from mpact_safety.whole_body import DAMPING
from mpact_sim_bridge.referee import Outcome, Referee, Relation
from mpact_sim_bridge.scene_description import SceneDescription, SceneObject, Table
from mpact_sim_bridge.scenes import Layout, open_scene
from mpact_sim_bridge.scoring import is_achieved, scene_for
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


def test_a_block_that_only_lies_in_the_tray_was_not_placed():
    world = World(Layout.random(0).with_in_tray("red", np.zeros(2)).scene(), "dex3")
    (referee := Referee(world)).watch()
    assert not (referee.placed or referee.held)


def test_the_referee_tells_in_from_on_beside_and_dropped(tracker_model):
    things = {
        "bowl": ((0.5, 0.0), "bowl"),
        "inside": ((0.5, 0.0, 0.81), "die"),
        "book": ((0.5, 0.4), "book"),
        "on top": ((0.5, 0.4, 0.83), "die"),
        "near": ((0.5, -0.15), "die"),
        "falling": ((0.95, 0.0, 0.8), "die"),
    }
    objects = tuple(SceneObject(name, *how) for name, how in things.items())
    world = World(SceneDescription((Table(),), objects), "dex3")
    supervisor, referee = Supervisor(tracker_model, engaged=True), Referee(world)
    referee.lifted |= {"inside", "on top", "near", "falling"}
    for _ in range(75):
        supervisor.observe(world.sense())
        world.tick(supervisor.decide())
    outcome = referee.outcome()
    assert {(one.name, one.relation, one.target) for one in outcome.relations} == {
        ("inside", "in", "bowl"),
        ("inside", "on", "bowl"),
        ("on top", "on", "book"),
        ("near", "beside", "bowl"),
        ("near", "beside", "inside"),
        ("near", "down", None),
    }
    assert outcome.dropped == ("falling",) and outcome.placed == ("inside", "on top")


APPLE_IN_BOWL = {"lifted": ("apple",), "relations": (Relation("apple", "in", "bowl"),)}


@pytest.mark.parametrize(
    ("scene", "sentence", "outcome", "is_right"),
    [
        ("tabletop", "Touch the RED cube", {"touched": ("red",)}, True),
        ("tabletop", "touch the red block", {"touched": ("red", "blue")}, False),
        ("tabletop", "touch the yellow block", {"touched": ("red",)}, False),
        ("tabletop", "touch the banana", {"touched": ("red",)}, False),
        ("tabletop", "pick up the red block", {"touched": ("red",), "lifted": ("red",)}, False),
        ("tabletop", "pick up the red block", {"held": ("red",)}, True),
        ("tabletop", "put the red block in the tray", {"held": ("red",)}, False),
        ("everyday", "put the apple in the bowl", APPLE_IN_BOWL, True),
        ("everyday", "put the lemon in the bowl", APPLE_IN_BOWL, False),
        ("everyday", "put the apple beside the bowl", APPLE_IN_BOWL, False),
        ("everyday", "put the apple in the cup", APPLE_IN_BOWL, False),
        ("everyday", "put the apple in the bowl and then pick up the apple", APPLE_IN_BOWL, False),
        ("everyday", "pick up the cup", {"held": ("blue cup",), "lifted": ("blue cup",)}, True),
        ("errand", "go to the desk", {}, True),
        ("flat", "wave", {}, True),
    ],
)
def test_only_the_named_object_and_the_task_asked_for_count(scene, sentence, outcome, is_right):
    steps = parse(sentence, Known(["wave_right"])).steps
    assert is_achieved(steps, Outcome(**outcome), open_scene(scene)) == is_right
    assert scene_for(steps) == scene or not is_right
