"""What a reader has to be told, because the files do not say."""

import re
from dataclasses import dataclass
from math import isfinite
from typing import Literal

from mpact_core.errors import MpactError

HandType = Literal["dex3", "dex1", "inspire", "brainco", "none"]
FingerOrder = Literal["middle-first", "index-first"]


class OptionError(MpactError):
    """An option is missing or wrong. Unlike damage, this is no reason to try the next recording."""


@dataclass(frozen=True)
class HandOptions:
    """None leaves the matter to the files. docs/hand-data.md says which formats heed which."""

    hand_type: HandType | None = None
    right_dex3: FingerOrder | None = None
    finger_range: tuple[float, float] | None = None  # the readings of a closed and an open hand
    fps: float | None = None
    camera: str | None = None
    task_text: str | None = None  # in place of what the files say
    wrist_axes: str = "x,z"  # towards the fingers, and the thumb's side
    arm_scale: float = 1.0

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[+-]?([xyz]),[+-]?(?!\1)[xyz]", self.wrist_axes):
            raise OptionError(
                f"--wrist-axes takes two different axes, such as -y,x; not {self.wrist_axes!r}"
            )
        closed, opened = self.finger_range or (0, 1)
        if closed == opened or not isfinite(opened - closed):
            raise OptionError("--finger-range takes two different, finite readings")


DEFAULT_OPTIONS = HandOptions()
