"""One tick of the tracker node's controller, beside its two ONNX graphs called bare."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort

from mpact_core import g1
from mpact_core.hand import HandGoal, HandState
from mpact_core.state import JointCommand, RobotState
from mpact_policy.skills.choreography import Choreography, Cue
from mpact_training.library.trial import SkillBench

_SECONDS = 6.0


def compare_tick(tracker: Path, library: Path, seed: int) -> dict[str, Any]:
    """Medians in closed loop, where physics leaves the caches as cold as a 50 Hz loop finds them.

    `ours_ms` is the situation that runs everything: reference, encoder, steering and policy.
    """
    bench, rng = SkillBench.load(tracker, library), np.random.default_rng(seed)
    bare = _bare_graphs(tracker, rng)
    rows = [
        {"situation": name, **_measure(bench, bare, rng, reach=reach, walk=walk)}
        for name, reach, walk in (
            ("reaching", True, False),
            ("walking, steered", False, True),
            ("walking, steered and reaching", True, True),
        )
    ]
    return {key: rows[-1][key] for key in ("ours_ms", "baseline_ms", "ratio")} | {"rows": rows}


def _bare_graphs(tracker: Path, rng: np.random.Generator) -> Callable[[], None]:
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    calls = []
    for name in ("encoder", "policy"):
        session = ort.InferenceSession(tracker / f"{name}.onnx", options)
        feed = {
            port.name: rng.standard_normal((1, *port.shape[1:]), np.float32)
            for port in session.get_inputs()
        }
        calls.append((session, [port.name for port in session.get_outputs()], feed))

    def call() -> None:
        for session, outputs, feed in calls:
            session.run(outputs, feed)

    return call


def _measure(
    bench: SkillBench,
    bare: Callable[[], None],
    rng: np.random.Generator,
    *,
    reach: bool,
    walk: bool,
) -> dict[str, float]:
    stack = bench.stack
    stack.reset(0)
    if walk:
        control = str(rng.choice([name for name in bench.library.controls if "_" in name]))
        cue = Cue(skill="walk_forward", steer={control: 0.3})
        stack.start_playing(Choreography([cue], 2 * _SECONDS))
        stack.wait(10**9)
    if reach:
        position_m = rng.uniform((0.25, -0.25, 0.1), (0.3, -0.15, 0.2))
        hand = HandState(position_m, np.eye(3), np.array([np.nan]))
        stack.start_move(HandGoal("right", hand, g1.TORSO_FRAME, False, _SECONDS / 2))

    step, ours_ns, bare_ns = stack.arbiter.step, [], []

    def timed_step(state: RobotState) -> JointCommand:
        started_ns = time.thread_time_ns()
        command = step(state)
        ours_ns.append(time.thread_time_ns() - started_ns)
        return command

    stack.arbiter.step = timed_step  # type: ignore[method-assign]
    for _ in stack.ticks(round(_SECONDS * 1e9)):
        started_ns = time.thread_time_ns()
        bare()
        bare_ns.append(time.thread_time_ns() - started_ns)
    ours_ms, baseline_ms = float(np.median(ours_ns)) / 1e6, float(np.median(bare_ns)) / 1e6
    return {"ours_ms": ours_ms, "baseline_ms": baseline_ms, "ratio": ours_ms / baseline_ms}
