"""The stack's own topics, services and actions: each name, type and QoS stands here once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from mpact_msgs import action, msg, srv
from rclpy.action import ActionClient
from rclpy.node import Client, Node, Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Float64, String
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from mpact_core import g1

NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)  # late data is useless
RECENT = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)
EVERY = QoSProfile(depth=50)
KEPT = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


@dataclass(frozen=True, eq=False)
class Topic:
    """A topic's name, type and usual QoS."""

    name: str
    type: Any
    qos: QoSProfile

    def publisher(self, node: Node, qos: QoSProfile | None = None) -> Publisher:
        """Let a node publish on this topic."""
        return node.create_publisher(self.type, self.name, qos or self.qos)

    def subscribe(
        self,
        node: Node,
        callback: Callable[[Any], object],
        qos: QoSProfile | None = None,
        *,
        raw: bool = False,
    ) -> Any:
        """Let a node listen to this topic. With `raw`, the callback gets bytes."""
        return node.create_subscription(self.type, self.name, callback, qos or self.qos, raw=raw)


@dataclass(frozen=True)
class Service:
    """A service's name and type."""

    name: str
    type: Any

    def client(self, node: Node) -> Client:
        """Let a node call this service."""
        return node.create_client(self.type, self.name)


@dataclass(frozen=True)
class Action:
    """An action's name and type."""

    name: str
    type: Any

    def client(self, node: Node) -> ActionClient:
        """Let a node send goals to this action."""
        return ActionClient(node, self.type, self.name)


ROBOT_STATE = Topic("robot_state", msg.RobotState, NEWEST)
JOINT_COMMAND = Topic("joint_command", msg.JointCommand, NEWEST)
BASE_VELOCITY = Topic("base_velocity", TwistStamped, NEWEST)
REFERENCE = Topic("reference", msg.Reference, NEWEST)
STATUS = Topic("supervisor/status", msg.SupervisorStatus, LATCHED)
ANSWER_TIME = Topic("supervisor/answer_time_s", Float64, EVERY)
HEARTBEAT = Topic("heartbeat", String, RECENT)
CLIENT_HEARTBEAT = Topic("client_heartbeat", String, RECENT)
ARBITER_STATUS = Topic("arbiter/status", msg.ArbiterStatus, LATCHED)
TASK_PROGRESS = Topic("task_progress", msg.TaskProgress, KEPT)
DIAGNOSTICS = Topic("/diagnostics", DiagnosticArray, EVERY)
IMAGE = Topic("camera/color/image_raw", Image, NEWEST)  # the names that RealSense's driver uses
CAMERA_INFO = Topic("camera/color/camera_info", CameraInfo, NEWEST)
DEPTH = Topic("camera/aligned_depth_to_color/image_raw", Image, NEWEST)
SCENE = Topic("scene", msg.Scene, LATCHED)
GRASP = Topic("grasp", PoseStamped, LATCHED)
CONTEXT_IMAGE = Topic("context/image", Image, QoSProfile(depth=3))
DECISION = Topic("primitive_decision", msg.PrimitiveDecision, EVERY)
HAND_STEP_DECISION = Topic("hand_step_decision", msg.HandStepDecision, EVERY)
REPERTOIRE = Topic("repertoire", msg.Repertoire, LATCHED)
HAZARDS = Topic("hazards", msg.Hazards, LATCHED)
RESTARTED = Topic("robot_restarted", Time, EVERY)  # odom begins anew at this time
TARGETS = Topic("stream/targets", msg.Targets, EVERY)
STREAM_STATUS = Topic("stream/status", msg.StreamStatus, KEPT)
STREAM_TICK = Topic("stream/tick", Time, LATCHED)  # the last state that a stream has acted on
STREAMED_WRIST = {side: Topic(f"stream/{side}_wrist", PoseStamped, NEWEST) for side in g1.SIDES}
STREAMED_APERTURE = {side: Topic(f"stream/{side}_aperture", Float64, NEWEST) for side in g1.SIDES}
STREAMED_JOINTS = Topic("stream/joints", JointState, RECENT)  # each arm may have its own message
STREAMED_TRAJECTORY = Topic("stream/joint_trajectory", JointTrajectory, RECENT)
STREAMED_VELOCITY = Topic("stream/velocity", Twist, NEWEST)
STREAMED_HEIGHT = Topic("stream/height", Float64, NEWEST)
SIMULATED_SCENE = Topic("sim/scene", msg.SimulatedScene, LATCHED)
WORLD_STATE = Topic("sim/world_state", msg.WorldState, EVERY)

STOP = Service("supervisor/stop", Trigger)
CLEAR_FAULTS = Service("supervisor/clear_faults", Trigger)
CLAIM = Service("arbiter/claim", srv.Claim)
BEND = Service("arbiter/bend", srv.Bend)
DRIVE = Service("arbiter/drive", srv.Drive)
STREAM_STEP = Service("arbiter/stream_step", srv.StreamStep)
HALT = Service("arbiter/halt", Trigger)
GET_REFERENCE = Service("reference/get", srv.GetReference)
FOLLOW_ARM_PATH = Service("reference/follow_arm_path", srv.FollowArmPath)
BRAKE_ARMS = Service("reference/brake_arms", Trigger)
STEER = Service("steer", srv.Steer)
FOLLOW_PLAN = Service("follow_plan", srv.FollowPlan)
PUSH = Service("sim/push", srv.Push)
ENCODE_CONTEXT = Service("context/encode", srv.EncodeContext)
LOOK = Service("look", srv.Look)
FORGET_SCENE = Service("scene/forget", Trigger)
CALIBRATE = Service("calibrate", srv.Calibrate)
PLACES = Service("places", srv.Places)
RESET = Service("sim/reset", srv.Reset)
OUTCOME = Service("sim/outcome", Trigger)
RUN_UNTIL = Service("sim/run_until", srv.RunUntil)

MOVE_HAND = Action("move_hand", action.MoveHand)
GO_TO = Action("go_to", action.GoTo)
PERFORM_TASK = Action("perform_task", action.PerformTask)
PERFORM = Action("perform", action.Perform)
