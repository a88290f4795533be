"""How well skills follow one another, and how well a velocity command is followed."""

from itertools import permutations, product
from typing import Any

import numpy as np
from tqdm import tqdm

from mpact_policy.skills.choreography import Cue
from mpact_policy.skills.driving import FASTEST, SLOWEST
from mpact_training.library.trial import SkillBench

JOGS = ("jog_forward", "jog_backward", "jog_left", "jog_right")

_QUICKEST_S = 0.04
_SWITCHES_A_RUN = 10
_JOG_S, _SWITCH_WINDOW_S = 3.0, 0.5


def random_switches(bench: SkillBench, switches: int, seed: int) -> dict[str, Any]:
    """Any skill to any other, 1 to 3 s apart, asking for the quickest transition."""
    names, rng = list(bench.library.loops), np.random.default_rng(seed)
    runs = []
    for _ in tqdm(range(-(-switches // _SWITCHES_A_RUN)), desc="switching", disable=None):
        times_s = np.cumsum([0, *rng.uniform(1, 3, _SWITCHES_A_RUN + 1)]).tolist()
        skills = rng.choice(names, _SWITCHES_A_RUN + 1, replace=False).tolist()
        cues = [
            Cue(at_s, name, transition_s=_QUICKEST_S)
            for at_s, name in zip(times_s, skills, strict=False)
        ]
        runs.append(bench.perform(cues, times_s[-1]))
    return {
        "switches": len(runs) * _SWITCHES_A_RUN,
        "switch_falls": sum(run.fell for run in runs),
        "switch_faults": [fault for run in runs for fault in run.faults],
    }


def jog_switches(bench: SkillBench) -> dict[str, Any]:
    """Each jog to each other.

    Acceleration is over all 29 joints, in the next half second and in the steady jog before.
    """
    runs, switching, steady, speeds = [], [], [], {}
    for before, after in permutations(JOGS, 2):
        cues = [Cue(0, before), Cue(_JOG_S, after, transition_s=_QUICKEST_S)]
        runs.append(run := bench.perform(cues, 2 * _JOG_S))
        jog = run.between(_JOG_S / 2, _JOG_S)
        switching.append(run.between(_JOG_S, _JOG_S + _SWITCH_WINDOW_S).acceleration_rad_s2())
        steady.append(jog.acceleration_rad_s2())
        speeds[before] = float(np.linalg.norm(jog.mean_velocity()[:2]))
    return {
        "jog_speeds_m_s": speeds,
        "jog_switch_falls": sum(run.fell for run in runs),
        "jog_switch_faults": [fault for run in runs for fault in run.faults],
        "jog_switch_acceleration_rad_s2": float(np.sqrt(np.mean(np.square(switching)))),
        "jog_acceleration_rad_s2": float(np.sqrt(np.mean(np.square(steady)))),
    }


def driving_errors(bench: SkillBench, commands: int, seed: int) -> dict[str, Any]:
    """The range's corners and random commands, each from standing; the mean over seconds 4 to 8."""
    corners = list(product(*zip(SLOWEST, FASTEST, strict=True)))
    velocities = np.concatenate(
        [corners, np.random.default_rng(seed).uniform(SLOWEST, FASTEST, (commands, 3))]
    )
    runs = [
        bench.drive(velocity, 8.0) for velocity in tqdm(velocities, desc="driving", disable=None)
    ]
    errors = np.abs([run.between(4, 8).mean_velocity() for run in runs] - velocities)
    return {
        "drive_commands": len(runs),
        "drive_falls": sum(run.fell for run in runs),
        "drive_faults": [fault for run in runs for fault in run.faults],
        "drive_worst_error_m_s": float(errors[:, :2].max()),
        "drive_worst_error_rad_s": float(errors[:, 2].max()),
    }
