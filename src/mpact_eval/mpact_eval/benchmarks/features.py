"""CPU time of each feature by each route, on a usual input and on ten times it."""

import logging
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Any

import mpact
from mpact_core import g1
from mpact_core.errors import SetupError, require_choice
from mpact_eval.benchmarks.feature_jobs import DEMOS, JOBS, PLACES_FILE, Job
from mpact_eval.trials.usage import cpu_s
from mpact_sim_bridge.graph_backend import GraphBackend


def time_features(only: Sequence[str] | None, demos: Path | None) -> dict[str, Any]:
    """`python_s` and `ros_s` include the simulator; `command_s` is the command's process alone."""
    features = only or [name for name in JOBS if demos or name != "teach"]
    for feature in features:
        require_choice("feature", feature, JOBS)
    rows = []
    with ExitStack() as exits:
        folder = Path(exits.enter_context(tempfile.TemporaryDirectory()))
        if demos:
            (folder / DEMOS).symlink_to(demos.resolve())

        @cache
        def robot_for(*, ros: bool) -> mpact.Robot:
            of_graph: dict[str, Any] = {"lock_step": True, "recordings": str(folder / "logs")}
            places = str(folder / PLACES_FILE)
            robot = mpact.simulate(
                ros=ros, scene="everyday", places=places, **(of_graph if ros else {})
            )
            exits.enter_context(robot).look("bottle")  # loads the models
            return robot

        for feature in features:
            for times in (1, 10):
                job = JOBS[feature](times, folder)
                if job.scene is None and times == 1:
                    job.call()  # loads what it needs
                rows.append({"feature": feature, "size": job.size, **_time(job, robot_for, folder)})
                logging.getLogger("mpact").info("%s", rows[-1])
    return {"rows": rows}


def _time(job: Job, robot_for: Callable[..., mpact.Robot], folder: Path) -> dict[str, float]:
    def fresh_robot(*, ros: bool) -> mpact.Robot:
        robot = robot_for(ros=ros)
        robot.reset(0, job.scene)
        robot.sleep(0.5)
        return robot

    if job.scene is None:
        times_s = {"python_s": _call_s(job.call, None)}
    else:
        times_s = {}
        for route, ros in (("python_s", False), ("ros_s", True)):
            robot = fresh_robot(ros=ros)
            times_s[route] = _call_s(partial(job.call, robot), robot)
    if job.command:
        stack = fresh_robot(ros=True) if job.scene else None
        times_s["command_s"] = _command_s(job.command, stack, folder)
    return times_s


def _call_s(call: Callable[[], object], robot: mpact.Robot | None) -> float:
    """Of this process, and of the robot's nodes if it has any."""
    backend = robot and robot.backend
    nodes = backend.launcher.running.values() if isinstance(backend, GraphBackend) else ()

    def used_s() -> float:
        return time.process_time() + sum(cpu_s(node.pid) for node in nodes)

    before_s, result = used_s(), call()
    seconds = used_s() - before_s
    if isinstance(result, mpact.Result) and result.is_over and not result.success:
        raise SetupError(f"{result.command} failed, so its time means nothing: {result.reason}")
    return seconds


def _command_s(words: list[str], stack: mpact.Robot | None, folder: Path) -> float:
    environment = os.environ | {"XDG_DATA_HOME": str(folder)}  # the user's own skills stay as is
    if stack and isinstance(stack.backend, GraphBackend):
        environment["ROS_DOMAIN_ID"] = str(stack.backend.domain)
    command, log = [sys.executable, "-m", "mpact_bringup", *words], folder / "command.log"
    before_s = _ended_children_s()
    with (
        log.open("w") as file,
        subprocess.Popen(command, stdout=file, stderr=file, env=environment) as process,
    ):
        while process.poll() is None:
            time.sleep(g1.TICK_S)
            if stack:  # in lock step, its time passes only if it is allowed to
                stack.sleep(g1.TICK_S)
    if process.returncode:
        raise SetupError(f"mpact {words[0]} failed: {log.read_text()}")
    return _ended_children_s() - before_s


def _ended_children_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
