"""The benchmarks run, and compare like with like. How long anything takes is not tested."""

import json
import math

import pytest


def bench(run_mpact, *arguments):
    finished = run_mpact("bench", *arguments, "--json")
    assert finished.returncode == 0, finished.stderr
    report = json.loads(finished.stdout)
    assert all(0 < report[key] < math.inf for key in ("ours_ms", "baseline_ms"))
    return report


def test_the_tick_is_timed_in_each_situation(run_mpact):
    assert len(bench(run_mpact, "tick")["rows"]) == 3


def test_all_three_solvers_solve_the_targets(run_mpact):
    pytest.importorskip("pink", reason="needs the bench extra")
    rows = bench(run_mpact, "ik", "--targets", 50)["rows"]
    assert [row["solver"] for row in rows] == ["mpact", "pink", "mink"]
    assert all(row["cold_solved"] >= 0.98 and row["warm_solved"] == 1 for row in rows)


def test_a_feature_is_timed_by_each_route_at_both_sizes(run_mpact):
    finished = run_mpact("bench", "features", "--only", "plan", "--json")
    rows = json.loads(finished.stdout)["rows"]
    assert [row["size"] for row in rows] == ["steps: 2", "steps: 20"]
    assert all(row["python_s"] > 0 and row["command_s"] > 0 for row in rows)
