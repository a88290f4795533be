"""The planner node: the executive behind the `perform_task` action."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from mpact_msgs.action import GoTo, PerformTask

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import MotionError, MpactError
from mpact_core.floor_pose import FloorPose
from mpact_core.hand import HandState
from mpact_core.results import TaskResult
from mpact_core.scene import Look
from mpact_node import interface
from mpact_node.goals import Goal, GoalServer
from mpact_node.messages import to_ns, to_pose, to_time
from mpact_node.node import run_node
from mpact_node.scene_messages import from_look_response
from mpact_perception.clip import PATCH_WIDTH
from mpact_planner.context import AnnouncedDecision, ImageFeatures, TaskContext, TaskRequest
from mpact_planner.executive import Executive
from mpact_planner.manipulation.messages import to_hand_step_message
from mpact_planner.manipulation.predictor import HandStepObservation
from mpact_planner.messages import from_task_goal, to_decision_message, to_progress_message
from mpact_planner.navigation.goal import MAP_FRAME
from mpact_planner.navigation.messages import from_go_to_goal, to_pose_stamped
from mpact_planner.navigation.server import NavigationServer
from mpact_planner.settings import PlannerSettings
from mpact_policy.ros_link import CommandingNode

_SEEING_TIMEOUT_S = 600.0  # the context node has its own, shorter limit on waiting for a frame


class PlannerNode(CommandingNode):
    """Gives the executive its link to the body and its senses, over ROS."""

    def __init__(self) -> None:
        super().__init__(
            "planner",
            interface.BEND,
            interface.DRIVE,
            interface.FOLLOW_PLAN,
            interface.STEER,
            interface.HALT,
            interface.PERFORM,
            interface.ENCODE_CONTEXT,
            interface.LOOK,
            interface.FORGET_SCENE,
        )
        self._executive = Executive(self.declare_settings(PlannerSettings))
        self._decisions = interface.DECISION.publisher(self, interface.KEPT)
        self._hand_steps = interface.HAND_STEP_DECISION.publisher(self, interface.KEPT)
        self._progress = interface.TASK_PROGRESS.publisher(self)
        self._grasps = interface.GRASP.publisher(self)
        GoalServer(self, interface.PERFORM_TASK, self._execute)
        GoalServer(self, interface.GO_TO, self._go_to)
        NavigationServer(self, self._executive.navigator)
        interface.RESTARTED.subscribe(self, lambda _: self._executive.forget())
        self.start_heartbeat()
        self.start_heartbeat(interface.CLIENT_HEARTBEAT)

    async def look(self, names: Sequence[str], not_before_ns: int) -> Look:
        """Update the scene, and say which thing each name means."""
        return from_look_response(await self._see(interface.LOOK, not_before_ns, names=list(names)))

    async def look_with_frame(self, not_before_ns: int) -> Look:
        """Update the scene, and give the frame that shows it too."""
        return from_look_response(await self._see(interface.LOOK, not_before_ns, with_frame=True))

    async def forget_scene(self) -> None:
        """Make the next look start afresh."""
        await self.call(interface.FORGET_SCENE)

    async def text_features(self, instruction: str) -> Floats:
        """CLIP's embedding of some words."""
        reply = await self._see(
            interface.ENCODE_CONTEXT, 0, instruction=instruction, text_only=True
        )
        return np.asarray(reply.text_features)

    async def image_features(self, not_before_ns: int, *, pooled: bool) -> ImageFeatures:
        """CLIP's features of a frame."""
        reply = await self._see(
            interface.ENCODE_CONTEXT, not_before_ns, instruction="look", pooled=pooled
        )
        values = np.asarray(reply.image_features)
        return ImageFeatures(
            values if pooled else values.reshape(-1, PATCH_WIDTH), to_ns(reply.image_stamp)
        )

    async def _see(self, service: interface.Service, not_before_ns: int, **request: Any) -> Any:
        not_before = to_time(not_before_ns)
        reply = await self.call(service, _SEEING_TIMEOUT_S, not_before=not_before, **request)
        if not reply.success:
            raise MotionError(reply.message)
        return reply

    async def _execute(self, goal: Goal) -> PerformTask.Result:
        result = TaskResult("")

        def give_feedback(next_observation_ns: int = 0) -> None:
            feedback = PerformTask.Feedback(
                primitives=result.primitives,
                next_observation=to_time(next_observation_ns),
                progress=to_progress_message(result),
            )
            goal.publish_feedback(feedback)

        def report() -> None:
            give_feedback()
            self._progress.publish(to_progress_message(result))

        try:
            request = from_task_goal(goal.request)
            result.command = request.title
            async with self.link(goal, f'"{request.title}"') as body:
                body.on_wait = give_feedback
                task = TaskContext(
                    request, body, self, result, report, self._announce, self._show_grasp
                )
                result.end(await self._executive.perform(task), success=True)
        except MpactError as error:
            result.end(str(error), success=False)
        goal.succeeded = result.success
        self._progress.publish(to_progress_message(result))
        return PerformTask.Result(
            done=result.success,
            message=result.reason,
            abstained=result.abstained,
            primitives=result.primitives,
            skill=result.skill,
            progress=to_progress_message(result),
        )

    async def _go_to(self, goal: Goal) -> GoTo.Result:
        navigator = self._executive.navigator
        try:
            wanted = from_go_to_goal(goal.request)
            async with self.link(goal, "go_to") as body:
                end_m = navigator.goal_in_odom(wanted, body.state).position_m

                def give_feedback(next_observation_ns: int) -> None:
                    pose, stamp_ns = FloorPose.of_robot(body.state), body.state.stamp_ns
                    feedback = GoTo.Feedback(
                        current_pose=to_pose_stamped(navigator.in_map(pose), MAP_FRAME, stamp_ns),
                        distance_remaining=float(np.linalg.norm(end_m - pose.position_m)),
                        next_observation=to_time(next_observation_ns),
                    )
                    goal.publish_feedback(feedback)

                body.on_wait, request = give_feedback, TaskRequest(goal=wanted)
                result = TaskResult(request.title)
                task = TaskContext(request, body, self, result, lambda: None, self._announce)
                message, goal.succeeded = await self._executive.perform(task), True
        except MpactError as error:
            message = str(error)
        return GoTo.Result(success=goal.succeeded, message=message)

    def _announce(self, decision: AnnouncedDecision) -> None:
        self._decisions.publish(to_decision_message(decision))
        seen, is_done = decision.observation, decision.decision.done
        if isinstance(seen, HandStepObservation) and not is_done:
            self._hand_steps.publish(to_hand_step_message(seen.situation, decision))

    def _show_grasp(self, wrist_in_odom: HandState) -> None:
        message = PoseStamped(pose=to_pose(wrist_in_odom))
        message.header.frame_id = g1.ODOM_FRAME
        self._grasps.publish(message)


def main() -> None:
    """Run the node."""
    run_node(PlannerNode)


if __name__ == "__main__":
    main()
