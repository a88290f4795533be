"""The whole stack in one process: the objects that the nodes hold, without ROS between them."""

from collections.abc import Iterator
from functools import cached_property

from mpact_core import g1
from mpact_core.arrays import Floats, RgbImage
from mpact_core.hand import FeltHand, HandGoal, HandState
from mpact_core.kinematics import Kinematics
from mpact_core.paths import SETTLING_NS
from mpact_core.table import NO_TABLE, TABLETOP_TABLE_M
from mpact_ik.planner import ArmPlanner
from mpact_ik.settings import IkSettings
from mpact_policy.model import TrackerModel
from mpact_policy.settings import TrackerSettings
from mpact_policy.skills.library import SkillLibrary
from mpact_policy.skills.performer import Performer
from mpact_safety.supervisor import Supervisor
from mpact_sim_bridge.camera import Camera
from mpact_sim_bridge.referee import Referee
from mpact_sim_bridge.scenes import Layout
from mpact_sim_bridge.settings import SETTLED_NS, SceneName
from mpact_sim_bridge.world import World


class Rig:
    """Time stands still between calls, as it does in lock step. `reset` begins an episode."""

    def __init__(
        self, scene: SceneName, tracker: TrackerModel, library: SkillLibrary | None = None
    ) -> None:
        self.world = World(scene, "dex3")
        self._library = library
        self._tracker = tracker
        self._kinematics = Kinematics("dex3")
        self._table_m = TABLETOP_TABLE_M if scene == "tabletop" else NO_TABLE

    def reset(self, seed: int = 0, layout: Layout | None = None) -> None:
        self.world.reset(seed, layout)
        self.referee = Referee(self.world)
        self.supervisor = Supervisor(self._tracker, engaged=True)
        self.controller = Performer(
            self._tracker, self._library, TrackerSettings(table_m=self._table_m)
        )
        self._answer()
        self.wait(SETTLED_NS)

    def ticks(self, duration_ns: int) -> Iterator[None]:
        for _ in range(duration_ns // g1.TICK_NS):
            self.world.tick(self.supervisor.decide())
            self.referee.watch()
            self._answer()
            yield

    def wait(self, duration_ns: int) -> None:
        for _ in self.ticks(duration_ns):
            pass

    def start_move(self, goal: HandGoal) -> int:
        """Plan a hand motion and write it into the reference. Returns how long it will take."""
        path = self._arms.plan(goal, self.state, self._reference_rad())
        self.controller.reference.follow(path, self.state.stamp_ns)
        return path.duration_ns + SETTLING_NS

    def image(self) -> RgbImage:
        return self._camera.render(self.world.data.qpos)

    def measured_hand(self, side: g1.Side) -> HandState:
        return self._kinematics.hand_in_torso(self.state.joint_rad, side)

    def hand(self, side: g1.Side) -> FeltHand:
        return self._kinematics.felt_hand(self.state, side)

    def commanded_hand(self, side: g1.Side) -> HandState:
        return self._kinematics.hand_in_torso(self._reference_rad(), side)

    @cached_property
    def _arms(self) -> ArmPlanner:
        return ArmPlanner(IkSettings(table_m=self._table_m))

    @cached_property
    def _camera(self) -> Camera:
        return Camera(self.world.model)

    def _reference_rad(self) -> Floats:
        return self.controller.reference.joint_rad(self.state.stamp_ns)

    def _answer(self) -> None:
        self.state = self.supervisor.observe(self.world.sense())
        self.supervisor.submit(self.controller.step(self.state, in_control=self.state.following))
