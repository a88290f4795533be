"""A tracker bundle: the skill encoder, the policy, and the servo gains they were trained with."""

from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bodies import BODIES, MODE_MACHINE_OF_VARIANT
from mpact_core.bundle import Bundle
from mpact_core.errors import BundleError
from mpact_core.state import MotorCommand
from mpact_policy.settings import SHIPPED_TRACKER

# The fingers are outside the policy; these are the gains of Unitree's Dex3 example.
FINGER_KP_NM_RAD = 1.5
FINGER_KD_NM_S_RAD = 0.1


class TrackerModel:
    def __init__(self, folder: Path = SHIPPED_TRACKER) -> None:
        self.bundle = bundle = Bundle.load(folder, "tracker")
        bundle.require("robot", g1.VARIANT)
        bundle.require("rate_hz", round(1 / g1.TICK_S))
        # The graphs' own inputs and outputs have this order, so another cannot be mapped by name.
        bundle.require("joints", list(g1.BODY_JOINTS))
        fingers = np.ones(len(g1.FINGER_JOINTS))
        self.kp_nm_rad = np.concatenate([bundle["kp_nm_rad"], FINGER_KP_NM_RAD * fingers])
        self.kd_nm_s_rad = np.concatenate([bundle["kd_nm_s_rad"], FINGER_KD_NM_S_RAD * fingers])
        self.default_pose_rad: Floats = np.array(bundle["default_pose_rad"])
        self.standing_height_m: float = bundle["standing_height_m"]
        self._encoder = bundle.graph("encoder")
        self._policy = bundle.graph("policy")
        self._no_torque_nm = np.zeros(len(g1.JOINTS))

    def require_body(self, body: str) -> None:
        """Balance does not carry over from the body that it was learned on."""
        if MODE_MACHINE_OF_VARIANT[self.bundle["robot"]] not in BODIES[body].mode_machines:
            raise BundleError(
                f"the tracker was trained for {self.bundle['robot']} and cannot balance a {body} "
                "body; use arms mode"
            )

    def skill(self, frames: Floats) -> Floats:
        """The 64-D skill of one window of anchored frames."""
        skill: Floats = self._encoder(frames=frames[None])[0][0]
        return skill

    def target_rad(self, history: Floats, skill: Floats) -> Floats:
        target_rad: Floats = self._policy(history=history[None], skill=skill[None])[0][0]
        return target_rad

    def servo(self, target_rad: Floats) -> MotorCommand:
        """The motor command that carries out a target for all of g1.JOINTS."""
        return MotorCommand(target_rad, self.kp_nm_rad, self.kd_nm_s_rad, self._no_torque_nm)
