"""A subscription for 50 Hz topics, which one thread serves without an executor."""

from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import QoSProfile

from mpact_node import interface


class _Unserved(ReentrantCallbackGroup):
    """Keeps the node's executor away from a subscription."""

    def can_execute(self, entity: Any) -> bool:
        return False


class Inbox:
    """Waits on one subscription, as `rclpy.wait_for_message` does.

    An executor would list all of the node's endpoints anew for each message.
    """

    def __init__(
        self,
        node: Node,
        topic: interface.Topic,
        callback: Callable[[Any], None],
        qos: QoSProfile | None = None,
    ) -> None:
        self._type, self._callback = topic.type, callback
        self._subscription = node.create_subscription(
            topic.type, topic.name, callback, qos or topic.qos, callback_group=_Unserved()
        ).handle
        self._wait_set = rclpy_implementation.WaitSet(1, 0, 0, 0, 0, 0, node.context.handle)

    def serve(self, timeout_s: float) -> bool:
        """Wait at most so long for a message, and give it to the callback. False if none came."""
        self._wait_set.clear_entities()
        self._wait_set.add_subscription(self._subscription)
        self._wait_set.wait(round(timeout_s * 1e9))
        if taken := self._subscription.take_message(self._type, False):
            self._callback(taken[0])
        return bool(taken)

    def drain(self) -> None:
        """Give the callback every message that has come, without waiting."""
        while taken := self._subscription.take_message(self._type, False):
            self._callback(taken[0])
