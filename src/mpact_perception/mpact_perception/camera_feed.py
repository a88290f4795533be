"""A camera's topics and the robot's states, joined into frames that know their pose."""

import time
from collections import deque
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pinocchio as pin
from geometry_msgs.msg import TransformStamped
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bodies import RobotSettings
from mpact_core.camera import CameraFrame
from mpact_core.errors import InputError
from mpact_core.kinematics import Kinematics
from mpact_core.state import RobotState
from mpact_node import interface
from mpact_node.inbox import Inbox
from mpact_node.messages import from_image_message, from_xyz, to_ns
from mpact_node.node import StackNode, states_in_turn
from mpact_node.scene_messages import from_camera_info, from_depth_message

# RealSense's driver puts its topics under its namespace and again under its node's name.
_PREFIXES = ("camera/", "")
_KEPT_IMAGES, _KEPT_STATES = 4, 150
_SAME_FRAME_NS = 15_000_000  # less than lies between two frames, even at 60 Hz or a tick apart
_SAME_POSE_NS = 40_000_000
_OTHER_CLOCK_NS = 60 * 10**9
_SILENT_S = 2.0
_MAX_TF_FRAMES = 1000


@dataclass(frozen=True)
class StampedImage:
    """An image, and when it was taken by the robot's clock."""

    message: Image
    stamp_ns: int


@dataclass
class _Camera:
    colours: deque[StampedImage] = field(default_factory=lambda: deque(maxlen=_KEPT_IMAGES))
    depths: deque[StampedImage] = field(default_factory=lambda: deque(maxlen=_KEPT_IMAGES))
    info: CameraInfo | None = None
    heard_s: float = -np.inf


