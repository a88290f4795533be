"""Trials that need real processes: each one killed or frozen, Ctrl-C, the link and the disk."""

import math
import os
import resource
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from mpact_core import g1
from mpact_core.processes import claim_real_time, is_claimed
from mpact_eval.trials.live_site import LiveSite
from mpact_eval.trials.outcomes import Outcome, damps, rests, stands
from mpact_g1_bridge.detached import log_path
from mpact_node import interface

MAX_DAMPING_DELAY_S = 0.1

_PAUSES, _PAUSE_S = 30, 0.06
_SIGNALS = {"kill": signal.SIGKILL, "freeze": signal.SIGSTOP}
# Telemetry and the recorder control nothing, so their loss must change nothing.
_FAULT_OF_NODE = {
    "tracker": "command_expired",
    "ik": "ik_lost",
    "planner": "planner_lost",
    "context": "context_lost",
    "head_camera": "camera_lost",
    "emulated_camera": "camera_lost",
    "telemetry": None,
    "recorder": None,
}


@dataclass(frozen=True)
class ProcessTrial:
    """`act` may return a measurement in words.

    It leaves the robot tracking unless it `ends` the run.
    """

    name: str
    act: Callable[[LiveSite], str | None]
    control: g1.Control = "whole-body"
    walking: bool = False
    ends: bool = False

    @property
    def title(self) -> str:
        """The mode, the motion and the trial's name."""
        return f"{self.control}/{'walking' if self.walking else 'standing'}/{self.name}"

    def run(self, site: LiveSite) -> str | None:
        """On a robot that is tracking. Raises Mishandled unless the stack behaves."""
        if self.walking:
            site.start_walking()
        return self.act(site)


def _expect_fault(site: LiveSite, fault: str, outcome: Outcome) -> None:
    site.expect(lambda: fault in site.status.faults, f"the fault {fault}", 2)
    outcome(site)


def _lose_node(name: str, how: str, site: LiveSite) -> None:
    os.kill(pid := site.pid(name), _SIGNALS[how])
    if fault := _FAULT_OF_NODE.get(name):
        _expect_fault(site, fault, stands)
    else:  # without the bridge there is no status to read
        site.expect_standing()
        site.expect(lambda: name == "g1_bridge" or site.status.mode == "tracking", "no change")
    if how == "freeze":
        os.kill(pid, signal.SIGCONT)
    else:
        site.launcher_of(name).restart(name)
    if name == "g1_bridge":
        lost = "ros_lost" if how == "kill" else "command_expired"
        site.expect(lambda: lost in site.status.faults, f"the fault {lost}", 30)
    _resume(site)


def _stop_by_service(site: LiveSite) -> None:
    site.client.call(interface.STOP)
    _expect_fault(site, "stop", stands)
    _resume(site)


def _fill_disk(site: LiveSite) -> None:
    """No process may make a file grow, which to each of them is a full disk."""
    pids = [site.pid(name) for name in (*site.graph.settings, "driver", "watchdog")]
    before = [resource.prlimit(pid, resource.RLIMIT_FSIZE) for pid in pids]
    for pid, (_, ceiling) in zip(pids, before, strict=True):
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, ceiling))
    site.expect(lambda: "not recording" in site.diagnostics["recorder"], "the recorder's alarm", 5)
    site.expect_standing()
    site.expect(lambda: site.status.mode == "tracking", "no change")
    for pid, limits in zip(pids, before, strict=True):
        resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)
    site.expect(lambda: "not recording" not in site.diagnostics["recorder"], "recording again", 10)


def end_by_ctrl_c(site: LiveSite) -> None:
    """End the nodes as `mpact robot` does, and then the run as the manual says."""
    site.nodes.stop()
    expect_clean_end(site)


def expect_clean_end(site: LiveSite) -> None:
    """After Ctrl-C the robot is safe, and all that mpact took is given back."""
    if site.control == "arms":
        site.expect_let_go()
    else:
        site.expect_standing()
        site.support_and_damp()
    site.expect(lambda: not is_claimed(site.driver_name), "the driver's exit", 10)
    site.expect(lambda: site.truth("factory_active"), "the factory controller back in charge")
    site.expect(lambda: site.truth("arm_service_on"), "Unitree's arm service on")
    if site.graph.settings["g1_bridge"].hands == "dex3":
        site.expect(lambda: not site.truth("powered_hands"), "limp fingers", 0.5)


def _lose_driver(how: str, site: LiveSite) -> str | None:
    pid, started_s = site.pid("driver"), time.monotonic()
    os.kill(pid, _SIGNALS[how])
    if site.control == "arms":
        site.expect_let_go()
        site.expect(lambda: not site.truth("powered_hands"), "fingers that have timed out", 2)
        return None
    site.expect(lambda: site.truth("damping"), "the watchdog's damping", 5)
    delay_s = time.monotonic() - started_s
    site.expect(
        lambda: delay_s < MAX_DAMPING_DELAY_S, f"damping within 100 ms, not {delay_s * 1000:.0f}"
    )
    if how == "freeze":
        os.kill(pid, signal.SIGCONT)
        site.pause(0.5)
        site.expect(lambda: site.truth("damping"), "that the thawed driver keeps out")
    return f"damping after {delay_s * 1000:.0f} ms"


