"""Two bare rclpy nodes that pass an empty message there and back at 50 Hz: the floor under ours."""

import sys
import time
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from std_msgs.msg import Empty, Float64

from mpact_bringup.graph import Process, module_process
from mpact_core import g1
from mpact_core.processes import claim_real_time
from mpact_node import interface

ROUND_TRIP = interface.Topic("bench/round_trip_s", Float64, interface.EVERY)

_PING = interface.Topic("bench/ping", Empty, interface.NEWEST)
_PONG = interface.Topic("bench/pong", Empty, interface.NEWEST)
_PRIORITY = 10  # the tracker's


def echo_processes() -> list[Process]:
    """The two nodes, for a launcher."""
    return [module_process(role, __spec__.name, role) for role in ("ping", "pong")]


def _ping(node: rclpy.node.Node) -> None:
    pings, round_trips, sent_s = _PING.publisher(node), ROUND_TRIP.publisher(node), 0.0

    def send() -> None:
        nonlocal sent_s
        sent_s = time.monotonic()
        pings.publish(Empty())

    _PONG.subscribe(node, lambda _: round_trips.publish(Float64(data=time.monotonic() - sent_s)))
    node.create_timer(g1.TICK_S, send)


def _pong(node: rclpy.node.Node) -> None:
    _PING.subscribe(node, _PONG.publisher(node).publish)


def main() -> None:
    """Run the node that the first argument names."""
    rclpy.init(args=[])
    node = rclpy.create_node(role := sys.argv[1], enable_rosout=False)
    {"ping": _ping, "pong": _pong}[role](node)
    claim_real_time(_PRIORITY)
    with suppress(ExternalShutdownException):
        rclpy.spin(node)


if __name__ == "__main__":
    main()
