"""One picture from a colour and depth camera. Axes are optical: x right, y down, z forward."""

from dataclasses import dataclass

from mpact_core.arrays import Floats, RgbImage


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera, in pixels."""

    fx: float
    fy: float
    cx: float
    cy: float


@dataclass(frozen=True, eq=False)
class CameraFrame:
    """Colour, with the depth that is aligned to it, and where the camera was."""

    colour: RgbImage
    depth_m: Floats | None = None  # (height, width) along the optical axis; 0 where there is none
    intrinsics: Intrinsics | None = None
    odom_from_camera: Floats | None = None  # (4, 4); a saved frame may have no pose
    stamp_ns: int = 0
