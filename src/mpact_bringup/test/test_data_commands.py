"""`mpact data record --from-stack` and `mpact data inspect`, against a stack in lock step."""

import json
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
from mpact_msgs.action import PerformTask
from mpact_msgs.msg import PrimitiveDecision

from mpact_core.hand import HandGoal
from mpact_data.episodes import Episode
from mpact_node import interface
from mpact_node.goals import GoalServer
from mpact_node.messages import to_goal_message, to_time
from mpact_sim_bridge.settings import SETTLED_NS

TASK, LIFT_M = "lift the hand", 0.05


@contextmanager
def recorder(mpact_command, *arguments):
    command = [*mpact_command, "data", "record", "--from-stack", "--json", *map(str, arguments)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, bufsize=1, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def says(process, words):
    return any(words in line for line in process.stderr)


class Planner:
    """Stands in for the planner node, so that the test chooses how each task ends."""

    def __init__(self, stack):
        self._stack, self._outcomes = stack, []
        self._decisions = interface.DECISION.publisher(stack, interface.KEPT)
        GoalServer(stack, interface.PERFORM_TASK, self._execute)

    def begin(self):
        self._handle = self._stack.start(interface.PERFORM_TASK, PerformTask.Goal())

    def lift(self):
        stack, end_ns = self._stack, self._stack.stamp_ns + 2 * 10**9
        goal = HandGoal.from_effect("right", LIFT_M * np.eye(7)[2])
        progress = []
        move = stack.start(interface.MOVE_HAND, to_goal_message(goal), progress.append)
        stack.wait(lambda: progress, "the move's start")
        decision = PrimitiveDecision(instruction=TASK)
        decision.header.stamp = to_time(end_ns)
        self._decisions.publish(decision)
        stack.call(interface.RUN_UNTIL, time=to_time(end_ns))
        stack.finish(move)
        stack.run_until(end_ns - 10**8)

    def end(self, *, succeeded):
        self._outcomes.append(succeeded)
        self._stack.finish(self._handle)

    async def _execute(self, goal):
        await self._stack.until(lambda: self._outcomes)
        goal.succeeded = self._outcomes.pop()
        return PerformTask.Result()


def test_a_stack_is_recorded_exported_and_inspected(
    start_stack, mpact_command, run_mpact, tmp_path
):
    tasks, keyed, out, plot = (tmp_path / name for name in ("tasks", "keyed", "out", "plot.png"))
    paused_s = SETTLED_NS / 1e9 + 0.4
    settings = {"lock_step": True, "run_until_s": paused_s, "frame_rate_hz": 2.0}
    settings |= dict.fromkeys(("predictor", "state_predictor", "language"), "")
    with (
        start_stack(settings, without="planner") as stack,
        recorder(mpact_command, tasks, "--episodes", 1, "--lerobot", out) as by_task,
        recorder(mpact_command, keyed, "--instruction", "press it", "--declined") as by_key,
    ):
        by_key.stdin.write("\nd\n\n")
        assert says(by_key, "you discarded it") and says(by_key, "Recording")
        planner = Planner(stack)
        assert says(by_task, "Waiting for a task")
        planner.begin()
        assert says(by_task, "Recording")
        planner.end(succeeded=False)
        assert says(by_task, "the task did not succeed")
        planner.begin()
        assert says(by_task, "Recording")
        planner.lift()
        planner.end(succeeded=True)
        report = json.loads(by_task.communicate(timeout=120)[0])
        assert (report["recorded"], report["lerobot"]["episodes"]) == (1, 1)
        report = json.loads(by_key.communicate("\n", timeout=120)[0])
        assert (report["recorded"], report["discarded"]) == (1, 1)

    for folder, instruction in ((tasks, TASK), (keyed, "press it")):
        episode = Episode.load(folder / "stack_000000.npz")
        assert (episode.instruction, episode.domain, episode.fps) == (instruction, "simulation", 50)
        assert episode.declined == (folder == keyed)
        for hand in (episode.measured, episode.commanded):
            assert hand[0].effect_to(hand[-1])[:3] == pytest.approx([0, 0, LIFT_M], abs=0.015)
        assert episode.image(episode.image_frames[-1]).std() > 10

    (tasks / "stack_000001.npz").write_bytes(b"PK")
    finished = run_mpact("data", "inspect", tasks, out, "--plot", plot, "--json")
    own, exported = json.loads(finished.stdout)["sources"].values()
    assert own["skipped_names"] == ["stack_000001.npz"] and "stack_000001.npz" in finished.stderr
    for key in ("of", "minutes", "image_size", "commonest_tasks"):
        assert own[key] == exported[key]
    assert own["hands"][1] == exported["hands"][1] and plot.stat().st_size > 10_000
