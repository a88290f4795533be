"""One picture from a colour and depth camera. Axes are optical: x right, y down, z forward."""

from dataclasses import dataclass

import numpy as np

from mpact_core.arrays import Floats, RgbImage
from mpact_core.errors import InputError

MIN_SIDE_PX, MAX_SIDE_PX = 32, 4096


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera, in pixels. The centre of the top left pixel is at 0, 0."""

    fx: float
    fy: float
    cx: float
    cy: float

    def check(self, height: int, width: int) -> None:
        """Raise an InputError unless a camera with images of this size could have these."""
        if not MIN_SIDE_PX <= min(height, width) <= max(height, width) <= MAX_SIDE_PX:
            raise InputError(f"an image's sides must be from {MIN_SIDE_PX} to {MAX_SIDE_PX} pixels")
        has_lens = all(0.1 < focal / max(height, width) < 20 for focal in (self.fx, self.fy))
        if not (has_lens and 0 < self.cx < width and 0 < self.cy < height):
            raise InputError(f"{self} do not fit an image of {width} x {height} pixels")

    def project(self, points_m: Floats) -> Floats:
        """The (points, 2) columns and rows at which points in front of the camera appear."""
        pixels: Floats = points_m[:, :2] / points_m[:, 2:] * (self.fx, self.fy) + (self.cx, self.cy)
        return pixels

    def rays(self, height: int, width: int) -> Floats:
        """For each pixel, the point that it shows at a depth of one metre."""
        rays = np.ones((height, width, 3), np.float32)
        rays[..., 0] = (np.arange(width) - self.cx) / self.fx
        rays[..., 1] = (np.arange(height)[:, None] - self.cy) / self.fy
        return rays


@dataclass(frozen=True, eq=False)
class CameraFrame:
    """Colour, with the depth that is aligned to it, and where the camera was."""

    colour: RgbImage
    depth_m: Floats | None = None  # (height, width) along the optical axis; 0 where there is none
    intrinsics: Intrinsics | None = None
    odom_from_camera: Floats | None = None  # (4, 4); a saved frame may have no pose
    stamp_ns: int = 0
    torso_from_camera: Floats | None = None  # (4, 4), if not the description's optical frame


def transformed(new_from_old: Floats, points_m: Floats) -> Floats:
    """Points of any leading shape in another frame, by a (4, 4) transform."""
    matrix = new_from_old.astype(points_m.dtype)
    moved: Floats = points_m.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]
    return moved.reshape(points_m.shape)
