"""The telemetry node: the bridge's state as ROS's standard topics, away from the 50 Hz loop."""

from collections.abc import Sequence
from contextlib import suppress
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin
from geometry_msgs.msg import TransformStamped
from mpact_msgs.msg import PrimitiveDecision, SupervisorStatus
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Header, String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from mpact_core import g1
from mpact_core.bodies import RobotSettings
from mpact_core.description import urdf
from mpact_core.errors import InputError
from mpact_core.kinematics import Kinematics
from mpact_core.rotations import matrix_from_quat
from mpact_core.state import RobotState
from mpact_node import interface
from mpact_node.messages import to_point, to_quaternion, to_sequence, to_time, to_vector
from mpact_node.node import StackNode, run_node
from mpact_tools.diagnostics import describe, to_diagnostics
from mpact_tools.markers import decision_markers

_TF_PERIOD_NS = 2 * g1.TICK_NS
# ROS's name for the base, and the root of the frames that RealSense's driver publishes.
_ALIASES = {"base_link": g1.PELVIS_FRAME, "camera_link": g1.CAMERA_FRAME}


class TelemetryNode(StackNode):
    """Publishes joint states, odometry, TF, diagnostics and markers."""

    def __init__(self) -> None:
        super().__init__("telemetry")
        settings = self.declare_settings(RobotSettings)
        self._kinematics = Kinematics(*settings.build)
        self._joint_names = g1.joint_names(settings.hands)
        self._previous: RobotState | None = None
        self._tf_ns, self._said = -_TF_PERIOD_NS, ""
        self._joint_states = self.create_publisher(JointState, "joint_states", 5)
        self._imu = self.create_publisher(Imu, "imu", 5)
        self._odometry = self.create_publisher(Odometry, "odom", 5)
        self._tf = self.create_publisher(TFMessage, "/tf", 100)
        self._markers = self.create_publisher(MarkerArray, "primitive_markers", interface.LATCHED)
        self._diagnostics = interface.DIAGNOSTICS.publisher(self)
        self._describe_robot(urdf(*settings.build, mesh_scheme="file://"))
        self.on_robot_state(self._on_state)
        interface.STATUS.subscribe(self, self._on_status)
        interface.DECISION.subscribe(self, self._on_decision)

    def _describe_robot(self, text: str) -> None:
        self.create_publisher(String, "robot_description", interface.LATCHED).publish(
            String(data=text)
        )
        fixed = [_link(parent, alias) for alias, parent in _ALIASES.items()]
        self._moving: list[TransformStamped] = []
        for joint in ElementTree.fromstring(text).findall("joint"):
            link = _link(*(joint.findall(end)[0].attrib["link"] for end in ("parent", "child")))
            (fixed if joint.get("type") == "fixed" else self._moving).append(link)
        self._kinematics.update(np.zeros(len(g1.JOINTS)))
        for link in fixed[len(_ALIASES) :]:
            self._place(link)
        self.create_publisher(TFMessage, "/tf_static", interface.LATCHED).publish(
            TFMessage(transforms=fixed)
        )

    def _on_state(self, state: RobotState) -> None:
        previous, self._previous = self._previous or state, state
        if previous is not state and previous.stamp_ns == state.stamp_ns:
            return
        # Building a message costs far more than asking whether anybody listens.
        if self._joint_states.get_subscription_count():
            self._joint_states.publish(_joint_state(state, self._joint_names))
        if self._imu.get_subscription_count():
            self._imu.publish(_imu(state))
        if self._odometry.get_subscription_count():
            self._odometry.publish(_odometry(state, previous))
        if abs(state.stamp_ns - self._tf_ns) >= _TF_PERIOD_NS and self._tf.get_subscription_count():
            self._publish_tf(state)

    def _publish_tf(self, state: RobotState) -> None:
        self._tf_ns = state.stamp_ns
        root = TransformStamped(
            header=_header(state, g1.ODOM_FRAME), child_frame_id=g1.PELVIS_FRAME
        )
        root.transform.translation = to_vector(state.pelvis_position_m)
        root.transform.rotation = to_quaternion(state.pelvis_quat_wxyz)
        self._kinematics.update(state.joint_rad)
        for link in self._moving:
            link.header.stamp = root.header.stamp
            self._place(link)
        self._tf.publish(TFMessage(transforms=[root, *self._moving]))

    def _place(self, link: TransformStamped) -> None:
        parent, child = map(
            self._kinematics.pelvis_from, (link.header.frame_id, link.child_frame_id)
        )
        at, turn = link.transform.translation, link.transform.rotation
        at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w = pin.SE3ToXYZQUATtuple(
            parent.actInv(child)
        )

    def _on_status(self, status: SupervisorStatus) -> None:
        self._diagnostics.publish(to_diagnostics(status))
        # A warning's measurement changes all the time, which is no reason to say it again.
        if (
            gist := f"{status.mode}{status.faults}{status.conditions}{status.prompt}"
        ) != self._said:
            self._said, words = gist, describe(status)
            print(f"supervisor: {words}" + "\a" * bool(status.faults and status.prompt), flush=True)

    def _on_decision(self, decision: PrimitiveDecision) -> None:
        with suppress(InputError):  # not one of the planner's
            self._markers.publish(decision_markers(decision))


def _header(state: RobotState, frame: str = "") -> Header:
    return Header(stamp=to_time(state.stamp_ns), frame_id=frame)


def _joint_state(state: RobotState, names: Sequence[str]) -> JointState:
    present = slice(len(names))
    return JointState(
        header=_header(state),
        name=names,
        position=to_sequence(state.joint_rad[present]),
        velocity=to_sequence(state.joint_rad_s[present]),
        effort=to_sequence(state.joint_nm[present]),
    )


def _imu(state: RobotState) -> Imu:
    return Imu(
        header=_header(state, g1.IMU_FRAME),
        orientation=to_quaternion(state.pelvis_quat_wxyz),
        angular_velocity=to_vector(state.gyro_rad_s),
        linear_acceleration=to_vector(state.acceleration_m_s2),
    )


def _odometry(state: RobotState, previous: RobotState) -> Odometry:
    odometry = Odometry(header=_header(state, g1.ODOM_FRAME), child_frame_id=g1.PELVIS_FRAME)
    pose, twist = odometry.pose.pose, odometry.twist.twist
    pose.position = to_point(state.pelvis_position_m)
    pose.orientation = to_quaternion(state.pelvis_quat_wxyz)
    moved_m = state.pelvis_position_m - previous.pelvis_position_m
    period_s = max(state.stamp_ns - previous.stamp_ns, g1.TICK_NS) / 1e9
    twist.linear = to_vector(moved_m @ matrix_from_quat(state.pelvis_quat_wxyz) / period_s)
    twist.angular = to_vector(state.gyro_rad_s)
    return odometry


def _link(parent: str, child: str) -> TransformStamped:
    return TransformStamped(header=Header(frame_id=parent), child_frame_id=child)


def main() -> None:
    """Run the node."""
    run_node(TelemetryNode)


if __name__ == "__main__":
    main()
