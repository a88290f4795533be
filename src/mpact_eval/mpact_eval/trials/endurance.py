"""Long trials against the emulator: many starts and stops, and one long run."""

import itertools
import os
import signal
import time
from typing import Any

from tqdm import tqdm, trange

from mpact_core import g1
from mpact_core.errors import MpactError
from mpact_eval.trials.live_site import CONTROL_NODES, LiveSite, live_site
from mpact_eval.trials.process_trials import expect_clean_end
from mpact_eval.trials.usage import memory_mb
from mpact_g1_bridge.driver import ANSWER_BUDGET_S
from mpact_node import interface
from mpact_sim_bridge.scenes import BLOCK_COLOURS

_WARM_UP_SHARE = 1 / 6
_TASK_PERIOD_S = 15.0
_RESUME_S = 3.0


def run_cycles(control: g1.Control, cycles: int) -> dict[str, Any]:
    """Start what touches the robot, arm with one press, track, end by Ctrl-C and hand back.

    That is the bridge node, the driver and the watchdog. Only the tracker node stays throughout.
    """
    failures = []
    with live_site(control, only=CONTROL_NODES, scene="flat") as site:
        for cycle in trange(cycles, unit="cycle", disable=None):
            try:
                if cycle:
                    site.start_over(only_bridge=True)
                site.arm()
                site.expect(lambda: not site.status.faults, "no fault")
                os.kill(site.pid("g1_bridge"), signal.SIGINT)
                expect_clean_end(site)
            except MpactError as error:
                failures.append({"cycle": cycle, "failure": str(error)})
    return {"success": not failures, "cycles": cycles, "failures": failures}


def run_soak(control: g1.Control, minutes: float) -> dict[str, Any]:
    """Touch blocks in turn, and read each process's memory after a warm-up and at the end.

    A fault fails the run. Where it can be cleared the run goes on, so that memory is still judged.
    """
    with live_site(control) as site:
        site.arm()
        answer_times_s: list[float] = []
        interface.ANSWER_TIME.subscribe(site.client, lambda took: answer_times_s.append(took.data))
        started_s, warm_mb, done, faults = time.monotonic(), dict[str, float](), [], []
        for colour in tqdm(itertools.cycle(BLOCK_COLOURS), unit="task", disable=None):
            minute = (time.monotonic() - started_s) / 60
            if minute >= _WARM_UP_SHARE * minutes and not warm_mb:
                warm_mb = _resident_mb(site)
            if site.status.faults:
                faults += [{"minute": minute, "fault": name} for name in site.status.faults]
                site.client.call(interface.CLEAR_FAULTS)
                if not site.passes(lambda: site.status.mode == "tracking", _RESUME_S):
                    break
                site.pause(_RESUME_S)
            if minute >= minutes:
                break
            done.append(site.robot.do(f"touch the {colour} block").success)
            site.pause(-(time.monotonic() - started_s) % _TASK_PERIOD_S)
        end_mb, fell = _resident_mb(site), site.truth("fell")
    return {
        "success": not (faults or fell),
        "minutes": minute,
        "tasks": len(done),
        "tasks_done": sum(done),
        "faults": faults,
        "fell": fell,
        "ticks": len(answer_times_s),
        "missed_ticks": sum(took_s > ANSWER_BUDGET_S for took_s in answer_times_s),
        "memory": [
            {"process": name, "warm_mb": warm_mb.get(name), "end_mb": size}
            for name, size in end_mb.items()
        ],
    }


def _resident_mb(site: LiveSite) -> dict[str, float]:
    return {name: memory_mb(pid) for name, pid in site.stack_pids().items()}
