"""Running episodes, and counting how they ended."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from statistics import median
from typing import Any

import numpy as np
from tqdm import tqdm

from mpact import TaskResult
from mpact_core import g1
from mpact_core.errors import InputError
from mpact_core.steps import Go, Pick, Place, Step
from mpact_eval.tasks.ablations import Ablation, Disturbance, prepare
from mpact_eval.tasks.episodes import TaskTrial
from mpact_eval.tasks.simulators import ScoredRobot
from mpact_planner.context import AnnouncedDecision
from mpact_sim_bridge.backend import InProcessBackend
from mpact_sim_bridge.scoring import is_achieved, wrong_objects

_TIME_LIMIT_S = 180.0
_LASTING_S = 1.0  # the referee looks this long after the robot has answered
_STILL_RAD = 0.05


@dataclass(frozen=True)
class Ending:
    """How one episode went."""

    seed: int
    named: str
    sentence: str
    ending: str  # the robot's own words
    success: bool
    false_done: bool
    wrong_object: bool
    fell: bool
    touched_table: bool
    abstained: bool
    touched: tuple[str, ...]
    task_s: float
    primitives: int
    unmet: tuple[str, ...]  # of a scene file's conditions


def evaluate_task(
    scored: ScoredRobot, episodes: Iterable[TaskTrial], ablation: Ablation | None = None
) -> dict[str, Any]:
    """Success is: the robot says done, the referee agrees, and there was no fall.

    With the named object absent, success is to decline and not to move an arm.
    """
    if ablation not in (None, "absent", "other-colour") and not scored.stack:
        raise InputError(f"the ablation {ablation} runs only without --ros and --emulator")
    decisions: list[AnnouncedDecision] = []
    if isinstance(backend := scored.robot.backend, InProcessBackend):
        backend.on_decision = decisions.append
    endings = []
    for episode in tqdm(episodes, unit="episode", disable=None):
        if ablation == "absent":
            episode = replace(episode, scene=episode.scene.without(episode.target))
        begin(scored, episode)
        disturb = prepare(ablation, scored.stack, episode) if scored.stack else lambda: None
        endings.append(_carry_out(scored, episode, disturb, is_absent=ablation == "absent"))
    report = summary(endings)
    if scored.stack:
        moves = [one for one in decisions if not one.decision.done]
        ranks = [[*map(id, one.decision.candidates)].index(id(one.chosen)) for one in moves]
        report["candidates_out_of_reach"] = sum(ranks)
    return report


def evaluate_in_a_row(scored: ScoredRobot, episode: TaskTrial, count: int) -> dict[str, Any]:
    """Carry one object from table to table and back, with no reset, until that fails."""
    if not scored.stack:
        raise InputError("--in-a-row runs only without --ros and --emulator")
    begin(scored, episode)
    world, thing, endings = scored.stack.world, episode.target, []
    tables = list(zip(episode.places, episode.scene.tables, strict=True))
    for number in tqdm(range(count), unit="fetch", disable=None):
        (start, _), (end, table) = tables[number % 2], tables[1 - number % 2]
        sentence = f"go to the {start}, pick up the {thing}, go to the {end} and put it down"
        steps: list[Step] = [Go(start), Pick(thing), Go(end), Place("down")]
        ending = _carry_out(scored, replace(episode, sentence=sentence, steps=steps), lambda: None)
        if ending.success and not table.covers(world.object_position_m(thing)):
            ending = replace(ending, success=False, false_done=True)
        endings.append(ending)
        if not ending.success:
            break
    return {"in_a_row": sum(ending.success for ending in endings), **summary(endings)}


def begin(scored: ScoredRobot, episode: TaskTrial) -> None:
    """Load an episode's scene, and give the robot its places."""
    scored.robot.reset(episode.seed, episode.scene)
    scored.make_ready()
    for name, pose in episode.places.items():
        scored.robot.teach_place(name, pose.in_degrees)


def summary(endings: list[Ending]) -> dict[str, Any]:
    """Rates run from 0 to 1, and the rest are counts."""

    def count(has: Callable[[Ending], bool]) -> int:
        return sum(map(has, endings))

    times_s = [ending.task_s for ending in endings if ending.success]
    return {
        "episodes": len(endings),
        "success_rate": len(times_s) / len(endings),
        "falls": count(lambda ending: ending.fell),
        "false_done": count(lambda ending: ending.false_done),
        "wrong_object": count(lambda ending: ending.wrong_object),
        "touched_table": count(lambda ending: ending.touched_table),
        "abstentions": count(lambda ending: ending.abstained),
        "median_task_s": round(median(times_s), 2) if times_s else None,
        "primitives_per_episode": sum(ending.primitives for ending in endings) / len(endings),
        "failures": [
            {key: value for key, value in asdict(ending).items() if value is not False}
            for ending in endings
            if not ending.success
        ],
    }


def _carry_out(
    scored: ScoredRobot, episode: TaskTrial, disturb: Disturbance, *, is_absent: bool = False
) -> Ending:
    robot = scored.robot
    start = robot.state()
    result = robot.do(episode.sentence, wait=False)
    _finish(scored, result, disturb, start.time_s + _TIME_LIMIT_S)
    end = robot.state()
    robot.sleep(_LASTING_S)
    outcome = scored.outcome()
    is_true = not is_absent and is_achieved(episode.steps, outcome, episode.scene)
    if is_absent:
        moved_rad = np.subtract([*end.joint_rad.values()], [*start.joint_rad.values()])[g1.ARMS]
        is_right = result.abstained and not outcome.touched and abs(moved_rad).max() < _STILL_RAD
    else:
        is_right = result.success and is_true
    return Ending(
        seed=episode.seed,
        named=episode.target,
        sentence=episode.sentence,
        ending=result.reason,
        success=bool(is_right and not outcome.fell),
        false_done=result.success and not is_true,
        wrong_object=bool(
            outcome.touched if is_absent else wrong_objects(episode.steps, outcome, episode.scene)
        ),
        fell=outcome.fell,
        touched_table=outcome.touched_table,
        abstained=result.abstained,
        touched=outcome.touched,
        task_s=round(end.time_s - start.time_s, 2),
        primitives=result.primitives,
        unmet=outcome.unmet,
    )


def _finish(scored: ScoredRobot, result: TaskResult, disturb: Disturbance, limit_s: float) -> None:
    if stack := scored.stack:
        while not result.is_over and stack.state.stamp_ns < limit_s * 1e9:
            stack.tick()
            disturb()
        scored.robot.cancel(result)
    scored.robot.wait(result)
