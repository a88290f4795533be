"""A table is an upright box in the odom frame: x, y, z of its low corner, then of its high one."""

from dataclasses import dataclass

from mpact_core.errors import InputError
from mpact_core.settings import Settings, setting

Box = tuple[float, ...]

NO_TABLE: Box = (0.0,) * 6
TABLETOP_TABLE_M: Box = (0.20, -0.55, 0.77, 0.80, 0.55, 0.80)  # the simulated scene's


@dataclass(frozen=True)
class TableSettings(Settings):
    """A box that the robot keeps out of."""

    table_m: Box = setting(
        NO_TABLE, "A box to keep clear of, in odom: low x, y, z, high x, y, z. Zeros for none."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        corners = zip(self.table_m[:3], self.table_m[3:], strict=True)
        if self.table_m != NO_TABLE and any(low >= high for low, high in corners):
            raise InputError(f"table_m must give its low corner first, not {list(self.table_m)}")
