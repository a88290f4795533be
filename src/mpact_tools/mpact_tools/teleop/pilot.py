"""From an operator's wishes to a stream of targets."""

import time
from contextlib import suppress
from typing import Any

import numpy as np
import pinocchio as pin

from mpact import Listener, MpactError, Robot, RobotStatus, StreamResult, Targets
from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.kinematics import Kinematics
from mpact_core.rotations import matrix_from_quat
from mpact_tools.page.wording import plain_reason
from mpact_tools.teleop.clutch import Clutch
from mpact_tools.teleop.led_base import LedBase
from mpact_tools.teleop.led_hand import LedHand
from mpact_tools.teleop.wishes import BaseWish, Wish


class Pilot:
    """Streams to one robot what a clutch lets through. Use it from that robot's thread."""

    def __init__(self, robot: Robot, clutch: Clutch) -> None:
        self._robot, self._clutch = robot, clutch
        self._kinematics = Kinematics(*robot.backend.robot_settings().build)
        self._can_crouch = robot.backend.tracker_settings().control == "whole-body"
        self._hands = {side: LedHand(self._kinematics, side) for side in g1.SIDES}
        self._base = LedBase()
        self._reference_rad: Floats | None = None
        self._stream: StreamResult | None = None
        self._time_s = 0.0
        robot.listen(Listener(on_reference=self._on_reference))

    def step(self, obstacle: str) -> dict[str, Any]:
        """Stream the newest targets, unless there is an obstacle. Returns what a browser shows."""
        asked_s = time.monotonic()
        status, reference_rad = self._robot.state(), self._reference_rad
        if time.monotonic() - asked_s > self._clutch.lost_s:
            obstacle = obstacle or "The robot was not live"
        if reference_rad is None or status.mode != "tracking" or status.faults:
            obstacle = obstacle or "The robot was not ready"
        has_restarted, self._time_s = status.time_s < self._time_s, status.time_s
        self._clutch.block(obstacle)
        if obstacle or has_restarted or reference_rad is None:
            self.give_up(obstacle)
        elif self._stream and self._stream.is_over and not self._stream.success:
            self.give_up(plain_reason(self._stream.reason))
        else:
            for wish in self._clutch.take():
                self._follow(wish, status, reference_rad)
            self._send(status)
        return self._as_json(status)

    def give_up(self, reason: str) -> None:
        """End the stream, until the operator takes hold anew."""
        self._clutch.interrupt(reason)
        self._base.forget()
        for hand in self._hands.values():
            hand.forget()
        if self._stream:
            self._stream = None
            with suppress(MpactError):  # its silence ends it too
                self._robot.end_stream()

    def _on_reference(self, _: int, joint_rad: Floats) -> None:
        self._reference_rad = joint_rad

    def _follow(self, wish: Wish, status: RobotStatus, reference_rad: Floats) -> None:
        self._base.wish = wish.base or BaseWish()
        for side, hand in self._hands.items():
            if side in wish.hands:
                hand.follow(wish.hands[side], reference_rad, self._torso_from_level(status))
            else:
                hand.hold(reference_rad, status.time_s)

    def _torso_from_level(self, status: RobotStatus) -> Floats:
        """A crouch tilts the torso, and up should still be up."""
        self._kinematics.update(np.array([*status.joint_rad.values()]))
        odom_from_pelvis = matrix_from_quat(np.array(status.orientation_wxyz))
        odom_from_torso = odom_from_pelvis @ self._kinematics.pelvis_from(g1.TORSO_FRAME).rotation
        turn: Floats = odom_from_torso.T @ pin.rpy.rpyToMatrix(0, 0, status.heading_rad)
        return turn

    def _send(self, status: RobotStatus) -> None:
        base = self._base
        base.advance(status.position_m[2], status.time_s)
        targets = Targets(
            left=self._hands["left"].target(status.time_s),
            right=self._hands["right"].target(status.time_s),
            velocity=base.velocity,
            height_m=base.height_m,
        )
        if targets.quantities():
            self._stream = self._robot.stream(targets)

    def _as_json(self, status: RobotStatus) -> dict[str, Any]:
        openings = {}
        if self._reference_rad is not None:
            openings = {
                side: hand.opening(self._reference_rad) for side, hand in self._hands.items()
            }
        hindrances = self._stream.hindrances if self._stream and not self._stream.is_over else {}
        return {
            "openings": {side: share for side, share in openings.items() if share is not None},
            "height_m": round(status.position_m[2], 2) if self._can_crouch else None,
            "note": " ".join(
                plain_reason(f"{part.replace('_', ' ')}: {why}.")
                for part, why in hindrances.items()
            ),
        }
