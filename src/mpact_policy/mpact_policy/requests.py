"""The tracker node's services, action and velocity topics: all that reaches the arbiter over ROS.

They are read and checked on a thread of their own, and hold the arbiter's lock only to be applied.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from mpact_msgs.action import Perform
from mpact_msgs.msg import Repertoire

from mpact_core.arrays import Floats
from mpact_core.bend import Bend
from mpact_core.errors import InputError, MotionError, MpactError
from mpact_node import interface
from mpact_node.goals import Goal, GoalServer
from mpact_node.messages import from_trajectory, to_ns, to_time
from mpact_node.node import StackNode
from mpact_node.scene_messages import from_hazards_message
from mpact_policy.arbiter import Arbiter
from mpact_policy.messages import from_perform_goal, from_steering, from_stream_request, to_steering
from mpact_policy.observation import SKILL_SIZE
from mpact_policy.ownership import ARM_PART, FINISHED, Claim, Part
from mpact_policy.velocity_topics import VelocityTopics

_MAX_SKILL_NORM = 40.0  # the library's reach about half of this
_MAX_PLAN_AGE_NS, _MAX_VELOCITY_AGE_NS, _MAX_LEAD_NS = 400_000_000, 500_000_000, 1_000_000_000
_MAX_NAME_CHARACTERS = 400


class RequestServer:
    """Serves the arbiter on a node. `lock` is the one that the 50 Hz thread holds for a tick."""

    def __init__(self, node: StackNode, arbiter: Arbiter, lock: threading.Lock) -> None:
        self._node, self._arbiter, self._lock = node, arbiter, lock
        node.serve(interface.CLAIM, _accepting(self._claim))
        node.serve(interface.FOLLOW_ARM_PATH, _accepting(self._follow_arm_path))
        node.serve(interface.FOLLOW_PLAN, _accepting(self._follow_plan))
        node.serve(interface.STREAM_STEP, _accepting(self._stream))
        node.serve(interface.BEND, _accepting(self._bend))
        node.serve(interface.DRIVE, _accepting(self._drive))
        node.serve(interface.STEER, _accepting(self._steer))
        node.serve(interface.BRAKE_ARMS, self._trigger(arbiter.brake_arms))
        node.serve(interface.HALT, self._trigger(arbiter.halt))
        node.serve(interface.GET_REFERENCE, self._get_reference)
        GoalServer(node, interface.PERFORM, self._perform)
        interface.HAZARDS.subscribe(node, self._on_hazards)
        VelocityTopics(node, self._teleoperate)
        interface.REPERTOIRE.publisher(node).publish(self._repertoire())

    def _repertoire(self) -> Repertoire:
        message = Repertoire()
        with suppress(MotionError):  # there is none in arms mode
            repertoire = self._arbiter.player.repertoire
            controls = repertoire.library.controls
            message.skills, message.controls = repertoire.names(), list(controls)
            message.lowest = [float(control.lowest) for control in controls.values()]
            message.highest = [float(control.highest) for control in controls.values()]
        return message

    async def _perform(self, goal: Goal) -> Perform.Result:
        arbiter = self._arbiter
        try:
            choreography = from_perform_goal(goal.request)
            loaded, claim = arbiter.player.repertoire.load(choreography), Claim(choreography.title)
            with self._lock:
                arbiter.perform(claim, loaded)
        except MpactError as error:
            return Perform.Result(message=str(error))
        while True:
            with self._lock:
                if goal.why_unwanted:
                    arbiter.ownership.end(claim, goal.why_unwanted)
                if claim.outcome:
                    break
                playing, stamp_ns = arbiter.playing, arbiter.state_in_control().stamp_ns
            goal.publish_feedback(Perform.Feedback(skill=playing, stamp=to_time(stamp_ns)))
            await self._node.woken()
        goal.succeeded = claim.outcome == FINISHED
        return Perform.Result(finished=goal.succeeded, message=claim.outcome)

    def _claim(self, request: Any, response: Any) -> None:
        if not request.owner or len(request.owner + request.name) > _MAX_NAME_CHARACTERS:
            raise InputError(f"a claim needs an owner, and {_MAX_NAME_CHARACTERS} letters at most")
        with self._lock:
            ownership = self._arbiter.ownership
            claim = ownership.find(request.owner) or Claim(request.name, request.owner)
            if request.release:
                ownership.end(claim, FINISHED)
            else:
                response.at_rest = to_time(self._arbiter.hold(claim, list(request.parts)))

    def _follow_arm_path(self, request: Any, response: Any) -> None:
        path, start_ns = from_trajectory(request.path), to_ns(request.path.header.stamp)
        with self._lock:
            if start_ns > self._arbiter.state_in_control().stamp_ns + _MAX_LEAD_NS:
                raise InputError("the path's stamp is more than a second ahead of the robot's time")
            claim = self._claim_of(request.owner, "follow_arm_path", ARM_PART[path.side])
            response.end = to_time(self._arbiter.follow_arm_path(claim, path, start_ns))

    def _follow_plan(self, request: Any, _: Any) -> None:
        if len(request.skills) % SKILL_SIZE:
            raise InputError(f"a plan must hold rows of {SKILL_SIZE} numbers")
        skills, stamp_ns = np.reshape(request.skills, (-1, SKILL_SIZE)), to_ns(request.stamp)
        if not (np.linalg.norm(skills, axis=1) <= _MAX_SKILL_NORM).all():
            raise InputError("the plan holds a skill that is not finite, or is far from any motion")
        with self._lock:
            arbiter, claim = self._arbiter, self._claim_of(request.owner, "follow_plan", "base")
            if not len(skills):
                arbiter.ownership.give_up(claim, "base")
                if claim.ends_with_motion:
                    arbiter.ownership.end(claim, FINISHED)
            elif abs(stamp_ns - arbiter.state_in_control().stamp_ns) > _MAX_PLAN_AGE_NS:
                raise InputError("the plan is not fresh")
            else:
                arbiter.follow_plan(
                    claim, request.name, skills, stamp_ns, is_first=request.is_first
                )

    def _stream(self, request: Any, response: Any) -> None:
        step = from_stream_request(request)
        if not request.owner:
            raise InputError(f"a stream needs a claim; make one on {interface.CLAIM.name}")
        with self._lock:
            if step.start_ns > self._arbiter.state_in_control().stamp_ns + _MAX_LEAD_NS:
                raise InputError("the paths start more than a second ahead of the robot's time")
            answer = self._arbiter.stream(self._claim_of(request.owner, "", "base"), step)
        response.is_in_time, response.base_hindrance = answer.is_in_time, answer.base_hindrance

    def _bend(self, request: Any, response: Any) -> None:
        bend = Bend(request.knee_rad, request.waist_rad, request.hip_rad)
        if not request.owner:
            raise InputError(f"a bend lasts as long as a claim; make one on {interface.CLAIM.name}")
        with self._lock:
            claim = self._claim_of(request.owner, "", "base")
            response.end = to_time(self._arbiter.bend(claim, bend, request.pace))

    def _drive(self, request: Any, _: Any) -> None:
        with self._lock:
            if request.owner:
                self._arbiter.drive(self._claim_of(request.owner, "", "base"), request.velocity)
            else:
                self._arbiter.teleoperate("drive", request.velocity)

    def _steer(self, request: Any, response: Any) -> None:
        amounts = from_steering(request.steer)
        self._arbiter.player.steering.check(amounts)
        with self._lock:
            applied = self._arbiter.steer(amounts, release=request.release)
        response.steer = to_steering(applied)

    def _get_reference(self, request: Any, response: Any) -> Any:
        with self._lock:
            response.joint_rad = self._arbiter.controller.reference.joint_rad(to_ns(request.stamp))
        return response

    def _on_hazards(self, message: Any) -> None:
        with suppress(InputError):
            self._arbiter.clearance.see(from_hazards_message(message))

    def _teleoperate(self, source: str, velocity: Floats, stamp_ns: int) -> None:
        with suppress(MpactError), self._lock:  # a topic has nobody to answer; the status shows it
            age_ns = self._arbiter.state_in_control().stamp_ns - stamp_ns
            if not stamp_ns or age_ns < _MAX_VELOCITY_AGE_NS:
                self._arbiter.teleoperate(source, velocity)

    def _claim_of(self, owner: str, name_if_none: str, part: Part) -> Claim:
        if not owner:
            return self._arbiter.claim_while_moving(name_if_none, part)
        if claim := self._arbiter.ownership.find(owner):
            return claim
        raise MotionError(f"the owner has made no claim on {interface.CLAIM.name}")

    def _trigger(self, act: Callable[[], None]) -> Callable[[Any, Any], Any]:
        """For what only stops motion: while the supervisor has the robot, that is done already."""

        def handler(_: Any, response: Any) -> Any:
            with suppress(MotionError), self._lock:
                act()
            response.success = True
            return response

        return handler


def _accepting(handle: Callable[[Any, Any], None]) -> Callable[[Any, Any], Any]:
    """A service's handler that reports in `accepted` and `message`."""

    def handler(request: Any, response: Any) -> Any:
        try:
            handle(request, response)
            response.accepted = True
        except MpactError as error:
            response.message = str(error)
        return response

    return handler
