"""The whole stack in one process: the objects that the nodes hold, without ROS between them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from mpact_bringup.graph import settings_of
from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.camera import CameraFrame
from mpact_core.hand import HandGoal
from mpact_core.kinematics import Kinematics
from mpact_core.paths import SETTLING_NS
from mpact_core.results import WAS_RESET
from mpact_core.scene import Look, Scene
from mpact_core.state import RobotState
from mpact_ik.planner import ArmPlanner
from mpact_ik.streaming.senders import Senders
from mpact_ik.streaming.stream import Stream
from mpact_perception.calibration_file import Calibration
from mpact_perception.clip import Clip
from mpact_perception.lookout import LOOKOUT_PERIOD_NS, Lookout
from mpact_perception.perception import Perception
from mpact_planner.context import ImageFeatures
from mpact_planner.executive import Executive
from mpact_policy.arbiter import Arbiter, load_library
from mpact_policy.direct_link import CommandScheduler
from mpact_policy.model import TrackerModel
from mpact_policy.ownership import ARM_PART, Claim
from mpact_policy.settings import TrackerSettings
from mpact_policy.skills.choreography import Choreography
from mpact_policy.skills.library import SkillLibrary
from mpact_safety.loop import ControlLoop
from mpact_safety.supervisor import Supervisor
from mpact_sim_bridge.graph import sim_parameters
from mpact_sim_bridge.head_camera import HeadCamera
from mpact_sim_bridge.plant import PHYSICS_STEP_MS, SimulatedPlant
from mpact_sim_bridge.referee import Referee
from mpact_sim_bridge.scene_description import SceneDescription
from mpact_sim_bridge.settings import SETTLED_NS, BridgeSettings
from mpact_sim_bridge.world import World


class InProcessStack:
    """A simulated robot with the parameters that `mpact sim` takes.

    Time stands still between calls, as it does in lock step. Models are loaded when first needed.
    """

    def __init__(
        self,
        values: Mapping[str, Any],
        parameter_file: Path | None = None,
        library: SkillLibrary | None = None,
    ) -> None:
        """`library` stands in for the one that the parameters name, while it is being built."""
        self.parameters = sim_parameters(values, parameter_file)
        self.settings: BridgeSettings = settings_of("sim_bridge", self.parameters)
        self.tracker_settings: TrackerSettings = settings_of("tracker", self.parameters)
        self.model = TrackerModel(Path(self.settings.tracker))
        self.model.require_body(self.settings.body)
        self.library = library or load_library(self.model, self.tracker_settings)
        self.kinematics = Kinematics(*self.settings.build)
        hands, body, mount = self.settings.build
        self.world = World(self.settings.scene, hands, body, mount, self.settings.seed)
        self.senses = InProcessSenses(self)
        self._begin()

    @property
    def state(self) -> RobotState:
        """The newest state, which the tracker has answered."""
        return self._loop.state

    @cached_property
    def executive(self) -> Executive:
        """What the planner node holds."""
        return Executive(settings_of("planner", self.parameters))

    @cached_property
    def arm_planner(self) -> ArmPlanner:
        """What the IK node holds."""
        return ArmPlanner(settings_of("ik", self.parameters))

    @cached_property
    def senders(self) -> Senders:
        """What the IK node holds for streams."""

        def start(_: str, stream: Stream) -> None:
            self.commands.start(stream.result.command, stream.follow, stream.result)

        return Senders(self.arm_planner, self.senses, start)

    def reset(
        self,
        seed: int = 0,
        scene: SceneDescription | str | None = None,
        delay_ms: int = PHYSICS_STEP_MS,
    ) -> None:
        """End all commands, and stand a fresh robot in a scene: by default the last one."""
        self.world.renew(seed, scene or "")
        self.commands.interrupt_all(WAS_RESET)
        self._begin(delay_ms)

    def _begin(self, delay_ms: int = PHYSICS_STEP_MS) -> None:
        settings, seed = self.settings, self.world.seed
        self.referee = Referee(self.world)
        self.plant = SimulatedPlant(self.world, seed if settings.sensor_noise else None, delay_ms)
        odometry = self.tracker_settings.odometry
        self.supervisor = Supervisor(self.model, settings, engaged=True, odometry=odometry)
        self.arbiter = Arbiter(self.model, self.tracker_settings, self.library)
        self.commands = CommandScheduler(self.arbiter)
        self.senses.forget(seed)
        vars(self).pop("senders", None)
        self._loop = ControlLoop(self.plant, self.supervisor, lambda s: [self.arbiter.step(s)])
        self._lookout, self._lookout_due_ns = Lookout(settings), 0
        if "executive" in vars(self):
            self.executive.forget()
        self.wait(SETTLED_NS)
        self._look_out()

    def _look_out(self) -> None:
        """As the context node does all the time. On an empty floor, drawing would be in vain."""
        self._lookout_due_ns = self.state.stamp_ns + LOOKOUT_PERIOD_NS
        if not self.world.description.is_empty:
            self.arbiter.clearance.see(
                self._lookout.watch(self.senses.frame(), self.state.joint_rad)
            )

    def start_move(self, goal: HandGoal) -> int:
        """For scripts that watch every tick: start a hand's motion, and return its duration."""
        reference_rad = self.arbiter.controller.reference.joint_rad(self.state.stamp_ns)
        path = self.arm_planner.plan(goal, self.state, reference_rad)
        claim = self.arbiter.claim_while_moving("a script", ARM_PART[goal.side])
        self.arbiter.follow_arm_path(claim, path, self.state.stamp_ns)
        return path.duration_ns + SETTLING_NS

    def start_playing(self, choreography: Choreography) -> Claim:
        """For such scripts too: start a choreography. Its claim will say how it ended."""
        claim = Claim(choreography.title)
        self.arbiter.perform(claim, self.arbiter.player.repertoire.load(choreography))
        return claim

    def tick(self) -> None:
        """Let 20 ms pass, and every running command see it."""
        self._loop.tick()
        self.referee.watch()
        if self.arbiter.playing and self.state.stamp_ns >= self._lookout_due_ns:
            self._look_out()
        self.commands.advance(self.state)

    def ticks(self, duration_ns: int) -> Iterator[None]:
        """Let time pass, and yield after each tick."""
        for _ in range(duration_ns // g1.TICK_NS):
            self.tick()
            yield

    def wait(self, duration_ns: int) -> None:
        """Let time pass."""
        for _ in self.ticks(duration_ns):
            pass


class InProcessSenses:
    """What the camera and the context node hold. A frame is drawn whenever one is asked for."""

    def __init__(self, stack: InProcessStack) -> None:
        self._stack = stack
        self._perception: Perception | None = None
        self._kinematics = stack.kinematics  # another once the camera is calibrated

    @cached_property
    def clip(self) -> Clip:
        """The frozen model that names things and reads instructions."""
        settings = settings_of("context", self._stack.parameters)
        return Clip(settings.clip_folder, settings.provider)

    @property
    def perception(self) -> Perception:
        """The robot's sight, with its memory."""
        self._perception = self._perception or Perception(self.clip, self._stack.settings)
        return self._perception

    @property
    def scene(self) -> Scene:
        """What the last look saw."""
        return self._perception.scene if self._perception else Scene()

    def calibrate(self) -> Calibration:
        """Find the camera's mount, and use it until the next reset."""
        calibration, settings = self.perception.calibrate(), self._stack.settings
        self._kinematics = Kinematics(settings.hands, settings.body, calibration.camera_mount)
        return calibration

    def forget(self, seed: int) -> None:
        """Start afresh, with the camera's noise from a new seed."""
        self._camera = HeadCamera(self._stack.world, seed, noisy=self._stack.settings.sensor_noise)
        if self._kinematics is not self._stack.kinematics:
            self._kinematics, self._perception = self._stack.kinematics, None
        if self._perception:
            self._perception.forget()

    def frame(self) -> CameraFrame:
        """The head camera's frame now, posed as the robot believes that it is."""
        kinematics = self._kinematics
        odom_from_torso = kinematics.torso_from_odom(self._stack.state).inverse()
        odom_from_camera = odom_from_torso * kinematics.torso_from(g1.CAMERA_OPTICAL_FRAME)
        return self._camera.capture(odom_from_camera.homogeneous)

    async def look(self, names: Sequence[str], not_before_ns: int) -> Look:
        """Update the scene, and say which thing each name means."""
        return self.look_now(names, name_all=False)

    async def look_with_frame(self, not_before_ns: int) -> Look:
        """Update the scene, and give the frame that shows it too."""
        return self.look_now([], name_all=False)

    def look_now(self, names: Sequence[str], *, name_all: bool) -> Look:
        """As `look`, for a caller that is no coroutine."""
        joint_rad = self._stack.state.joint_rad
        return self.perception.look(self.frame(), joint_rad, names, name_all=name_all)

    def start_look(self, not_before_ns: int) -> None:
        """Update the scene for a stream. On an empty floor, drawing would be in vain."""
        if not self._stack.world.description.is_empty:
            self.look_now([], name_all=False)

    async def finish_look(self) -> None:
        """Nothing is left to wait for, since a look takes none of the robot's time."""

    async def forget_scene(self) -> None:
        """Make the next look start afresh."""
        self.perception.forget()

    async def text_features(self, instruction: str) -> Floats:
        """CLIP's embedding of some words."""
        features: Floats = self.clip.text_features(instruction)
        return features

    async def image_features(self, not_before_ns: int, *, pooled: bool) -> ImageFeatures:
        """CLIP's features of a frame."""
        frame = self.frame()
        return ImageFeatures(self.clip.image_features(frame.colour, pooled=pooled), frame.stamp_ns)
