"""Velocity commands from ROS: `cmd_vel`, stamped or not, and a gamepad on `joy`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from sensor_msgs.msg import Joy

from mpact_core.arrays import Floats
from mpact_node import interface
from mpact_node.messages import to_ns
from mpact_node.node import StackNode
from mpact_policy.skills.driving import velocity_of_sticks

# An Xbox pad under ROS's joy node: hold LB; the left stick moves, and the right one turns.
_HOLD_BUTTON, _AXES = 4, [1, 0, 3]
_TOPIC = "cmd_vel"


class VelocityTopics:
    """Calls `drive` with the topic's name, a velocity, and its stamp or else zero."""

    def __init__(self, node: StackNode, drive: Callable[[str, Floats, int], None]) -> None:
        self._node, self._drive = node, drive
        self._is_held = False
        self._subscription = node.create_subscription(
            Twist, _TOPIC, self._on_twist, interface.NEWEST
        )
        node.create_subscription(Joy, "joy", self._on_joy, interface.NEWEST)
        node.every(0.5, self._match_publishers)

    def _match_publishers(self) -> None:
        """Nav2 sends Twist on Jazzy and TwistStamped on Kilted.

        A node can hold one type a topic.
        """
        sent = {
            info.topic_type
            for info in self._node.get_publishers_info_by_topic(self._subscription.topic_name)
        }
        kind = TwistStamped if "geometry_msgs/msg/TwistStamped" in sent else Twist
        if sent and kind is not self._subscription.msg_type:
            self._node.destroy_subscription(self._subscription)
            self._subscription = self._node.create_subscription(
                kind, _TOPIC, self._on_twist, interface.NEWEST
            )

    def _on_twist(self, message: Any) -> None:
        is_stamped = isinstance(message, TwistStamped)
        twist, stamp_ns = (
            (message.twist, to_ns(message.header.stamp)) if is_stamped else (message, 0)
        )
        self._drive(_TOPIC, np.array([twist.linear.x, twist.linear.y, twist.angular.z]), stamp_ns)

    def _on_joy(self, joy: Joy) -> None:
        is_complete = len(joy.buttons) > _HOLD_BUTTON and len(joy.axes) > max(_AXES)
        was_held, self._is_held = self._is_held, is_complete and bool(joy.buttons[_HOLD_BUTTON])
        if self._is_held:
            sticks = np.asarray(joy.axes, float)[_AXES]
            if np.isfinite(sticks).all():
                self._drive("joy", velocity_of_sticks(sticks.clip(-1, 1)), to_ns(joy.header.stamp))
        elif was_held:  # an idle pad must not fight cmd_vel
            self._drive("joy", np.zeros(3), 0)
