"""The simulated head camera: colour, and aligned depth with a RealSense D435's faults."""

import math

import mujoco
import numpy as np
from PIL import Image

from mpact_core import g1
from mpact_core.arrays import Flags, Floats, RgbImage
from mpact_core.camera import CameraFrame, Intrinsics
from mpact_sim_bridge.camera import Camera
from mpact_sim_bridge.robot import HEAD_CAMERA, VERTICAL_FIELD_OF_VIEW_RAD
from mpact_sim_bridge.world import World

WIDTH_PX, HEIGHT_PX = 640, 360
_FOCAL_LENGTH_PX = HEIGHT_PX / 2 / math.tan(VERTICAL_FIELD_OF_VIEW_RAD / 2)
INTRINSICS = Intrinsics(_FOCAL_LENGTH_PX, _FOCAL_LENGTH_PX, (WIDTH_PX - 1) / 2, (HEIGHT_PX - 1) / 2)

# The D435 at 848 x 480: two imagers 50 mm apart, whose match is good to a tenth of a pixel.
NEAR_LIMIT_M, FAR_LIMIT_M = 0.195, 10.0
_BASELINE_M, _DISPARITY_ERROR_PX = 0.05, 0.1
_EDGE_ERROR_PX = 0.6
_STEEPEST_SLOPE = math.tan(math.radians(82))  # of a surface that still returns depth
_COLOUR_NOISE = 3  # of 255, at most


class SimulatedD435:
    """The head camera of one model. Without a `noise_seed` it is exact within its range."""

    def __init__(self, model: mujoco.MjModel, noise_seed: int | None) -> None:
        self.renderer = Camera(model, size_px=(WIDTH_PX, HEIGHT_PX))
        self._noise_seed = noise_seed

    def shoot(self, qpos: Floats, age_ns: int) -> tuple[RgbImage, Floats]:
        """Colour and depth. The noise depends on the scene's age, and not on earlier frames."""
        colour, depth_m = self.renderer.render_with_depth(qpos)
        if self._noise_seed is not None:
            rng = np.random.default_rng([self._noise_seed, abs(age_ns)])
            depth_m = as_a_d435_measures(depth_m, colour, rng)
            noise = rng.integers(-_COLOUR_NOISE, _COLOUR_NOISE + 1, colour.shape, np.int16)
            colour = (colour + noise).clip(0, 255).astype(np.uint8)
        depth_m[(depth_m < NEAR_LIMIT_M) | (depth_m > FAR_LIMIT_M)] = 0.0
        return colour, depth_m


class HeadCamera:
    """Takes frames of a world, whichever scene it has loaded."""

    def __init__(self, world: World, seed: int = 0, *, noisy: bool = True) -> None:
        self._world, self._noise_seed = world, seed if noisy else None
        self._d435: SimulatedD435 | None = None

    def capture(self, odom_from_camera: Floats | None = None) -> CameraFrame:
        """A frame of this instant. As with a real camera, the caller says where it was."""
        world = self._world
        colour, depth_m = self._camera().shoot(world.data.qpos, world.stamp_ns - world.began_ns)
        return CameraFrame(colour, depth_m, INTRINSICS, odom_from_camera, world.stamp_ns)

    def true_pose(self) -> Floats:
        """Ground truth: the 4 x 4 pose in the world of the camera's optical frame."""
        camera = self._world.data.camera(HEAD_CAMERA)
        return _pose(camera.xmat.reshape(3, 3) * [1, -1, -1], camera.xpos)

    def nominal_pose(self) -> Floats:
        """Ground truth but for the mount's error: the pose that perfect odometry would give."""
        body = self._world.data.body(g1.CAMERA_OPTICAL_FRAME)
        return _pose(body.xmat.reshape(3, 3), body.xpos)

    def object_masks(self) -> dict[str, Flags]:
        """Ground truth: the pixels that show each object, by its name."""
        bodies = self._camera().renderer.render_bodies(self._world.data.qpos)
        roots = self._world.model.body_rootid[bodies]
        return {name: roots == body for name, body in self._world.object_bodies.items()}

    def _camera(self) -> SimulatedD435:
        if self._d435 is None or self._d435.renderer.model is not self._world.model:
            self._d435 = SimulatedD435(self._world.model, self._noise_seed)
        return self._d435


def as_a_d435_measures(depth_m: Floats, colour: RgbImage, rng: np.random.Generator) -> Floats:
    """Ragged edges, an error that grows with the square of the distance, holes, and whole mm."""
    height, width = depth_m.shape
    rows, columns = np.ogrid[:height, :width]
    rows = np.rint(rows + _EDGE_ERROR_PX * _blotches(rng, depth_m.shape, 4)).astype(int)
    columns = np.rint(columns + _EDGE_ERROR_PX * _blotches(rng, depth_m.shape, 4)).astype(int)
    # Only edges are ragged: on a smooth surface the neighbour's depth would be a further error.
    neighbour_m = depth_m[rows.clip(0, height - 1), columns.clip(0, width - 1)]
    slope = np.abs(np.gradient(depth_m)).max(axis=0) * _FOCAL_LENGTH_PX / depth_m
    depth_m = np.where(np.abs(neighbour_m - depth_m) > 0.02 * depth_m, neighbour_m, depth_m)
    disparity_px = _FOCAL_LENGTH_PX * _BASELINE_M / depth_m

    # Left of a near thing lies a strip that the right imager cannot see.
    in_right_image_px = np.arange(width, dtype=np.float32) - disparity_px
    leftmost_px = np.minimum.accumulate(in_right_image_px[:, ::-1], axis=1)[:, ::-1]
    is_hole = in_right_image_px > leftmost_px + 0.5
    # Patches drop out: rarely anywhere, often on black, and mostly on what is seen edge-on.
    threshold = np.where(colour.max(axis=2) < 20, 1.5, 3.0)
    threshold[slope > _STEEPEST_SLOPE] = -0.5
    is_hole |= _blotches(rng, depth_m.shape, 8) > threshold

    disparity_px += _DISPARITY_ERROR_PX * _blotches(rng, depth_m.shape, 5)
    measured_m = (_FOCAL_LENGTH_PX * _BASELINE_M / disparity_px).round(3)
    measured_m[is_hole] = 0.0
    return np.asarray(measured_m)


def _blotches(rng: np.random.Generator, shape: tuple[int, ...], size_px: int) -> Floats:
    """Noise of about unit deviation, which is alike over so many pixels."""
    coarse = rng.standard_normal((shape[0] // size_px, shape[1] // size_px), dtype=np.float32)
    fine = Image.fromarray(1.5 * coarse).resize((shape[1], shape[0]), Image.Resampling.BILINEAR)
    return np.asarray(fine)


def _pose(rotation: Floats, position_m: Floats) -> Floats:
    return np.block([[rotation, position_m[:, None]], [np.array([0.0, 0.0, 0.0, 1.0])]])
