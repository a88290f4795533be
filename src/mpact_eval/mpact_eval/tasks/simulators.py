"""The three ways to run an episode: in this process, through the ROS graph, and on the emulator."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

import mpact
from mpact import Robot
from mpact_core import g1
from mpact_sim_bridge.backend import InProcessBackend
from mpact_sim_bridge.in_process import InProcessStack
from mpact_sim_bridge.referee import Outcome

Route = Literal["in-process", "ros", "arms", "whole-body"]


@dataclass(frozen=True)
class ScoredRobot:
    """A robot, and the referee of the simulation that it stands in."""

    robot: Robot
    outcome: Callable[[], Outcome]
    make_ready: Callable[[], None] = lambda: None  # after a reset
    stack: InProcessStack | None = None


@contextmanager
def scored_robot(route: Route, parameters: Mapping[str, Any]) -> Iterator[ScoredRobot]:
    """`arms` and `whole-body` are the hardware path in those modes, against the emulator."""
    if route == "in-process":
        stack = InProcessStack(parameters)
        with Robot(InProcessBackend(stack)) as robot:
            yield ScoredRobot(robot, lambda: stack.referee.outcome(), stack=stack)
    elif route == "ros":
        from mpact_sim_bridge.graph_backend import GraphBackend

        with mpact.simulate(ros=True, lock_step=True, **parameters) as robot:
            assert isinstance(robot.backend, GraphBackend)
            yield ScoredRobot(robot, robot.backend.outcome)
    else:
        with _on_the_emulator(route, parameters) as scored:
            yield scored


@contextmanager
def _on_the_emulator(control: g1.Control, parameters: Mapping[str, Any]) -> Iterator[ScoredRobot]:
    from mpact.ros_backend import RosBackend
    from mpact_eval.trials.live_site import live_site

    with live_site(control, **parameters) as site:
        site.await_nodes()
        site.client.check = site.nodes.check  # a node that ends says why
        yield ScoredRobot(
            Robot(RosBackend(site.client)),
            lambda: msgspec.convert(site.outcome(), Outcome),
            site.arm,
        )
