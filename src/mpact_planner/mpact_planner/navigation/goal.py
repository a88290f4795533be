"""A pose to walk to, in one of Nav2's frames."""

from dataclasses import dataclass

from mpact_core import g1
from mpact_core.errors import require_choice
from mpact_core.floor_pose import FloorPose

MAP_FRAME = "map"
ROBOT_FRAME = "base_link"


@dataclass(frozen=True)
class PoseGoal:
    """With `dock`, a table that stands there is squared up to instead."""

    pose: FloorPose
    frame: str = MAP_FRAME
    dock: bool = False

    def __post_init__(self) -> None:
        require_choice("frame", self.frame, (MAP_FRAME, g1.ODOM_FRAME, ROBOT_FRAME))
