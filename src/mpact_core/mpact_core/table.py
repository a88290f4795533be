"""A table is an upright box in the odom frame: x, y, z of its low corner, then of its high one."""

Box = tuple[float, ...]

NO_TABLE: Box = (0.0,) * 6
TABLETOP_TABLE_M: Box = (0.20, -0.55, 0.77, 0.80, 0.55, 0.80)  # the simulated scene's
