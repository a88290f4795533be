"""A tracker's networks, to and from its bundle."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from mpact_core import g1
from mpact_core.bundle import write_bundle
from mpact_core.description import joint_limits
from mpact_policy.model import TrackerModel
from mpact_policy.observation import HISTORY_ROWS, SKILL_SIZE
from mpact_training.export import export_graph, load_weights
from mpact_training.skills.codec import SkillSpace
from mpact_training.skills.observation import HISTORY_ROW_SIZE
from mpact_training.tracking.coach import Coach
from mpact_training.tracking.dodge import WristDodge
from mpact_training.tracking.policy import PolicyNetwork

_ROBOT_PROPERTIES = (
    "robot", "rate_hz", "joints", "kp_nm_rad", "kd_nm_s_rad", "default_pose_rad",
    "standing_height_m",
)  # fmt: skip
_ACTION_TORQUE_SHARE = 0.25  # an action of 1 pulls with this share of a joint's torque limit
_MIN_ACTION_SCALE_RAD = 0.25


@dataclass(frozen=True)
class TrackerNetworks:
    """All that a tracker bundle holds, as torch modules."""

    skills: SkillSpace
    policy: PolicyNetwork
    servos: TrackerModel  # the bundle whose gains and standing pose these networks are for

    @classmethod
    def load(cls, folder: Path) -> "TrackerNetworks":
        """Rebuild the networks from a bundle's graphs."""
        model = TrackerModel(folder)
        skills = SkillSpace.load(model.bundle)
        dodge = WristDodge() if model.bundle.properties.get("wrist_dodge") else None
        policy = PolicyNetwork(skills.codec.decoder, model.bundle["actor_widths"], dodge)
        load_weights(policy, model.bundle, "policy")
        return cls(skills, policy, model)

    @classmethod
    def untrained(cls, skills: SkillSpace, width: int) -> "TrackerNetworks":
        """For the shipped gains."""
        servos = TrackerModel()
        policy = PolicyNetwork(skills.codec.decoder, [width, width // 2, width // 3])
        scale_rad = (_ACTION_TORQUE_SHARE * joint_limits().torque_nm / servos.kp_nm_rad)[g1.BODY]
        policy.action_scale_rad.copy_(torch.tensor(scale_rad.clip(min=_MIN_ACTION_SCALE_RAD)))
        policy.default_pose_rad.copy_(torch.tensor(servos.default_pose_rad))
        return cls(skills, policy, servos)

    def write(
        self,
        folder: Path,
        provenance: Mapping[str, Any],
        mode_machines: Sequence[int],
        coach: Coach | None = None,
    ) -> None:
        """The networks must be in float32, on the CPU. `mode_machines` are those they passed on."""
        generator = torch.Generator().manual_seed(0)
        example = {
            "history": 0.1 * torch.randn(2, HISTORY_ROWS, HISTORY_ROW_SIZE, generator=generator),
            "skill": 0.3 * torch.randn(2, SKILL_SIZE, generator=generator),
        }
        write_bundle(
            folder,
            kind="tracker",
            domain="simulation",
            provenance=provenance,
            properties={
                **{key: self.servos.bundle[key] for key in _ROBOT_PROPERTIES},
                "mode_machines": list(mode_machines),
                "actor_widths": self.policy.widths,
                "wrist_dodge": self.policy.dodge is not None,
                "coach_model_width": coach.model_width if coach else None,
                **self.skills.properties(),
            },
            graphs={
                **self.skills.graphs(),
                "policy": export_graph(self.policy, example, ["target"]),
            },
            arrays=coach.arrays() if coach else None,
        )
