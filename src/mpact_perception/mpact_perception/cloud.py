"""A frame's depth as a grid of points, at the resolution that the geometry works in."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

from mpact_core.arrays import Flags, Floats, Ints, RgbImage
from mpact_core.camera import CameraFrame, Intrinsics
from mpact_core.errors import InputError
from mpact_core.scene import PixelBox

MAX_DEPTH_M = 4.0  # beyond this a D435's error is several centimetres
_WORKING_PIXELS, _BORDER_PX = 70_000, 2
cv2.setNumThreads(0)  # like the models, it must not compete with the control loop
_rays = lru_cache(maxsize=4)(Intrinsics.rays)


@dataclass(frozen=True, eq=False)
class Cloud:
    """Smoothed depth and its colours, for every `stride`-th pixel of a frame."""

    depth_m: Floats  # 0 where there is none
    colour: RgbImage
    intrinsics: Intrinsics  # of this grid
    stride: int

    @classmethod
    def sample(cls, frame: CameraFrame) -> "Cloud":
        """Thin a frame out, and smooth its depth without blurring the edges."""
        colour, depth_m, intrinsics = frame.colour, frame.depth_m, frame.intrinsics
        if depth_m is None or intrinsics is None:
            lacking = "depth" if depth_m is None else "intrinsics"
            raise InputError(f"the frame has no {lacking}, without which nothing can be located")
        if depth_m.shape != colour.shape[:2]:
            raise InputError("the depth image has another size than the colour; align it to that")
        intrinsics.check(*depth_m.shape)
        stride = max(1, round((depth_m.size / _WORKING_PIXELS) ** 0.5))
        usable_m = np.where((depth_m > 0) & (depth_m < MAX_DEPTH_M), depth_m, 0).astype(np.float32)
        thinned_m = np.ascontiguousarray(cv2.medianBlur(usable_m, 3)[::stride, ::stride])
        smooth_m = np.where(thinned_m > 0, cv2.bilateralFilter(thinned_m, 5, 0.006, 1.5), 0)
        pinhole = (intrinsics.fx, intrinsics.fy, intrinsics.cx, intrinsics.cy)
        thinned = Intrinsics(*(value / stride for value in pinhole))
        return cls(smooth_m, np.ascontiguousarray(colour[::stride, ::stride]), thinned, stride)

    @cached_property
    def has_depth(self) -> Flags:
        """Which pixels were measured."""
        return self.depth_m > 0

    @property
    def rays(self) -> Floats:
        """For each pixel, the point that it would show at a depth of one metre."""
        return _rays(self.intrinsics, *self.depth_m.shape)

    @cached_property
    def points_m(self) -> Floats:
        """(height, width, 3), in the camera's frame."""
        return self.rays * self.depth_m[..., None]

    @cached_property
    def lab(self) -> Floats:
        """Colours as CIE Lab, with lightness from 0 to 100."""
        lab: Floats = cv2.cvtColor(self.colour, cv2.COLOR_RGB2Lab).astype(np.float32)
        lab[..., 0] *= 100 / 255
        lab[..., 1:] -= 128
        return lab

    @cached_property
    def brightest(self) -> float:
        """The highest value of any colour, but for stray pixels; at most 255."""
        return float(np.quantile(self.colour[::4, ::4], 0.999))

    @cached_property
    def nearest_around_m(self) -> Floats:
        """The least depth among each pixel and its eight neighbours; infinite where none is."""
        depth_m: Floats = cv2.erode(np.where(self.has_depth, self.depth_m, np.inf), None)
        return depth_m

    def pixels_of(self, points_m: Floats) -> tuple[Ints, Flags]:
        """Where points of the camera's frame appear, as flat indices, and which are in view."""
        height, width = self.depth_m.shape
        is_ahead = points_m[:, 2] > 0.02
        ahead_m = np.where(is_ahead[:, None], points_m, 1.0)
        column, row = np.rint(self.intrinsics.project(ahead_m)).astype(int).T
        in_view = is_ahead & (column >= 0) & (column < width) & (row >= 0) & (row < height)
        return np.where(in_view, row * width + column, 0), in_view

    def hidden_edge_share(self, pixels: Ints) -> float:
        """How much of a region's edge lies at the image's border, or behind something nearer."""
        region = np.zeros(self.depth_m.shape, np.uint8)
        region.ravel()[pixels] = 1
        is_edge = region > cv2.erode(region, None, borderValue=0)
        outside_m = np.where(self.has_depth & (region == 0), self.depth_m, np.inf)
        nearest_m = cv2.erode(outside_m, np.ones((5, 5), np.uint8), borderValue=0)
        return float((nearest_m[is_edge] < self.depth_m[is_edge] - 0.025).mean())

    def is_at_border(self, pixels: Ints) -> bool:
        """Whether a region reaches the image's border."""
        corners = np.array(np.divmod(pixels, self.depth_m.shape[1]))
        spare = np.array(self.depth_m.shape) - 1 - corners.max(axis=1)
        return bool(min(corners.min(), spare.min()) <= _BORDER_PX)

    def box_of(self, pixels: Ints) -> PixelBox:
        """The box, in the full frame, round flat indices of this grid."""
        rows, columns = np.divmod(pixels, self.depth_m.shape[1])
        corners = (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
        x0, y0, x1, y1 = (int(corner) * self.stride for corner in corners)
        return x0, y0, x1, y1


def outline_of(points_m: Floats) -> Floats:
    """The convex hull of points from above, anticlockwise."""
    hull = cv2.convexHull(np.ascontiguousarray(points_m[:, :2], np.float32))
    outline_m: Floats = hull.reshape(-1, 2).astype(float)
    return outline_m


def area_m2(outline_m: Floats) -> float:
    """The area of a polygon."""
    return float(cv2.contourArea(outline_m.astype(np.float32)))


def overlap(first_m: Floats, second_m: Floats) -> float:
    """The share of the smaller of two convex polygons that lies in the other."""
    smaller_m2 = min(area_m2(first_m), area_m2(second_m))
    if smaller_m2 == 0:
        return 0.0
    shared_m2, _ = cv2.intersectConvexConvex(
        first_m.astype(np.float32), second_m.astype(np.float32)
    )
    return float(shared_m2) / smaller_m2


def box_overlaps(first_px: Floats, second_px: Floats) -> Floats:
    """The intersection over the union of boxes (x0, y0, x1, y1), over any leading dimensions."""
    low = np.maximum(first_px[..., :2], second_px[..., :2])
    shared = (np.minimum(first_px[..., 2:], second_px[..., 2:]) - low).clip(0).prod(axis=-1)
    first, second = ((box[..., 2:] - box[..., :2]).prod(axis=-1) for box in (first_px, second_px))
    overlaps: Floats = shared / (first + second - shared).clip(1e-9)
    return overlaps


def sides_m(outline_m: Floats) -> tuple[float, float]:
    """The width and the length of the smallest rectangle round a polygon."""
    _, sides, _ = cv2.minAreaRect(outline_m.astype(np.float32))
    return min(sides), max(sides)


def one_in_each_cell(points_m: Floats, cell_m: float) -> tuple[Ints, Ints]:
    """The index of one point in each occupied cube of a grid, and how many points that holds."""
    cells = np.floor(points_m / cell_m).astype(np.int64)
    keys = (cells[:, 0] << 42) + (cells[:, 1] << 21) + cells[:, 2]
    _, indices, counts = np.unique(keys, return_index=True, return_counts=True)
    return indices, counts


def colour_distance(first_lab: Floats, second_lab: Floats) -> Floats:
    """How unlike Lab colours are, with little regard to shading. About 20 is another colour."""
    # Chroma fades with the light, so it is taken relative to lightness.
    first, second = (lab[..., 1:] * 80 / (lab[..., :1] + 30) for lab in (first_lab, second_lab))
    lightness = 0.45 * (first_lab[..., 0] - second_lab[..., 0])
    distance: Floats = np.sqrt(((first - second) ** 2).sum(axis=-1) + lightness**2)
    return distance


def pixels_by_label(labels: Ints, at_least: int = 1) -> list[Ints]:
    """The flat indices of each label above zero that has at least so many pixels."""
    pixels = np.flatnonzero(labels > 0)
    values = labels.ravel()[pixels]
    groups = np.split(
        pixels[np.argsort(values.astype(np.uint16), kind="stable")],
        np.bincount(values).cumsum()[:-1],
    )
    return [group for group in groups if len(group) >= at_least]


def regions_of(mask: Flags, at_least: int = 1) -> list[Ints]:
    """The flat indices of each connected region of a mask that has at least so many pixels."""
    _, labels = cv2.connectedComponents(mask.astype(np.uint8), connectivity=4)
    return pixels_by_label(labels, at_least)


def opened(mask: Flags, size_px: int) -> Flags:
    """A mask without whatever is thinner than `size_px`."""
    kernel = np.ones((size_px, size_px), np.uint8)
    thick: Flags = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, kernel).astype(bool)
    return thick & mask  # an even size shifts it by a pixel


def grown(mask: Flags, by_px: int) -> Flags:
    """A mask with a margin."""
    wider: Flags = cv2.dilate(mask.astype(np.uint8), None, iterations=by_px).astype(bool)
    return wider
