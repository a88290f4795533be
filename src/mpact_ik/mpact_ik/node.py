"""The IK node: the `move_hand` action, and streamed targets."""

from contextlib import suppress

import numpy as np
from mpact_msgs import msg
from mpact_msgs.action import MoveHand

from mpact_core.errors import InputError, MpactError, UnreachableError
from mpact_core.results import HandResult
from mpact_core.scene import Scene
from mpact_ik.motion import REACHED, move_hand
from mpact_ik.planner import ArmPlanner
from mpact_ik.settings import IkSettings
from mpact_ik.streaming.topics import StreamTopics
from mpact_node import interface
from mpact_node.goals import Goal, GoalServer
from mpact_node.messages import from_goal_message, to_time
from mpact_node.node import run_node
from mpact_node.scene_messages import from_look_response, from_scene_message
from mpact_policy.link import BodyLink
from mpact_policy.ros_link import CommandingNode

_FEEDBACK_S = 0.2
_OUTCOMES = {InputError: MoveHand.Result.INVALID, UnreachableError: MoveHand.Result.UNREACHABLE}


class _RosSight:
    """The last scene that perception has published, and looks that it is asked for."""

    def __init__(self, node: CommandingNode) -> None:
        self.scene = Scene()
        self._node, self._is_looking = node, False
        interface.SCENE.subscribe(node, self._on_scene)

    def start_look(self, not_before_ns: int) -> None:
        """A robot without a depth camera can still move its arms."""
        if self._node.count_publishers(interface.DEPTH.name) and not self._is_looking:
            self._is_looking = True
            self._node.start_task(self._look(not_before_ns))

    async def finish_look(self) -> None:
        await self._node.until(lambda: not self._is_looking)

    async def _look(self, not_before_ns: int) -> None:
        with suppress(MpactError):
            reply = await self._node.call(interface.LOOK, not_before=to_time(not_before_ns))
            self.scene = from_look_response(reply).scene
        self._is_looking = False
        self._node.wake()

    def _on_scene(self, message: msg.Scene) -> None:
        with suppress(InputError):  # not one of perception's
            self.scene = from_scene_message(message)


class IkNode(CommandingNode):
    """Moves each arm to its newest goal or target, clear of what was last seen."""

    def __init__(self) -> None:
        super().__init__("ik", interface.LOOK, interface.STREAM_STEP)
        settings = self.declare_settings(IkSettings)
        self._planner, self._sight = ArmPlanner(settings), _RosSight(self)
        GoalServer(self, interface.MOVE_HAND, self._execute)
        StreamTopics(self, self._planner, self._sight)
        self.start_heartbeat()

    async def _look_if_never(self, link: BodyLink) -> None:
        if not self._sight.scene.stamp_ns:
            self._sight.start_look(link.state.stamp_ns)
            await self._sight.finish_look()

    async def _execute(self, goal: Goal) -> MoveHand.Result:
        result = HandResult("move_hand")
        outcome, message = MoveHand.Result.REACHED, REACHED
        try:
            hand_goal = from_goal_message(goal.request)
            async with self.link(goal, result.command) as link:
                await self._look_if_never(link)
                timer = self.every(_FEEDBACK_S, _Feedback(goal, link).publish)
                try:
                    await move_hand(
                        link, self._planner, hand_goal, scene=self._sight.scene, result=result
                    )
                finally:
                    self.destroy_timer(timer)
            goal.succeeded = True
        except MpactError as error:
            outcome, message = _OUTCOMES.get(type(error), MoveHand.Result.INTERRUPTED), str(error)
        return MoveHand.Result(
            outcome=outcome,
            message=message,
            position_error_m=result.position_error_m,
            angle_error_rad=result.angle_error_rad,
        )


class _Feedback:
    """Tells a goal's client how far its present wait has come."""

    def __init__(self, goal: Goal, link: BodyLink) -> None:
        self._goal, self._link = goal, link
        self._start_ns = self._end_ns = 0
        link.on_wait = self._on_wait

    def publish(self) -> None:
        if self._end_ns:
            passed_ns = self._link.state.stamp_ns - self._start_ns
            progress = float(np.clip(passed_ns / (self._end_ns - self._start_ns), 0, 1))
            self._goal.publish_feedback(
                MoveHand.Feedback(end=to_time(self._end_ns), progress=progress)
            )

    def _on_wait(self, stamp_ns: int) -> None:
        self._start_ns, self._end_ns = self._link.state.stamp_ns, stamp_ns
        self.publish()


def main() -> None:
    """Run the node."""
    run_node(IkNode)


if __name__ == "__main__":
    main()
