import json

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from mpact_bringup.cli import main
from mpact_core import g1
from mpact_core.bundle import Bundle
from mpact_core.errors import InputError
from mpact_core.motion import MotionClip
from mpact_core.state import RobotState
from mpact_policy import observation as deployed
from mpact_policy.model import TrackerModel
from mpact_policy.observation import FRAME_SIZE, SKILL_SIZE
from mpact_training.generated_motion import generate_clips
from mpact_training.skills import observation as twin
from mpact_training.skills.codec import SkillSpace
from mpact_training.skills.corpus import MotionCorpus
from mpact_training.skills.denoiser import (
    LEVELS,
    CompactDenoiser,
    PaperDenoiser,
    spectral_directions,
)
from mpact_training.skills.frames import ClipFrames
from mpact_training.skills.settings import SkillTrainingSettings
from mpact_training.skills.train import SkillNetworks

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="module")
def walk():
    return generate_clips(0.1, seed=1, kinds=["walk"])[0]


def random_qpos(rng, count):
    quat_wxyz = Rotation.random(count, rng).as_quat(scalar_first=True)
    return np.hstack([rng.normal(0, 0.25, (count, 3)), quat_wxyz, rng.normal(size=(count, 29))])


@pytest.mark.parametrize("mode", ["odometry", "heading", "open_loop"])
@pytest.mark.parametrize("seed", range(6))
def test_training_sees_what_the_robot_sees(mode, seed):
    rng = np.random.default_rng(seed)
    qpos, reference = random_qpos(rng, 1), random_qpos(rng, 11)
    qvel, last_rad, default_rad = (rng.normal(size=size) for size in ((1, 35), (1, 29), 29))
    joints = [np.pad(part, (0, 14)) for part in (qpos[0, 7:], qvel[0, 6:], last_rad[0])]
    state = RobotState(
        stamp_ns=0,
        pelvis_quat_wxyz=qpos[0, 3:7],
        gyro_rad_s=qvel[0, 3:6],
        acceleration_m_s2=np.zeros(3),
        joint_rad=joints[0],
        joint_rad_s=joints[1],
        joint_nm=np.zeros(len(g1.JOINTS)),
        pelvis_position_m=qpos[0, :3],
        last_target_rad=joints[2],
        following=True,
    )
    frames = deployed.anchored_frames(reference[1:], *deployed.anchor(mode, state, reference[0]))
    row = deployed.history_row(state, default_rad)

    qpos, reference, *rest = map(torch.tensor, (qpos, reference, qvel, last_rad, default_rad))
    flags = torch.tensor([[mode == "odometry"]]), torch.tensor([[mode != "open_loop"]])
    anchor = twin.anchor(qpos, reference[:1], *flags)
    assert twin.anchored_frames(reference[None, 1:], *anchor)[0].numpy() == pytest.approx(frames)
    assert twin.history_row(qpos, *rest)[0].numpy() == pytest.approx(row)


def denoiser_inputs(denoiser, count):
    context = torch.randn(count, denoiser.context_frames, FRAME_SIZE)
    return context, torch.randn(count, denoiser.future_frames, FRAME_SIZE)


@pytest.mark.parametrize("form", [CompactDenoiser, PaperDenoiser])
def test_the_response_is_exact_for_any_skill_and_any_size_of_step(form):
    denoiser = form().requires_grad_(False)
    inputs = (*denoiser_inputs(denoiser, LEVELS), torch.arange(LEVELS))
    response = denoiser.response(*inputs)
    for size in (0.5, 100.0):
        skill, step = size * torch.randn(2, LEVELS, SKILL_SIZE)
        change = denoiser.denoised(*inputs, skill + step) - denoiser.denoised(*inputs, skill)
        error = change.flatten(1) - (response @ step[..., None])[..., 0]
        assert (error.norm(dim=1) < 1e-4 * change.flatten(1).norm(dim=1)).all()


@pytest.mark.parametrize("form", [CompactDenoiser, PaperDenoiser])
def test_each_eigenvalue_is_the_measured_response_along_its_direction(form):
    denoiser = form().requires_grad_(False)
    context, future = denoiser_inputs(denoiser, 6)
    directions, responses = spectral_directions(denoiser.response_gram(context, future))
    assert torch.allclose(directions @ directions.T, torch.eye(SKILL_SIZE).double(), atol=1e-9)
    assert (responses.diff() <= 0).all()
    inputs = context, denoiser.alpha_sigma[0, 0] * future, torch.zeros(6, dtype=torch.long)
    skill = torch.randn(6, SKILL_SIZE)
    for index in (0, 20, 63):
        steered = denoiser.denoised(*inputs, skill + directions[index].float())
        measured = (steered - denoiser.denoised(*inputs, skill)).square().sum((1, 2)).mean()
        assert measured.item() == pytest.approx(responses[index].item(), rel=1e-2)


