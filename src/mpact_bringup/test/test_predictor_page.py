"""The way from episodes to a predictor in docs/predictors.md, command by command."""

import json
import re
import shlex
from itertools import pairwise
from pathlib import Path

import numpy as np

from mpact_core.hand import HandState
from mpact_core.paths import minimum_jerk
from mpact_data.episodes import Episode

PAGE = Path(__file__).parents[3] / "docs" / "predictors.md"
WAYPOINTS_M = np.array([[0.25, -0.2, 0.1], [0.33, -0.12, 0.12], [0.33, -0.12, 0.22]])


def reach_and_lift(rng):
    waypoints_m = WAYPOINTS_M + rng.normal(0, 0.004, WAYPOINTS_M.shape)
    legs = [a + np.outer(minimum_jerk(16), b - a) for a, b in pairwise(waypoints_m)]
    position_m = np.concatenate([np.pad(leg, ((8, 8), (0, 0)), "edge") for leg in legs])
    frames = len(position_m)
    return HandState(position_m, np.tile(np.eye(3), (frames, 1, 1)), np.full((frames, 1), 0.1))


def teleoperated(folder, run_mpact):
    rng = np.random.default_rng(0)
    for number in range(24):
        hand = reach_and_lift(rng)
        episode = Episode("lift", "right", "real", 30, hand, hand, np.ones(len(hand), bool), {})
        episode.save(folder.with_name("raw") / f"{number}.npz")
    assert run_mpact("data", "export", folder.with_name("raw"), "--out", folder).returncode == 0


def test_the_page_leads_from_recordings_to_a_running_predictor(run_mpact, tmp_path):
    teleoperated(tmp_path / "my_episodes", run_mpact)
    reports = []
    for command in re.findall(r"^mpact (.* my_.*)$", PAGE.read_text(), re.MULTILINE):
        briefly = ["--steps", 300] * command.startswith("train")
        finished = run_mpact(*shlex.split(command), *briefly, "--json", cwd=tmp_path)
        assert finished.returncode == 0, (command, finished.stdout, finished.stderr)
        reports.append(json.loads(finished.stdout))
    _, _, replayed, trained, ran = reports
    assert trained["episodes"] == 24 and (tmp_path / "hands.png").exists()
    assert replayed["outcome"] == ran["outcome"] == "done"
    assert replayed["primitives"] == ran["primitives"] == len(WAYPOINTS_M) - 1
