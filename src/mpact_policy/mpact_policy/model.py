"""A tracker bundle: the skill encoder, the policy, and the servo gains they were trained with."""

import logging
from functools import cached_property
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bodies import BODIES, STOCK_MODE_MACHINE
from mpact_core.bundle import Bundle, OnnxGraph
from mpact_core.errors import BundleError
from mpact_core.state import MotorCommand
from mpact_policy.observation import FRAME_SIZE, WINDOW_FRAMES
from mpact_policy.settings import SHIPPED_TRACKER

# The fingers are outside the policy; these are the gains of Unitree's Dex3 example.
FINGER_KP_NM_RAD = 1.5
FINGER_KD_NM_S_RAD = 0.1


class TrackerModel:
    """A tracker bundle, loaded, checked against this robot, and ready to run."""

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
        # The bodies on which it passed. A bundle without the list was scored on the stock one.
        self.mode_machines: list[int] = bundle.properties.get("mode_machines", [STOCK_MODE_MACHINE])
        self._encoder = bundle.graph("encoder")
        self._policy = bundle.graph("policy")
        self._no_torque_nm = np.zeros(len(g1.JOINTS))

    def require_body(self, body: str) -> None:
        """Refuse a simulated body that this tracker has not been shown to balance."""
        self.require_mode_machine(BODIES[body].mode_machines[0])

    def require_mode_machine(self, mode_machine: int) -> None:
        """Refuse a robot that this tracker has not been shown to balance."""
        if mode_machine not in self.mode_machines:
            raise BundleError(
                f"the tracker in {self.bundle.folder} has passed only on mode_machine "
                f"{', '.join(map(str, self.mode_machines))}, and this body is {mode_machine}; "
                "use arms mode"
            )

    def skill(self, frames: Floats) -> Floats:
        """The 64-D skill of one window of anchored frames."""
        skill: Floats = self.skills(frames[None])[0]
        return skill

    def frames(self, skills: Floats) -> Floats:
        """(n, 10, 38): the windows that (n, 64) skills stand for."""
        frames: Floats = self._decoder(skill=skills)[0]
        return frames

    def skills(self, frames: Floats) -> Floats:
        """(n, 64): the skills of (n, 10, 38) windows."""
        skills: Floats = self._encoder(frames=frames)[0]
        return skills

    @cached_property
    def _decoder(self) -> OnnxGraph:
        if "decoder.onnx" not in self.bundle.files:
            raise BundleError(f"the tracker in {self.bundle.folder} has no skill decoder")
        return self.bundle.graph("decoder")

    def encoder_probe(self) -> list[float]:
        """Numbers by which a bundle of skills knows the encoder that made them."""
        probe: list[float] = self.skill(np.zeros((WINDOW_FRAMES, FRAME_SIZE)))[:8].tolist()
        return probe

    def require_own_skills(self, other: Bundle) -> None:
        """Refuse a bundle whose skills were made by another encoder than this tracker's."""
        if not np.allclose(other["encoder_probe"], self.encoder_probe(), atol=1e-3):
            raise BundleError(
                f"the {other.kind} in {other.folder} belongs with another skill encoder than the "
                "tracker's; build it again for this tracker"
            )

    def can_use(self, folder: Path, kind: str, is_shipped: bool) -> bool:
        """A user's own encoder goes without the shipped skills, but refuses others that misfit."""
        bundle = Bundle.load(folder, kind)
        try:
            self.require_own_skills(bundle)
        except BundleError as error:
            if not is_shipped:
                raise
            logging.getLogger("mpact").warning("Running without: %s", error)
            return False
        return True

    def target_rad(self, history: Floats, skill: Floats) -> Floats:
        """The policy's 29 joint targets for one tick."""
        target_rad: Floats = self._policy(history=history[None], skill=skill[None])[0][0]
        return target_rad

    def servo(self, target_rad: Floats) -> MotorCommand:
        """The motor command that carries out a target for all of g1.JOINTS."""
        return MotorCommand(target_rad, self.kp_nm_rad, self.kd_nm_s_rad, self._no_torque_nm)