@pytest.mark.parametrize(
    ("form", "objective", "shaping"),
    [
        ("compact", "prediction", {"prediction", "reconstruction", "spread"}),
        ("compact", "reconstruction", {"reconstruction", "spread"}),
        ("paper", "prediction", {"prediction", "spread"}),
        ("paper", "reconstruction", {"reconstruction", "spread"}),
    ],
)
def test_the_settings_decide_which_losses_shape_the_encoder(walk, form, objective, shaping):
    networks = SkillNetworks(SkillTrainingSettings(form=form, objective=objective))
    weight = next(networks.codec.encoder.parameters())
    losses = networks.losses(networks.sample(ClipFrames([walk], CPU), 8))
    reaching = {
        name
        for name, loss in losses.items()
        if torch.autograd.grad(loss, weight, retain_graph=True, materialize_grads=True)[0].any()
    }
    assert reaching == shaping


def test_a_window_never_reads_from_the_next_clip(walk):
    first, second = (MotionClip(name, "walk", walk.qpos[:5]) for name in "ab")
    frames = ClipFrames([first, second], CPU)
    found = frames.around(torch.tensor([3, 5]), -1, 3)[..., :36].numpy()
    assert found == pytest.approx(walk.qpos[[[2, 3, 4, 4], [0, 0, 1, 2]]], abs=1e-6)


def test_no_variant_of_a_validation_take_is_trained_on(walk):
    clips = [
        MotionClip(f"take{n}.{piece}", "run", walk.qpos[:30]) for n in range(40) for piece in "01"
    ]
    corpus = MotionCorpus.gather(clips, 0, seed=0)
    assert corpus.held_out
    assert len(corpus.training) > 2 * len(clips)
    assert not {clip.take for clip in corpus.training} & {clip.take for clip in corpus.validation}


def test_a_few_clips_are_all_trained_on_and_the_report_says_so(walk):
    corpus = MotionCorpus.gather([walk], 0, seed=0)
    assert walk in corpus.training
    assert corpus.summary()["validation_held_out"] is False


def test_nothing_to_train_on_is_refused(walk):
    with pytest.raises(InputError, match="nothing to train on"):
        MotionCorpus.gather([], 0, seed=0)
    with pytest.raises(InputError, match="blink is shorter than one skill"):
        MotionCorpus.gather([MotionClip("blink", "other", walk.qpos[:4])], 0, seed=0)


def test_skills_are_learned_from_generated_motion_alone(tmp_path, capsys):
    out = tmp_path / "skills"
    command = f"train skills --out {out} --generate 0.5 --steps 120 --batch 64 --threads 1 --json"
    assert main(command.split()) == 0
    report = json.loads(capsys.readouterr().out)
    figures = report["validation"]
    assert figures["prediction"] < 0.6 * figures["prediction_with_wrong_skill"]
    assert figures["next_pose_error_rad"] < 0.15
    assert (tmp_path / "skills.run/skill_space.png").read_bytes().startswith(b"\x89PNG")

    bundle = Bundle.load(out, "skills")
    assert bundle.provenance["data"] == ["motion generated by mpact"]
    space, skill = SkillSpace.load(bundle), torch.randn(3, SKILL_SIZE)
    frames = bundle.graph("decoder")(skill=skill.numpy())[0]
    assert space.codec.decoder(skill).detach().numpy() == pytest.approx(frames, abs=1e-4)


def test_the_shipped_decoder_draws_what_the_encoder_was_given(walk):
    model, qpos = TrackerModel(), walk.qpos[300:311]
    frames = deployed.anchored_frames(
        qpos[1:], qpos[0, :3] * (1, 1, 0), qpos[0, 3:7] * (1, 0, 0, 1)
    )
    drawn = model.bundle.graph("decoder")(skill=model.skill(frames)[None])[0][0]
    assert np.abs(drawn - frames)[0].mean() < 0.03
    directions = np.array(model.bundle["spectral_directions"])
    assert directions @ directions.T == pytest.approx(np.eye(SKILL_SIZE), abs=1e-4)
