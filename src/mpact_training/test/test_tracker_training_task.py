import mujoco
import numpy as np
import pytest
import torch

from mpact_core import g1
from mpact_core.motion import MotionClip
from mpact_policy.observation import open_loop_frames
from mpact_policy.settings import SHIPPED_TRACKER
from mpact_sim_bridge.scenes import standing_qpos
from mpact_training.generated_motion import generate_clips
from mpact_training.runs.ranks import Ranks
from mpact_training.skills.frames import QPOS, ClipFrames
from mpact_training.skills.observation import history_row, matrix_from_quat
from mpact_training.tracking.bundle import TrackerNetworks
from mpact_training.tracking.clearance import hand_overlap_m
from mpact_training.tracking.dodge import fit_dodge
from mpact_training.tracking.dynamics import Dynamics
from mpact_training.tracking.environment import Environment, Starts, moved_onto
from mpact_training.tracking.replay import Replay
from mpact_training.tracking.robots import training_model
from mpact_training.tracking.settings import TrackerTrainingSettings
from mpact_training.tracking.through_model import ModelLearner
from mpact_training.validation.policies import SkillPolicy
from mpact_training.validation.rollout import LINKS, Conditions, roll_out

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    torch.set_num_threads(1)


@pytest.fixture(scope="module")
def walk():
    return generate_clips(0.1, kinds=["walk"])[0]


@pytest.fixture(scope="module")
def networks():
    return TrackerNetworks.load(SHIPPED_TRACKER)


def environment_for(clip, networks, **changes):
    torch.manual_seed(0)
    settings = TrackerTrainingSettings(**{"robots": 16, "compile": False, **changes})
    encoder = networks.skills.codec.encoder
    return Environment([clip], encoder, networks.policy, networks.servos, settings)


@pytest.fixture(scope="module")
def environment(walk, networks):
    return environment_for(walk, networks)


@torch.no_grad()
def act(environment):
    return environment.advance(environment.policy(environment.history, environment.skill()))


def test_the_weights_recovered_from_a_bundle_give_its_graphs_outputs(environment, networks):
    history, skill = environment.history, environment.skill().detach()
    expected_rad = networks.servos.target_rad(history[0].numpy(), skill[0].numpy())
    assert networks.policy(history, skill)[0].detach().numpy() == pytest.approx(
        expected_rad, abs=1e-4
    )


def test_ankles_and_waist_are_limited_to_35_nm(environment):
    model = training_model(self_collision=False)
    for index, name in enumerate(g1.BODY_JOINTS):
        assert model.actuator(index).name == model.joint(index + 1).name == name
        if name.startswith(("waist_roll", "waist_pitch")) or "ankle" in name:
            assert (
                model.actuator_forcerange[index, 1] == environment.task.torque_limit_nm[index] == 35
            )


def test_the_skeleton_agrees_with_mujoco(environment):
    model, state = training_model(self_collision=False), environment.state[:1].clone()
    state[:, 7:36] = torch.randn(29)
    data = mujoco.MjData(model)
    data.qpos = state[0, QPOS].numpy()
    mujoco.mj_kinematics(model, data)
    links = environment.task.skeleton.links(state)
    found = np.hstack(
        [links.position_m[..., 0].T, links.rotation[..., 0].permute(2, 1, 0).flatten(1)]
    )
    for name in LINKS:
        expected = np.hstack([data.body(name).xpos - data.qpos[:3], data.body(name).xmat])
        assert np.abs(found - expected).max(axis=1).min() < 1e-5
    up = matrix_from_quat(state[:, 3:7])[:, 2]
    heights_m = environment.task.skeleton.sole_heights_m(state[:, 2], up, state[:, 7:19])
    spheres = model.geom_type == mujoco.mjtGeom.mjGEOM_SPHERE
    expected_m = data.geom_xpos[spheres, 2] - model.geom_size[spheres, 0]
    assert np.sort(heights_m[0]) == pytest.approx(np.sort(expected_m), abs=0.011)


def test_a_nominal_robot_moves_as_in_the_simulator(walk, networks):
    clip = MotionClip("stride", "walk", walk.qpos[300:340])
    environment = environment_for(clip, networks, randomisation=0.0, robots=32)
    robot = int((environment.robots.has_odometry[:, 0] & (environment.frame == 0)).nonzero()[0])
    environment.robots.delay_share[:] = 0
    for _ in range(25):
        environment.carry_on(act(environment).failed)
    assert environment.frame[robot] == 25
    simulated = roll_out(SkillPolicy(networks.servos), clip, Conditions(hands="dex3", delay_ms=0))
    assert environment.state[robot, :19].numpy() == pytest.approx(
        simulated.qpos[25, :19], abs=0.005
    )


