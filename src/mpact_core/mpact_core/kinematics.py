"""Forward kinematics of the whole G1 from its encoders, on Pinocchio."""

from functools import cache

import numpy as np
import pinocchio as pin

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bodies import STOCK_BODY, STOCK_CAMERA_MOUNT
from mpact_core.description import urdf
from mpact_core.hand import FeltHand, HandState
from mpact_core.rotations import matrix_from_quat, upward
from mpact_core.state import RobotState

_GRAVITY_M_S2 = 9.81
_FINGERS = ("middle", "index")


@cache
def _parsed(text: str) -> pin.Model:
    return pin.buildModelFromXML(text)


class Kinematics:
    """The G1 with its pelvis at the origin. `update` sets the pose that the other methods read."""

    def __init__(
        self,
        hands: g1.Hands,
        body: str = STOCK_BODY,
        camera_mount: tuple[float, ...] = STOCK_CAMERA_MOUNT,
    ) -> None:
        self.hands = hands
        self.urdf = urdf(hands, body, camera_mount)
        self.model = _parsed(self.urdf).copy()
        self.data = self.model.createData()
        # Pinocchio sorts joints its own way, so they are matched by name.
        self.joint_order = np.array([g1.JOINTS.index(name) for name in list(self.model.names)[1:]])

    def update(self, joint_rad: Floats) -> None:
        """Put the model in a pose, given in the order of g1.JOINTS."""
        pin.forwardKinematics(self.model, self.data, joint_rad[self.joint_order])

    def pelvis_from(self, frame: str) -> pin.SE3:
        """A frame's pose in the pelvis."""
        return pin.updateFramePlacement(self.model, self.data, self.model.getFrameId(frame))

    def torso_from(self, frame: str) -> pin.SE3:
        """A frame's pose in the torso."""
        return self.pelvis_from(g1.TORSO_FRAME).actInv(self.pelvis_from(frame))

    def gravity_nm(self, joint_rad: Floats, pelvis_quat_wxyz: Floats) -> Floats:
        """The torques that hold every limb still against gravity while the pelvis is held."""
        self.model.gravity.linear = -_GRAVITY_M_S2 * upward(pelvis_quat_wxyz)
        torque_nm = np.zeros(len(g1.JOINTS))
        pose = joint_rad[self.joint_order]
        torque_nm[self.joint_order] = pin.computeGeneralizedGravity(self.model, self.data, pose)
        return torque_nm

    def torso_from_odom(self, state: RobotState) -> pin.SE3:
        """Also updates to the state's joints."""
        self.update(state.joint_rad)
        pelvis = pin.SE3(matrix_from_quat(state.pelvis_quat_wxyz), state.pelvis_position_m)
        return (pelvis * self.pelvis_from(g1.TORSO_FRAME)).inverse()

    def hand_in_torso(self, joint_rad: Floats, side: g1.Side) -> HandState:
        """Also updates to `joint_rad`."""
        self.update(joint_rad)
        wrist = self.torso_from(g1.WRIST_FRAME[side])
        aperture_m = np.nan
        if self.hands != "none":
            thumb, index = (self.torso_from(f"{side}_{tip}_tip") for tip in ("thumb", "index"))
            along, across, _ = wrist.rotation.T @ (index.translation - thumb.translation)
            # The Dex3's thumb closes past its fingers, so the gap in their plane has a sign.
            aperture_m = np.copysign(np.hypot(along, across), along)
        return HandState(wrist.translation.copy(), wrist.rotation.copy(), np.array([aperture_m]))

    def felt_hand(self, state: RobotState, side: g1.Side) -> FeltHand:
        """A hand as the encoders have it, and how hard it squeezes."""
        # An object that has slipped from under the index finger is still held by the middle one.
        middle, index = (g1.JOINTS.index(f"{side}_hand_{name}_0_joint") for name in _FINGERS)
        as_index = np.arange(len(g1.JOINTS))
        as_index[index : index + 2] = middle, middle + 1
        squeezes_m = []
        for order in (as_index, slice(None)):
            measured, sent = (
                self.hand_in_torso(joint_rad[order], side)
                for joint_rad in (state.joint_rad, state.last_target_rad)
            )
            squeezes_m.append(float(measured.aperture_m[0] - sent.aperture_m[0]))
        return FeltHand(measured, max(squeezes_m))
