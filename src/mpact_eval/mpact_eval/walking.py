"""How exactly the robot walks by a distance, and how reliably it docks at a table."""

import math
from collections.abc import Mapping
from statistics import median
from typing import Any

import numpy as np
from tqdm import tqdm

from mpact_core import g1
from mpact_core.floor_pose import FloorPose, yaw_of
from mpact_core.steps import Go, Move, Pick
from mpact_eval.tasks.episodes import object_episode
from mpact_eval.tasks.evaluation import begin
from mpact_eval.tasks.simulators import scored_robot
from mpact_sim_bridge.objects.catalogue import Catalogue
from mpact_sim_bridge.random_scenes import TABLE_HEIGHTS_M, is_in_reach
from mpact_sim_bridge.world import World

_RESTING_S = 1.5
_ALLOWED_M, _ALLOWED_SHARE, _ALLOWED_DEG = 0.04, 0.03, 3.0


def evaluate_moves(seeds: range, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Success is to come to rest within 4 cm or 3%, and 3 degrees, of what was asked for."""
    rows: list[dict[str, Any]] = []
    with scored_robot("in-process", {**parameters, "scene": "flat"}) as scored:
        assert scored.stack
        robot, world = scored.robot, scored.stack.world
        for seed in tqdm(seeds, unit="move", disable=None):
            robot.reset(seed)
            move, start = _random_move(seed), _true_pose(world)
            result = robot.do([move])
            robot.sleep(_RESTING_S)
            wanted = FloorPose(move.forward_m, move.left_m, math.radians(move.turn_deg))
            error = start.moved(wanted).step_to(_true_pose(world))
            error_m, error_deg = math.hypot(error.x_m, error.y_m), abs(math.degrees(error.yaw_rad))
            allowed_m = max(_ALLOWED_M, _ALLOWED_SHARE * math.hypot(move.forward_m, move.left_m))
            is_exact = error_m <= allowed_m and error_deg <= _ALLOWED_DEG
            rows.append(
                {
                    "seed": seed,
                    "move": str(move),
                    "ending": result.reason,
                    "error_m": error_m,
                    "error_deg": error_deg,
                    "success": result.success and is_exact,
                    "fell": scored.outcome().fell,
                }
            )
    errors = {key: [row[key] for row in rows] for key in ("error_m", "error_deg")}
    return _summary(rows) | {
        **{f"median_{key}": median(values) for key, values in errors.items()},
        **{f"worst_{key}": max(values) for key, values in errors.items()},
    }


def evaluate_docking(
    seeds: range, catalogue: Catalogue, parameters: Mapping[str, Any]
) -> dict[str, Any]:
    """Success is to stand with the named object in a hand's reach, having touched nothing."""
    rows: list[dict[str, Any]] = []
    with scored_robot("in-process", {**parameters, "scene": "flat"}) as scored:
        assert scored.stack
        robot, world = scored.robot, scored.stack.world
        for seed in tqdm(seeds, unit="docking", disable=None):
            episode = object_episode("fetch", seed, catalogue, TABLE_HEIGHTS_M)
            begin(scored, episode)
            start_s, result = (
                robot.state().time_s,
                robot.do([Go("desk"), Pick(episode.target)], wait=False),
            )
            while not (result.is_over or result.steps_done):
                robot.sleep(g1.TICK_S)
            robot.cancel(result)
            outcome = scored.outcome()
            target_m = _true_pose(world).seen(world.object_position_m(episode.target))
            height_m = episode.scene.tables[0].height_m
            is_near = any(is_in_reach(target_m, height_m, side) for side in g1.SIDES)
            rows.append(
                {
                    "seed": seed,
                    "ending": result.reason,
                    "target_m": target_m.round(2).tolist(),
                    "seconds": robot.state().time_s - start_s,
                    "touched_table": outcome.touched_table,
                    "success": bool(result.steps_done and is_near and not outcome.touched_table),
                    "fell": outcome.fell,
                }
            )
    return _summary(rows) | {
        "touched_table": sum(row["touched_table"] for row in rows),
        "median_s": median(row["seconds"] for row in rows),
    }


def _random_move(seed: int) -> Move:
    """In turn: 0.1 to 3 m forward or back, as far to a side, and 10 to 180 degrees."""
    rng = np.random.default_rng(seed)
    sign, distance_m = float(rng.choice([-1, 1])), round(0.1 * 30 ** rng.random(), 2)
    turn_deg = float(rng.integers(10, 181))
    moves = Move(sign * distance_m), Move(0.0, sign * distance_m), Move(turn_deg=sign * turn_deg)
    return moves[seed % len(moves)]


def _true_pose(world: World) -> FloorPose:
    qpos = world.robot_qpos
    return FloorPose(float(qpos[0]), float(qpos[1]), yaw_of(qpos[3:7]))


def _summary(rows: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "episodes": len(rows),
        "success_rate": sum(row["success"] for row in rows) / len(rows),
        "falls": sum(row["fell"] for row in rows),
        "failures": [row for row in rows if not row["success"]],
    }
