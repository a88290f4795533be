"""The navigator's ROS face: the `places` service, and a localiser's `map` on TF."""

from contextlib import suppress
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message
from tf2_msgs.msg import TFMessage

from mpact_core import g1
from mpact_core.errors import InputError, MpactError
from mpact_core.floor_pose import FloorPose
from mpact_node import interface
from mpact_planner.navigation.goal import MAP_FRAME
from mpact_planner.navigation.messages import from_position_and_turn
from mpact_planner.navigation.navigator import Navigator
from mpact_policy.ros_link import CommandingNode


class NavigationServer:
    """Adds these to the planner's node."""

    def __init__(self, node: CommandingNode, navigator: Navigator) -> None:
        self._node, self._navigator = node, navigator
        node.serve(interface.PLACES, self._on_places)
        node.create_subscription(TFMessage, "/tf", self._on_links, interface.RECENT, raw=True)
        node.create_subscription(TFMessage, "/tf_static", self._on_links, interface.KEPT, raw=True)

    def _on_links(self, serialized: bytes) -> None:
        if f"{MAP_FRAME}\0".encode() not in serialized:  # most are the robot's own forty links
            return
        for link in deserialize_message(serialized, TFMessage).transforms:
            if (link.header.frame_id, link.child_frame_id) == (MAP_FRAME, g1.ODOM_FRAME):
                with suppress(InputError):  # the last good one stays
                    self._navigator.map_from_odom = from_position_and_turn(
                        link.transform.translation, link.transform.rotation
                    )

    def _on_places(self, request: Any, response: Any) -> Any:
        try:
            if len(request.pose) not in (0, 3):
                raise InputError("a pose is x, y and the yaw in degrees")
            if not self._node.recent_states:
                raise InputError("no robot state has arrived yet")
            pose = FloorPose.from_degrees(*request.pose) if len(request.pose) else None
            places = self._navigator.edit_places(
                self._node.recent_states[-1], request.teach, pose, request.forget
            )
        except MpactError as error:
            return type(response)(message=str(error))
        poses = np.ravel([pose.in_degrees for pose in places.values()]).tolist()
        return type(response)(success=True, names=list(places), poses=poses)