def test_warp_and_threaded_mujoco_simulate_the_same_randomised_robots(walk, networks):
    states = []
    for simulator in ("mujoco", "warp"):
        environment = environment_for(
            walk, networks, robots=3, simulator=simulator, self_collision=False
        )
        start = environment.state
        for _ in range(3):
            act(environment)
        states.append(environment.state[:, QPOS])
    assert (states[0] - start[:, QPOS]).abs().max() > 0.05
    assert (states[0] - states[1]).abs().max() < 2e-3


def test_a_late_robot_feels_a_new_target_less_at_first(walk, networks):
    moved_rad = []
    for delay_share in (0.0, 0.75):
        environment = environment_for(walk, networks, robots=2, randomisation=0.0)
        environment.robots.delay_share[:] = delay_share
        environment.advance(environment.target_rad + 0.5 * torch.eye(29)[18])
        moved_rad.append(environment.state[:, 7 + 18])
    assert (moved_rad[0] > moved_rad[1] + 0.01).all()


def test_a_delay_of_25_ms_reaches_into_the_tick_after_next(walk, networks):
    moved_rad = {}
    for delay_share, step_rad in ((1.0, 0.5), (1.25, 0.5), (1.25, 0.0)):
        environment = environment_for(walk, networks, robots=2, randomisation=0.0)
        environment.robots.delay_share[:] = delay_share
        target_rad = environment.target_rad + step_rad * torch.eye(29)[18]
        for tick in range(2):
            environment.advance(target_rad)
            moved_rad[delay_share, step_rad, tick] = environment.state[0, 7 + 18]
    assert moved_rad[1.0, 0.5, 0] == moved_rad[1.25, 0.5, 0] == moved_rad[1.25, 0.0, 0]
    assert moved_rad[1.0, 0.5, 1] > moved_rad[1.25, 0.5, 1] > moved_rad[1.25, 0.0, 1]


def test_over_a_slope_a_robot_falls_straight_down(walk, networks):
    environment = environment_for(walk, networks, robots=32)
    assert environment.robots.floor_normal[:, 2].min() < np.cos(0.03)
    environment.state = torch.zeros(32, 71)
    environment.state[:, 2:4] = torch.tensor([3.0, 1.0])
    environment.state[:, 7:36] = environment.target_rad[:] = environment.policy.default_pose_rad
    environment.robots.encoder_bias_rad[:] = environment.robots.delay_share[:] = 0
    environment.advance(environment.target_rad)
    expected_m_s = np.tile([0, 0, -9.81 * 0.02], (32, 1))
    assert environment.state[:, 36:39].numpy() == pytest.approx(expected_m_s, abs=1e-3)


def test_the_hands_overlap_the_body_where_mujoco_finds_a_contact(environment):
    model = training_model(self_collision=True)
    data, qpos = mujoco.MjData(model), torch.zeros(300, 36)
    qpos[:, 2:4], qpos[:, 7:] = 1.0, environment.policy.default_pose_rad
    qpos[:, 7 + 15 :] += 0.25 * torch.randn(300, 14)
    qpos[:, [7 + 18, 7 + 25]] = 1.3  # hanging, beside the hips
    hands = [model.body(name).id for name in g1.WRIST_FRAME.values()]
    touches = []
    for data.qpos[:] in qpos.numpy():
        mujoco.mj_forward(model, data)
        touches.append(np.isin(model.geom_bodyid[data.contact.geom], hands).any())
    overlap_m, touches = (
        hand_overlap_m(environment.task.skeleton.links(qpos)).sum(0),
        np.array(touches),
    )
    assert 0.2 < touches.mean() < 0.8
    assert (overlap_m[touches] > 0).float().mean() > 0.9  # a few balls stand for the hand
    assert (overlap_m[~touches] < 0.02).float().mean() > 0.95


def test_a_dodge_learns_to_bend_only_the_wrist_that_is_in_the_way(environment, networks):
    clear = np.tile(standing_qpos("flat")[:36], (30, 1))
    caught = clear.copy()
    caught[:, 7 + 15 : 7 + 22] = 0.0, 0.15, 0.0, 1.4, 0, 0, 0  # the left thumb is in the thigh
    frames = ClipFrames([MotionClip("pose", "stand", qpos) for qpos in (clear, caught)], CPU)
    codec = networks.skills.codec
    dodge = fit_dodge(codec.encoder, environment.task.skeleton, frames, steps=200)
    skills = torch.tensor(
        networks.servos.skills(np.array([open_loop_frames(q[:11]) for q in (clear, caught)]))
    )
    change_rad = (codec.decoder(dodge(skills)) - codec.decoder(skills))[:, 0, :29].numpy(force=True)
    assert np.abs(change_rad[0]).max() < 0.05
    assert change_rad[1, 21] > 0.5 > 10 * np.abs(np.delete(change_rad[1], 21)).max()