def _crash_driver(site: LiveSite) -> None:
    log = log_path(site.graph.settings["g1_bridge"])
    logged_before = log.stat().st_size
    resource.prlimit(site.pid("driver"), resource.RLIMIT_CORE, (0, 0))
    os.kill(site.pid("driver"), signal.SIGSEGV)
    site.expect_let_go()
    site.expect(lambda: b"driver.py" in log.read_bytes()[logged_before:], "its traceback, kept")


def _lose_driver_in_a_walk(site: LiveSite) -> None:
    """Unitree's controller walks, and must stop though nobody is left to tell it to."""
    start_m = site.truth("pelvis_m")
    site.robot.drive(0.4, seconds=2.0)
    site.robot.drive(0.4)
    site.expect(lambda: math.dist(site.truth("pelvis_m"), start_m) > 0.3, "a walking robot")
    os.kill(site.pid("driver"), signal.SIGKILL)
    site.expect_let_go()
    site.pause(1.0)
    stopped_m = site.truth("pelvis_m")
    site.pause(1.0)
    site.expect(lambda: math.dist(site.truth("pelvis_m"), stopped_m) < 0.03, "a standing robot")


def _pause_computer(site: LiveSite) -> None:
    """As a virtual machine's host does: every process stops at once, at any phase of a tick."""
    pids = [site.pid(name) for name in ("emulator", "tracker", "g1_bridge", "driver", "watchdog")]
    # A shell ahead of all others does it, so that this process's delays do not stretch the pause.
    stop, go = (" ".join(map(str, order)) for order in (pids[::-1], pids))
    pause = f"kill -STOP {stop}; sleep {_PAUSE_S}; kill -CONT {go}"
    for _ in range(_PAUSES):
        subprocess.run(["sh", "-c", pause], preexec_fn=lambda: claim_real_time(40), check=True)
        site.pause(0.107)
    site.expect(lambda: site.status.mode == "tracking", "no change")


def _restart_robot(site: LiveSite) -> None:
    site.send("fault cut_link")
    site.pause(4.0)
    site.send("reset")
    site.expect(lambda: "robot_restarted" in site.status.faults, "the fault robot_restarted", 5)
    site.pause(1.0)
    heard = site.truth("commands_accepted") + site.truth("commands_rejected")
    site.expect(lambda: heard == 0, "that nothing is written")


def _lose_watchdog(site: LiveSite) -> None:
    os.kill(site.pid("watchdog"), signal.SIGKILL)
    _expect_fault(site, "watchdog_lost", rests)


def _cut_link(site: LiveSite) -> None:
    site.send("fault cut_link")
    site.expect(lambda: "state_lost" in site.status.faults, "the fault state_lost", 2)
    site.pause(0.5)
    site.send("repair")
    site.pause(0.2)
    damps(site)
    site.client.call(interface.CLEAR_FAULTS)
    site.pause(0.5)
    site.expect(lambda: site.status.mode in ("damping", "idle"), "that nothing resumes by itself")


def _meet_rival(site: LiveSite) -> None:
    site.send("fault rival_writer")
    _expect_fault(site, "rival_writer", rests)


def _resume(site: LiveSite) -> None:
    """Clear the faults, and bring a walk that was not stopped to its end."""
    site.await_nodes()
    site.client.call(interface.STOP)
    site.pause(1.0)
    site.client.call(interface.CLEAR_FAULTS)
    site.expect(lambda: site.status.mode == "tracking", "tracking after clearing", 5)
    site.pause(0.3)


def process_trials() -> Iterator[ProcessTrial]:
    """All of them, in an order that needs few fresh starts."""
    for name in (*_FAULT_OF_NODE, "g1_bridge"):
        for how in _SIGNALS:
            lose = partial(_lose_node, name, how)
            # Nodes in the 50 Hz loop are lost both ways, both standing and walking.
            for walking in (False, True) if name in ("tracker", "g1_bridge") else (how == "kill",):
                yield ProcessTrial(f"{how}_{name}", lose, walking=walking)
    yield ProcessTrial("stop_service", _stop_by_service, walking=True)
    yield ProcessTrial("pause_computer", _pause_computer)
    yield ProcessTrial("full_disk", _fill_disk)
    yield ProcessTrial("ctrl_c", end_by_ctrl_c, walking=True, ends=True)
    yield ProcessTrial("kill_watchdog", _lose_watchdog, ends=True)
    for control in ("whole-body", "arms"):
        if control == "arms":
            yield ProcessTrial("kill_tracker", partial(_lose_node, "tracker", "kill"), control)
            yield ProcessTrial(
                "freeze_g1_bridge", partial(_lose_node, "g1_bridge", "freeze"), control
            )
            yield ProcessTrial("rival_on_dds", _meet_rival, control, ends=True)
            yield ProcessTrial("crash_supervisor", _crash_driver, control, ends=True)
            yield ProcessTrial(
                "kill_supervisor_in_a_walk", _lose_driver_in_a_walk, control, ends=True
            )
        yield ProcessTrial("restart_robot", _restart_robot, control, ends=True)
        yield ProcessTrial("ctrl_c", end_by_ctrl_c, control, ends=True)
        yield ProcessTrial("cut_and_restore_link", _cut_link, control, ends=True)
        for how in _SIGNALS:
            yield ProcessTrial(f"{how}_supervisor", partial(_lose_driver, how), control, ends=True)
