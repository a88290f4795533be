import json
import logging
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from mpact_bringup.cli import main
from mpact_core.errors import InputError
from mpact_core.motion import MotionClip
from mpact_data.motions import load_clips, write_corpus
from mpact_policy.model import TrackerModel
from mpact_sim_bridge.scenes import standing_qpos
from mpact_training.generated_motion import generate_clips
from mpact_training.runs.compiling import compiled
from mpact_training.runs.layers import Mlp
from mpact_training.runs.optimiser import DivergedError, Optimiser
from mpact_training.runs.ranks import Ranks
from mpact_training.runs.run import Budget, TrainingRun
from mpact_training.tracking.task import TrackingTask

ALONE = Ranks(torch.device("cpu"))
LOOPBACK = "--rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0"
SMALL = (
    "--generate 0 --threads 1 --device cpu --no-compile --robots 16 --rollouts 8 --horizon 4 "
    "--fit-windows 16 --fits 1 --model-width 32 --actor-width 48 --ppo-steps 4 --json"
)
# Each rank saves its own actor, which the command alone would not show.
RANK_SCRIPT = """
import os, sys, torch
from mpact_bringup.cli import main
from mpact_training.runs.run import TrainingRun

train = TrainingRun.train

def train_and_tell(run, learner, *rest):
    figures = train(run, learner, *rest)
    told = {"actor": learner.learned(), "starts": learner.state_dict()["starts"]}
    torch.save(told, f"{run.folder}.rank{os.environ['RANK']}")
    return figures

TrainingRun.train = train_and_tell
sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("motion") / "mine.npz"
    walk = generate_clips(0.1, kinds=["walk"])[0]
    write_corpus(path, [MotionClip("mine", "walk", walk.qpos[200:300])])
    return path


@pytest.fixture(scope="module")
def pose(clip):
    qpos = np.tile(standing_qpos("flat")[:36], (16, 1))  # too brief for balance to matter
    qpos[:, [7 + 15, 7 + 22]] = -0.5
    path = clip.parent / "pose.npz"
    write_corpus(path, [MotionClip("pose", "stand", qpos)])
    return path


@pytest.fixture(scope="module")
def skills(pose):
    out = pose.parent / "skills"
    command = f"train skills {pose} --out {out} --generate 0 --steps 40 --batch 64 --threads 1"
    assert main(command.split()) == 0
    return out


@pytest.fixture
def train(clip, tmp_path, capsys):
    def run(options, out="tracker", motion=clip):
        capsys.readouterr()
        status = main(f"train tracker {motion} --out {tmp_path / out} {SMALL} {options}".split())
        captured = capsys.readouterr()
        return json.loads(captured.out) if status == 0 else captured.err

    return run


def curve(folder, name):
    events = EventAccumulator(str(folder / "tensorboard")).Reload()
    return {event.step: event.value for event in events.Scalars(name)}


@pytest.mark.parametrize(
    "options",
    [
        "--steps 80 --fit-windows 64 --model-rate 0.01 --learning-rate 0.02",
        "--method ppo --steps 20 --robots 96 --ppo-steps 8 --averaging 0",
    ],
    ids=["model", "ppo"],
)
def test_a_new_actor_learns_to_hold_its_arms_out(train, pose, skills, tmp_path, options):
    untrained = train(f"--skills {skills} --steps 1", "untrained", pose)
    trained = train(f"--skills {skills} --randomisation 0.2 {options}", "trained", pose)
    before, after = (report["validation"]["mpjpe_local_mm"] for report in (untrained, trained))
    assert after < 0.95 * before
    assert trained["non_finite_gradients"] == 0
    assert max(curve(tmp_path / "trained.run", "actor/reward")) == trained["iterations"]


@pytest.mark.parametrize("method", ["model", "ppo"])
def test_the_shipped_tracker_is_fine_tuned_on_one_clip(train, tmp_path, method):
    options = f"--method {method} --warm-up 1 --learning-rate 1e-5 --focus"
    report = train(f"{options} --steps 3 --credit mine")
    assert report["training_clips"] == 1
    assert report["validation"]["success_rate"] == 1
    before, after = (report[key]["mpjpe_local_mm"] for key in ("validation_before", "validation"))
    assert after != before
    assert after == pytest.approx(before, rel=0.5)
    shipped, tuned = TrackerModel().bundle, TrackerModel(tmp_path / "tracker").bundle
    assert tuned.provenance["warm_start"]["id"] == shipped.id
    assert tuned.provenance["data"] == [*shipped.provenance["data"], "mine"]
    assert tuned["mode_machines"] == [5, 11, 13, 15]
    assert tuned.provenance["core_hours"] > shipped.provenance["core_hours"]
    assert tuned.files["encoder.onnx"] == shipped.files["encoder.onnx"]
    assert train(f"{options} --steps 4")["resumed_at"] == 3


def test_a_bundle_hands_its_learned_model_on_to_the_next_run(train, pose, tmp_path):
    train("--steps 40 --fit-windows 64 --model-rate 0.01", "first", pose)
    again = f"--tracker {tmp_path}/first --steps 1 --fit-windows 256"
    train(again, "coached", pose)
    train(f"{again} --model-width 40", "anew", pose)  # the kept model is of no use to it
    coached, anew = (curve(tmp_path / f"{out}.run", "model/loss")[1] for out in ("coached", "anew"))
    assert coached < 0.8 * anew
    coached, anew = (TrackerModel(tmp_path / out).bundle.provenance for out in ("coached", "anew"))
    assert (coached["training"]["warm_up"], anew["training"]["warm_up"]) == (20, 400)


def test_the_papers_form_trains_by_ppo_without_a_decoder(train, clip, tmp_path):
    paper = f"train skills {clip} --out {tmp_path}/paper --form paper --generate 0 --steps 1"
    assert main([*paper.split(), "--batch", "8"]) == 0
    assert train(f"--skills {tmp_path}/paper --method ppo --steps 2")["iterations"] == 2
    assert "decoder.onnx" not in TrackerModel(tmp_path / "tracker").bundle.files


def test_a_seed_gives_the_same_weights(train, skills, tmp_path):
    policies = []
    for out, seed in (("a", 1), ("b", 1), ("c", 2)):
        train(f"--skills {skills} --steps 2 --warm-up 0 --seed {seed}", out)
        policies.append(TrackerModel(tmp_path / out).bundle.files["policy.onnx"])
    assert policies[0] == policies[1] != policies[2]


def test_a_killed_run_resumes_from_its_checkpoint(train, clip, skills, tmp_path):
    options = f"--skills {skills} --warm-up 0"
    command = f"train tracker {clip} --out {tmp_path}/tracker {SMALL} {options} --minutes 30"
    program = "import sys; from mpact_bringup.cli import main; main(sys.argv[1:])"
    often = ["--checkpoint-minutes", "0.001"]
    checkpoint = tmp_path / "tracker.run/checkpoint.pt"
    with subprocess.Popen([sys.executable, "-c", program, *command.split(), *often]) as process:
        while process.poll() is None and not checkpoint.exists():
            time.sleep(0.02)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    saved = torch.load(checkpoint)
    done = saved["spent"]["iterations"]

    assert train(f"{options} --steps {done}")["resumed_at"] == done > 0
    for key, tensor in torch.load(checkpoint)["learner"]["learned"].items():
        assert torch.equal(tensor, saved["learner"]["learned"][key])
    assert train(f"{options} --steps {done + 2}")["iterations"] == done + 2
    assert "differs in horizon" in train(f"{options} --steps 9 --horizon 5")
    (original,) = load_clips([clip])
    write_corpus(tmp_path / clip.name, [replace(original, qpos=original.qpos[::-1])])
    assert "differs in motion" in train(f"{options} --steps 9", motion=tmp_path / clip.name)


@pytest.mark.parametrize("method", ["model", "ppo"])
def test_two_ranks_simulate_other_robots_and_learn_one_actor(clip, skills, tmp_path, method):
    script = tmp_path / "rank.py"
    script.write_text(RANK_SCRIPT)
    torchrun = f"-m torch.distributed.run --nproc-per-node 2 --local-addr 127.0.0.1 {LOOPBACK}"
    command = f"train tracker {clip} --out {tmp_path}/tracker --skills {skills} {SMALL}"
    options = f"--method {method} --steps 3 --warm-up 0"
    arguments = f"{torchrun} {script} {command} {options}".split()
    result = subprocess.run([sys.executable, *arguments], stdout=subprocess.PIPE, check=True)
    assert json.loads(result.stdout)["iterations"] == 3
    first, second = (torch.load(tmp_path / f"tracker.run.rank{rank}") for rank in (0, 1))
    assert not torch.equal(first["starts"], second["starts"])
    assert first["actor"]["actor.6.weight"].any()
    assert all(torch.equal(first["actor"][key], second["actor"][key]) for key in first["actor"])
    assert TrackerModel(tmp_path / "tracker").bundle.provenance["training"]["ranks"] == 2


def test_a_non_finite_gradient_is_reported_and_never_applied(caplog):
    network = Mlp([2, 4, 1])
    optimiser = Optimiser("toy", network, ALONE)
    before = {key: weight.clone() for key, weight in optimiser.weights.items()}
    with caplog.at_level(logging.WARNING):
        optimiser.step(network(torch.full((1, 2), torch.nan)).sum(), 0.1)
    assert "the toy's gradient is not finite in 0.weight" in caplog.text
    assert all(torch.equal(before[key], weight) for key, weight in optimiser.weights.items())
    with pytest.raises(DivergedError, match="10 times in a row"):
        for _ in range(10):
            optimiser.step(network(torch.full((1, 2), torch.nan)).sum(), 0.1)


@pytest.mark.parametrize("method", ["model", "ppo"])
def test_a_reward_that_is_not_finite_ends_the_run(train, skills, monkeypatch, tmp_path, method):
    rewards = TrackingTask.rewards
    monkeypatch.setattr(
        TrackingTask, "rewards", lambda *given: [torch.nan * x for x in rewards(*given)]
    )
    assert "gradient was not finite" in train(f"--skills {skills} --method {method} --warm-up 0")
    assert not (tmp_path / "tracker").exists()


def test_a_damaged_checkpoint_is_refused(tmp_path):
    (tmp_path / "tracker.run").mkdir()
    (tmp_path / "tracker.run/checkpoint.pt").write_bytes(b"half a file")
    with pytest.raises(InputError, match="damaged or not a checkpoint"):
        TrainingRun(tmp_path / "tracker", {}, Budget(iterations=1), 0, ALONE)


def test_mistakes_are_refused_before_any_training(train, skills, tmp_path):
    assert "is a skills bundle, but a tracker" in train(f"--tracker {skills}")
    assert "robots must be" in train("--robots 1")
    (tmp_path / "tracker").mkdir()
    (tmp_path / "tracker/notes.txt").touch()
    assert "something other than a bundle" in train("")
    assert not (tmp_path / "tracker.run").exists()


def test_training_goes_on_without_a_compiler(caplog):
    with torch._inductor.config.patch({"cpp.cxx": ("no-such-compiler",), "fx_graph_cache": False}):
        double = compiled(lambda value: 2 * value.sin(), enabled=True)
        assert torch.equal(double(torch.ones(3)), 2 * torch.ones(3).sin())
    assert "training runs uncompiled" in caplog.text