def test_every_kind_of_error_lowers_the_reward(environment):
    reference = environment.frames.around(environment.frame, 0, 3).transpose(0, 1)

    def reward(column=0, error=0.0, chatter_rad=0.0):
        states = reference + error * torch.eye(71)[column]
        targets_rad = states[..., 7:36] + chatter_rad * torch.tensor([1, -1, 1])[:, None, None]
        return environment.task.rewards(states, reference, targets_rad, environment.robots)[
            0
        ].mean()

    assert 0.7 < reward() <= 1
    for column in (0, 2, 7 + 3, 7 + 18, 41):
        assert reward(column, 0.3) < reward(column, 0.1) < reward()
    assert reward(chatter_rad=2.0) < reward(chatter_rad=1.0) - 0.1 < reward() - 0.2


def test_the_gradient_is_finite_when_perfect_and_when_fallen(environment):
    reference = environment.frames.around(environment.frame, 0, 3).transpose(0, 1)
    for drop_m, survives in ((0.0, 1.0), (50.0, 0.0)):
        states = (reference - drop_m * torch.eye(71)[2]).requires_grad_()
        rewards, survival = environment.task.rewards(
            states, reference, states[..., 7:36], environment.robots
        )
        assert survival.mean().item() == pytest.approx(survives, abs=2e-3)
        assert torch.autograd.grad((rewards * survival).sum(), states)[0].isfinite().all()


def test_a_robot_that_blows_up_fails_and_starts_again(walk, networks):
    environment = environment_for(walk, networks, robots=2)
    environment.state[0] = torch.nan
    failed = environment.task.status(environment.state, environment.window()[:, 0]).failed
    assert failed.tolist() == [True, False]
    restarted, _ = environment.carry_on(failed)
    assert restarted[0]
    assert environment.state.isfinite().all()
    assert (environment.history[0] == environment.history[0, -1]).all()


def test_a_robot_cannot_feel_being_moved_onto_a_reference(environment):
    state, everyone = environment.state, torch.ones(16, 1, dtype=torch.bool)
    moved = moved_onto(state, state.roll(1, 0), everyone, everyone)

    def felt(state):
        velocity = (state[:, None, 36:39] @ matrix_from_quat(state[:, 3:7]))[:, 0]
        return torch.cat(
            [history_row(state[:, :36], state[:, 36:], state[:, 7:36], 0), velocity], 1
        )

    assert torch.equal(moved[:, :2], state.roll(1, 0)[:, :2])
    assert torch.allclose(felt(moved), felt(state), atol=1e-5)


def test_starts_favour_the_stretch_before_a_failure(environment):
    starts = Starts(environment.frames)
    starts.count(torch.full((5,), 350), torch.ones(5, dtype=torch.bool))
    drawn = starts.draw(4000)
    before, elsewhere = (((drawn >= at) & (drawn < at + 50)).sum() for at in (275, 75))
    assert before > 3 * elsewhere


def test_a_short_clip_in_focus_gets_three_starts_in_four(walk):
    frames = ClipFrames([MotionClip("mine", "walk", walk.qpos[:100]), *[walk] * 20], CPU)
    drawn = Starts(frames, focus_clips=1).draw(4000)
    assert (drawn < 100).float().mean() == pytest.approx(0.75, abs=0.03)


def test_replay_windows_are_consecutive_after_it_wraps():
    replay = Replay(capacity=8)
    for step in range(21):
        replay.add(value=torch.tensor([step, 100 + step]))
    steps, robots = replay.draw(200, 3)
    assert torch.equal(replay.read("value", steps, robots), steps + 100 * robots)
    assert (steps.min(), steps.max()) == (13, 20)


def test_a_change_can_be_read_back_from_the_state_it_leads_to(environment):
    dynamics, change = Dynamics(environment.task, 8), torch.randn(16, 70)
    after = dynamics.apply_change(environment.state, change)
    assert torch.allclose(dynamics.change_between(environment.state, after), change, atol=5e-3)


def test_corrected_rollouts_retrace_the_simulator_even_with_a_poor_model(walk):
    errors_rad = {}
    for correction in (0.0, 1.0):
        changes = {"correction": correction, "rollouts": 4, "horizon": 6, "fit_windows": 4}
        environment = environment_for(walk, TrackerNetworks.load(SHIPPED_TRACKER), **changes)
        settings = TrackerTrainingSettings(compile=False, model_width=16, **changes)
        learner = ModelLearner(environment, settings, Ranks(CPU))
        learner.iterate(0, 0.0)
        steps, chosen = torch.arange(7)[:, None].expand(7, 16), torch.arange(16)
        frame = learner.recent.read("frame", steps[0], chosen)
        reference = environment.frames.around(frame, 0, 17).transpose(0, 1)
        imagined, _ = learner.imagine(steps, chosen, reference)
        error = imagined - learner.replay.read("state", steps, chosen)
        errors_rad[correction] = error[-1, :, 7:36].abs().amax(1).median()
    assert errors_rad[1.0] < 0.005
    assert errors_rad[0.0] > 0.05
