"""The flow's examples: the states that the robot passed through while playing the library."""

from dataclasses import dataclass

import numpy as np
from tqdm import trange

from mpact_core.arrays import Floats, Ints
from mpact_core.motion import QPOS_SIZE, QUAT, placed
from mpact_core.rotations import quat_from_matrix
from mpact_planner.language import HISTORY_STATES, PLAN_TICKS, history_rows
from mpact_policy.model import TrackerModel
from mpact_policy.observation import SKILL_SIZE, WINDOW_FRAMES
from mpact_policy.skills.choreography import Choreography, Cue
from mpact_policy.skills.library import STAND, Loop
from mpact_policy.skills.sources import Looping
from mpact_training.library.trial import SkillBench

_SKILLS_A_RUN = 8
_DISTURBANCE = 0.4  # of two spectral directions, so that the planner sees the way back too


@dataclass(frozen=True)
class Rollouts:
    """One row a tick. Examples are the ticks with a whole history behind them."""

    rows: Floats
    skills: Ints  # which loop was playing
    next_ticks: Ints  # where in that loop the next tick was
    examples: Ints


def roll_out(bench: SkillBench, runs: int, rng: np.random.Generator) -> Rollouts:
    """Play random skills under random steering, and note each state with its place in the loop."""
    names, stack = list(bench.library.loops), bench.stack
    states, labels, examples = [], [], list[int]()
    for _ in trange(runs, desc="rollouts", disable=None):
        cues, time_s = [], 0.0
        for name in rng.choice(names, _SKILLS_A_RUN, replace=False).tolist():
            if rng.random() < 0.35:  # most instructions are given to a standing robot
                cues.append(Cue(time_s, STAND))
                time_s += 2.0
            cues.append(Cue(time_s, name))
            time_s += rng.uniform(3, 5)
        for at_s in np.arange(1, time_s - 1, 0.7).tolist():
            old = dict.fromkeys(cues[-1].steer, 0.0)
            new = {f"d{index}": rng.normal(0, _DISTURBANCE) for index in rng.choice(SKILL_SIZE, 2)}
            cues.append(Cue(at_s, steer=old | new))
        stack.reset(0)
        stack.start_playing(Choreography(sorted(cues, key=lambda cue: cue.at_s), time_s))
        for tick, _ in enumerate(stack.ticks(int(time_s * 1e9))):
            if not isinstance(source := stack.arbiter.player.blender.source, Looping):
                break  # a fault ended the run
            states.append(history_rows([stack.state])[0])
            labels.append(
                (
                    names.index(source.name),
                    round(source.phase * len(bench.library.loops[source.name].skills)),
                )
            )
            examples += [len(states) - 1] * (tick >= HISTORY_STATES)
    skills, next_ticks = np.transpose(labels)
    return Rollouts(np.array(states, np.float32), skills, next_ticks, np.array(examples))


def skill_plans(loop: Loop) -> Floats:
    """(ticks, 30, 64): the plan from each tick of the loop."""
    return loop.skills.take(
        np.arange(len(loop.skills))[:, None] + np.arange(PLAN_TICKS), axis=0, mode="wrap"
    )


def frame_plans(model: TrackerModel, loop: Loop) -> Floats:
    """(ticks, 40, 36): the same as frames, each seen from its first, for the paper's comparison."""
    frames = model.frames(loop.skills)[:, :2].astype(np.float64)
    x_axis, y_axis = frames[..., 32:35], frames[..., 35:38]
    quat_wxyz = quat_from_matrix(np.stack([x_axis, y_axis, np.cross(x_axis, y_axis)], axis=-1))
    pairs = np.concatenate([frames[..., 29:32], quat_wxyz, frames[..., :29]], axis=-1)
    origin, length = np.eye(QPOS_SIZE)[QUAT.start], PLAN_TICKS + WINDOW_FRAMES
    path = [origin]
    for tick in range(
        -2, len(pairs) + length
    ):  # each step is that from a window's first frame to its second
        first, second = pairs[tick % len(pairs)]
        path.append(placed(second[None], first, path[-1])[0])
    qpos = np.array(path[1:])
    return np.array(
        [placed(qpos[tick : tick + length], qpos[tick], origin) for tick in range(len(pairs))]
    )