class CameraFeed:
    """Keeps the last few images and states, and converts only those that are asked for."""

    def __init__(self, node: StackNode, robot: RobotSettings) -> None:
        self._node = node
        self.describe(robot)
        self._cameras = {prefix: _Camera() for prefix in _PREFIXES}
        self._heard_states: deque[RobotState] = deque(maxlen=_KEPT_STATES)
        # A queue, since a frame that is taken while the node is busy needs the state of its time.
        queue = QoSProfile(depth=_KEPT_STATES, reliability=ReliabilityPolicy.BEST_EFFORT)
        keep = states_in_turn(self._heard_states.append)
        self._state_inbox = Inbox(node, interface.ROBOT_STATE, keep, queue)
        self._links: dict[str, TransformStamped] = {}  # by child frame
        self._subscribed: set[tuple[str, bool]] = set()
        node.create_subscription(TFMessage, "/tf_static", self._on_links, interface.KEPT)
        self._subscribe()
        node.every(1.0, self._subscribe)

    def describe(self, robot: RobotSettings) -> None:
        """Take the camera's mount from these settings from now on."""
        self._kinematics = Kinematics(robot.hands, robot.body, robot.camera_mount)

    @property
    def now_ns(self) -> int:
        """The newest state's stamp."""
        return self._states[-1].stamp_ns if self._states else 0

    def colour_since(self, stamp_ns: int) -> StampedImage | None:
        """The newest colour image, if it is no older."""
        colours = self._camera.colours
        return colours[-1] if colours and colours[-1].stamp_ns >= stamp_ns else None

    def what_lacks(self, stamp_ns: int) -> str:
        """Why there is no whole frame that is no older, or nothing if there is one."""
        if not self._states:
            return "the robot's state does not come; see why with: mpact status"
        if not self.colour_since(stamp_ns):
            return f"no fresh frame came on {interface.IMAGE.name}; check the camera and its clock"
        if not self._camera.info:
            return f"nothing came on {interface.CAMERA_INFO.name}"
        if not (pair := self._pair_since(stamp_ns)):
            return (
                f"no depth with the colour's stamp came on {interface.DEPTH.name}; "
                "start RealSense's driver with align_depth.enable:=true"
            )
        frame_ns = min(pair[0].stamp_ns, self.now_ns)
        if abs(self._state_nearest(frame_ns).stamp_ns - frame_ns) > _SAME_POSE_NS:
            return "no state of the robot came at the frame's time; check the camera's clock"
        return ""

    def frame_since(self, stamp_ns: int) -> tuple[CameraFrame, Floats]:
        """The newest whole frame, and the robot's joint angles at its time."""
        pair, info = self._pair_since(stamp_ns), self._camera.info
        if not (pair and info and self._states):
            raise InputError(self.what_lacks(stamp_ns))
        colour, depth = pair
        if (info.width, info.height) != (colour.message.width, colour.message.height):
            raise InputError(f"{interface.CAMERA_INFO.name} is for another size of image")
        state = self._state_nearest(colour.stamp_ns)
        odom_from_torso = self._kinematics.torso_from_odom(state).inverse()
        mount_from_camera = self._mount_from(colour.message.header.frame_id)
        torso_from_camera = self._kinematics.torso_from(g1.CAMERA_FRAME) * mount_from_camera
        frame = CameraFrame(
            from_image_message(colour.message),
            from_depth_message(depth.message),
            from_camera_info(info),
            (odom_from_torso * torso_from_camera).homogeneous,
            colour.stamp_ns,
            torso_from_camera.homogeneous,
        )
        return frame, state.joint_rad

    @property
    def _states(self) -> deque[RobotState]:
        self._state_inbox.drain()
        return self._heard_states

    def _state_nearest(self, stamp_ns: int) -> RobotState:
        return min(self._states, key=lambda state: abs(state.stamp_ns - stamp_ns))

    @property
    def _camera(self) -> _Camera:
        """The first that is sending, or else the one that sent last."""
        newest_s = max(camera.heard_s for camera in self._cameras.values())
        return next(c for c in self._cameras.values() if c.heard_s >= newest_s - _SILENT_S)

    def _pair_since(self, stamp_ns: int) -> tuple[StampedImage, StampedImage] | None:
        camera = self._camera
        for colour in reversed(camera.colours):
            for depth in reversed(camera.depths):
                apart_ns = to_ns(colour.message.header.stamp) - to_ns(depth.message.header.stamp)
                is_recent = abs(colour.stamp_ns - depth.stamp_ns) < 10**9
                if colour.stamp_ns >= stamp_ns and abs(apart_ns) < _SAME_FRAME_NS and is_recent:
                    return colour, depth
        return None

    def _mount_from(self, frame: str) -> pin.SE3:
        """Follow static TF up to the camera's mount. An unknown frame is the head camera's."""
        mount_from_frame = pin.SE3.Identity()
        for _ in range(10):
            if frame in (g1.CAMERA_FRAME, "camera_link"):
                return mount_from_frame
            if frame not in self._links:
                break
            link = self._links[frame]
            turn = link.transform.rotation
            rotation = pin.Quaternion(turn.w, turn.x, turn.y, turn.z).normalized()
            parent_from_frame = pin.SE3(rotation, from_xyz(link.transform.translation))
            frame, mount_from_frame = link.header.frame_id, parent_from_frame * mount_from_frame
        mount, optical = map(
            self._kinematics.torso_from, (g1.CAMERA_FRAME, g1.CAMERA_OPTICAL_FRAME)
        )
        return mount.actInv(optical)

    def _subscribe(self) -> None:
        """Listen reliably, as UDP loses half of large images, except to a best-effort camera."""
        for prefix, camera in self._cameras.items():
            callbacks = {
                interface.IMAGE: partial(self._on_image, camera, camera.colours),
                interface.DEPTH: partial(self._on_image, camera, camera.depths),
                interface.CAMERA_INFO: partial(self._on_info, camera),
            }
            for topic, callback in callbacks.items():
                name = prefix + topic.name
                publishers = self._node.get_publishers_info_by_topic(name)
                wanted = {
                    p.qos_profile.reliability == ReliabilityPolicy.RELIABLE for p in publishers
                }
                for is_reliable in wanted if prefix else wanted | {True}:
                    if (name, is_reliable) not in self._subscribed:
                        self._subscribed.add((name, is_reliable))
                        qos = QoSProfile(depth=1) if is_reliable else interface.NEWEST
                        self._node.create_subscription(topic.type, name, callback, qos)

    def _on_image(self, camera: _Camera, images: deque[StampedImage], message: Image) -> None:
        stamp_ns = to_ns(message.header.stamp)
        if self._states and (not stamp_ns or abs(stamp_ns - self.now_ns) > _OTHER_CLOCK_NS):
            stamp_ns = self.now_ns
        images.append(StampedImage(message, stamp_ns))
        camera.heard_s = time.monotonic()
        self._node.wake()

    def _on_info(self, camera: _Camera, message: CameraInfo) -> None:
        camera.info = message
        self._node.wake()

    def _on_links(self, message: TFMessage) -> None:
        for link in message.transforms:
            at, turn = link.transform.translation, link.transform.rotation
            is_unit = abs(np.linalg.norm([turn.w, turn.x, turn.y, turn.z]) - 1) < 0.05
            if is_unit and np.abs(from_xyz(at)).max() < 1 and len(self._links) < _MAX_TF_FRAMES:
                self._links[link.child_frame_id] = link
