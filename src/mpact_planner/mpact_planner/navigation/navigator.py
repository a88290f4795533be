"""The steps that move the base: by a distance, to a pose, and to a named place."""

import math
from collections.abc import Sequence
from dataclasses import replace

from mpact_core import g1
from mpact_core.errors import InputError
from mpact_core.floor_pose import FloorPose
from mpact_core.scene import Scene
from mpact_core.state import RobotState
from mpact_core.steps import Go, Move, Pick, Place, Step, Touch
from mpact_ik.planner import ArmPlanner
from mpact_planner.navigation.carrying import draw_in, keep_from_swinging, raised_sides
from mpact_planner.navigation.docking import Errand, Sight, dock, table_edge
from mpact_planner.navigation.goal import MAP_FRAME, ROBOT_FRAME, PoseGoal
from mpact_planner.navigation.places import Places, plain_name
from mpact_planner.navigation.walking import ProgressWatch, Tolerance, Walker
from mpact_planner.settings import PlannerSettings
from mpact_policy.link import BodyLink

MAX_WALK_M = 50.0
_STAGING_M = 0.55  # behind a place: the table is not yet near, even if the place is 0.3 m off
_TURNING_ROOM_M = 0.55  # from a table's edge
_NEAR_M = 0.45  # so short a way is walked without facing it
_FACING_RAD = math.radians(20)
_STAGED = Tolerance(0.2, math.radians(15))


class Navigator:
    """Knows the places, and where the map lies."""

    def __init__(self, settings: PlannerSettings, arms: ArmPlanner) -> None:
        self.places = Places(settings.places)
        self.map_from_odom: FloorPose | None = None  # a localiser's; without one, map is odom
        self._speed_m_s, self._arms = settings.walking_speed_m_s, arms
        self._docked_at: dict[tuple[str, FloorPose], FloorPose] = {}

    def forget(self) -> None:
        """Drop what was learned in the odom frame, which has begun anew."""
        self._docked_at.clear()

    def in_map(self, in_odom: FloorPose) -> FloorPose:
        """A pose of the odom frame, in the map."""
        return (self.map_from_odom or FloorPose()).moved(in_odom)

    def in_odom(self, in_map: FloorPose) -> FloorPose:
        """A pose of the map, in the odom frame."""
        return (self.map_from_odom or FloorPose()).step_to(in_map)

    def goal_in_odom(self, goal: PoseGoal, state: RobotState) -> FloorPose:
        """Where a goal lies, as things stand."""
        if goal.frame == ROBOT_FRAME:
            return FloorPose.of_robot(state).moved(goal.pose)
        return self.in_odom(goal.pose) if goal.frame == MAP_FRAME else goal.pose

    def edit_places(
        self, state: RobotState, teach: str, pose: FloorPose | None, forget: str
    ) -> dict[str, FloorPose]:
        """Teach a place, by default where the robot stands, or forget one. Returns them all."""
        if teach:
            self.places.teach(teach, pose or self.in_map(FloorPose.of_robot(state)))
        if forget:
            self.places.forget(forget)
        return self.places.all()

    async def move(self, body: BodyLink, step: Move) -> None:
        """Walk the distance without turning, and then turn."""
        walker, turn_rad = await self._walker(body), math.radians(step.turn_deg)
        there = walker.pose.moved(FloorPose(step.forward_m, step.left_m))
        if turn_rad:
            await walker.pass_through(there)
            await walker.turn_by(there, turn_rad)
        await walker.stop_at(there.moved(FloorPose(yaw_rad=turn_rad)))

    async def go(self, body: BodyLink, look: Sight, step: Go, then: Sequence[Step] = ()) -> None:
        """Go to a place. At a table, stop within reach of what the steps that follow name."""
        key = plain_name(step.place), self.places.find(step.place)
        # Without a localiser odometry drifts, so where it last docked is the better guess.
        last = None if self.map_from_odom else self._docked_at.get(key)
        goal, errand = last or self.in_odom(key[1]), self._errand(body, then)
        if await self._go(body, look, goal, errand):
            self._docked_at[key] = FloorPose.of_robot(body.state)

    async def go_to(self, body: BodyLink, look: Sight, goal: PoseGoal) -> str:
        """Go to a pose, or if so asked to the table that stands there."""
        pose = self.goal_in_odom(goal, body.state)
        has_docked = await self._go(body, look, pose, Errand() if goal.dock else None)
        return "docked" if has_docked else "arrived"

    async def _go(
        self, body: BodyLink, look: Sight, goal: FloorPose, errand: Errand | None
    ) -> bool:
        left = FloorPose.of_robot(body.state).step_to(goal)
        if not math.hypot(left.x_m, left.y_m) <= MAX_WALK_M:
            raise InputError(f"the goal is more than {MAX_WALK_M:g} m away")
        walker, scene = await self._walker(body), (await look(())).scene
        await self._draw_hands_in(body, scene)
        is_there = errand and math.hypot(left.x_m, left.y_m) < _STAGING_M
        if not (is_there and abs(left.yaw_rad) < _FACING_RAD):
            await _back_off(walker, scene)
            await _travel(walker, goal.moved(FloorPose(-_STAGING_M)) if errand else goal)
        if errand:
            return await dock(walker, look, goal, errand) is not None
        await walker.stop_at(goal)
        return False

    async def _walker(self, body: BodyLink) -> Walker:
        await body.wait_until(await body.hold("base"))
        await body.stand_still()
        return Walker(body, self._speed_m_s)

    async def _draw_hands_in(self, body: BodyLink, scene: Scene) -> None:
        sides = raised_sides(body, self._arms)
        for side in g1.SIDES:
            if side not in sides:
                await keep_from_swinging(body, side)
        ends_ns = [await draw_in(body, self._arms, side, scene) for side in sides]
        await body.wait_until(max(ends_ns, default=0))

    def _errand(self, body: BodyLink, then: Sequence[Step]) -> Errand:
        """What the first thing to be handled needs to have in reach."""
        match then:
            case [Pick() as pick, Place(target=str(target)), *_]:
                return Errand([pick.object, target], pick.hand)
            case [Pick() | Touch() as step, *_]:
                return Errand([step.object], step.hand)
            case [Place(target=str(target)), *_]:
                felt = {
                    side: self._arms.kinematics.felt_hand(body.state, side) for side in g1.SIDES
                }
                return Errand([target], next((s for s in g1.SIDES if felt[s].is_gripping), None))
        return Errand()


async def _back_off(walker: Walker, scene: Scene) -> None:
    """Leave a table straight backwards, until there is room to turn."""
    here = walker.pose
    if (edge := table_edge(scene, here)) and edge.distance_m(here) < _TURNING_ROOM_M:
        away = edge.facing(edge.along_m(here), _TURNING_ROOM_M + 0.15)
        await walker.pass_through(away, Tolerance(0.15, math.pi))


async def _travel(walker: Walker, goal: FloorPose) -> None:
    """Face the way, so that the camera sees it; walk it; and face as the goal does."""
    watch = ProgressWatch()
    while math.hypot(*(way_m := goal.position_m - walker.pose.position_m)) > _NEAR_M:
        here, bearing_rad = walker.pose, math.atan2(way_m[1], way_m[0])
        left = here.step_to(replace(goal, yaw_rad=bearing_rad))
        watch.check(left, walker.now_ns)
        ahead = goal if abs(left.yaw_rad) < _FACING_RAD else here
        await walker.step_towards(replace(ahead, yaw_rad=bearing_rad))
    await walker.pass_through(goal, _STAGED)
