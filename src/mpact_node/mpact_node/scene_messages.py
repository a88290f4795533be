"""Between ROS messages and camera frames, scenes and looks. Incoming numbers are checked here."""

import array
from dataclasses import astuple
from typing import Any

import numpy as np
from mpact_msgs import msg, srv
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.camera import CameraFrame, Intrinsics
from mpact_core.errors import InputError
from mpact_core.hazards import Hazards
from mpact_core.scene import Answer, Hollow, Look, PixelBox, Scene, SeenObject, Surface
from mpact_node.messages import to_floats32, to_ns, to_point, to_time

# REP 118: the type of a depth image's pixels, and their unit in metres.
_DEPTH_ENCODINGS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}


def to_depth_message(depth_m: Floats, stamp_ns: int) -> Image:
    """In whole millimetres, as RealSense's driver sends it."""
    height, width = depth_m.shape
    message = Image(height=height, width=width, encoding="16UC1", step=2 * width)
    message.header = _camera_header(stamp_ns)
    message.data = array.array("B", np.rint(1000 * depth_m).clip(0, 65535).astype("<u2").tobytes())
    return message


def from_depth_message(message: Image) -> Floats:
    """In metres, with 0 where there is no depth."""
    if message.encoding not in _DEPTH_ENCODINGS:
        raise InputError(f"the camera sends depth as {message.encoding!r}; use 16UC1 or 32FC1")
    kind, unit_m = _DEPTH_ENCODINGS[message.encoding]
    pixel = np.dtype((">" if message.is_bigendian else "<") + kind)
    height, width, step = message.height, message.width, message.step
    if not (0 < width * pixel.itemsize <= step and 0 < len(message.data) == height * step):
        raise InputError("the depth image's data does not match its size")
    values = np.ndarray((height, width), pixel, message.data, strides=(step, pixel.itemsize))
    depth_m: Floats = np.nan_to_num(values * np.float32(unit_m), posinf=0, neginf=0)
    return depth_m


def to_camera_info(intrinsics: Intrinsics, image: Image) -> CameraInfo:
    """For an image without distortion."""
    fx, fy, cx, cy = astuple(intrinsics)
    matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1.0]])
    return CameraInfo(
        header=image.header,
        height=image.height,
        width=image.width,
        distortion_model="plumb_bob",
        d=[0.0] * 5,
        k=matrix.ravel(),
        r=np.eye(3).ravel(),
        p=np.pad(matrix, ((0, 0), (0, 1))).ravel(),
    )


def from_camera_info(message: CameraInfo) -> Intrinsics:
    """Distortion is left out: a D435 reports none for its colour."""
    fx, _, cx, _, fy, cy, *_ = map(float, message.k)
    return Intrinsics(fx, fy, cx, cy)


def to_scene_message(scene: Scene) -> msg.Scene:
    """For the topic `scene`."""
    surfaces = [
        msg.Surface(
            height_m=surface.height_m,
            outline_m=to_floats32(surface.outline_m),
            keep_out_m=to_floats32(
                np.zeros(0) if surface.keep_out_m is None else surface.keep_out_m
            ),
            box_px=surface.box_px,
        )
        for surface in scene.surfaces
    ]
    return msg.Scene(
        header=Header(stamp=to_time(scene.stamp_ns), frame_id=g1.ODOM_FRAME),
        surfaces=surfaces,
        objects=[_to_object_message(thing) for thing in scene.objects],
        obstacles_m=to_floats32(scene.obstacles_m),
    )


def from_scene_message(message: msg.Scene) -> Scene:
    """Raises an InputError for one that is malformed."""
    surfaces = [
        Surface(
            _length(surface.height_m),
            _points(surface.outline_m, 2, at_least=3),
            _box(surface.box_px),
            _points(surface.keep_out_m, 2, at_least=3) if surface.keep_out_m else None,
        )
        for surface in message.surfaces
    ]
    objects = [_from_object_message(thing) for thing in message.objects]
    return Scene(to_ns(message.header.stamp), surfaces, objects, _points(message.obstacles_m, 3))


def to_hazards_message(hazards: Hazards, stamp_ns: int) -> msg.Hazards:
    """For the topic `hazards`."""
    obstacles_m, drops_m = to_floats32(hazards.obstacles_m), to_floats32(hazards.drops_m)
    return msg.Hazards(stamp=to_time(stamp_ns), obstacles_m=obstacles_m, drops_m=drops_m)


def from_hazards_message(message: msg.Hazards) -> Hazards:
    """Raises an InputError unless it holds finite points."""
    return Hazards(_points(message.obstacles_m, 3), _points(message.drops_m, 3))


def to_look_response(look: Look, *, with_frame: bool = False) -> srv.Look.Response:
    """For the service `look`."""
    answers = [
        msg.Answer(
            name=answer.name,
            object_id=answer.object.id if answer.object else 0,
            surface_index=look.scene.surfaces.index(answer.surface) if answer.surface else -1,
            reason=answer.reason,
        )
        for answer in look.answers
    ]
    response = srv.Look.Response(
        success=True,
        scene=to_scene_message(look.scene),
        answers=answers,
        odom_from_camera=look.odom_from_camera.ravel(),
        is_aligned=look.is_aligned,
    )
    frame = look.frame
    if with_frame and frame and frame.depth_m is not None and frame.intrinsics:
        response.width = frame.colour.shape[1]
        response.colour = array.array("B", frame.colour.tobytes())
        response.depth_m = to_floats32(frame.depth_m)
        response.intrinsics = np.array(astuple(frame.intrinsics))
    return response


def from_look_response(response: srv.Look.Response) -> Look:
    """Raises an InputError, with the node's reason, if it could not look."""
    if not response.success:
        raise InputError(response.message)
    scene, pose = from_scene_message(response.scene), response.odom_from_camera.reshape(4, 4)
    answers = [
        Answer(
            answer.name,
            scene.object_with(answer.object_id),
            answer.reason,
            scene.surfaces[answer.surface_index] if answer.surface_index >= 0 else None,
        )
        for answer in response.answers
    ]
    frame = None
    if response.width:
        colour = np.asarray(response.colour).reshape(-1, response.width, 3)
        depth_m = np.asarray(response.depth_m).reshape(-1, response.width)
        intrinsics = Intrinsics(*response.intrinsics.tolist())
        frame = CameraFrame(colour, depth_m, intrinsics, pose, scene.stamp_ns)
    return Look(scene, answers, pose, response.is_aligned, frame)


def _to_object_message(thing: SeenObject) -> msg.SeenObject:
    message = msg.SeenObject(
        id=thing.id,
        name=thing.name,
        centre_m=to_point(thing.centre_m),
        points_m=to_floats32(thing.points_m),
        base_m=thing.base_m,
        box_px=thing.box_px,
        support_id=thing.support_id or 0,
        is_hidden=thing.is_hidden,
        is_measured=thing.is_measured,
    )
    if hollow := thing.hollow:
        message.opening_m = to_floats32(hollow.outline_m)
        message.floor_m, message.rim_m = hollow.floor_m, hollow.rim_m
    return message


def _from_object_message(message: msg.SeenObject) -> SeenObject:
    hollow = None
    if message.opening_m:
        opening_m = _points(message.opening_m, 2, at_least=3)
        hollow = Hollow(opening_m, _length(message.floor_m), _length(message.rim_m))
    return SeenObject(
        message.id,
        _points(message.points_m, 3, at_least=1),
        _length(message.base_m),
        _box(message.box_px),
        message.name,
        hollow,
        message.is_hidden,
        message.support_id or None,
        message.is_measured,
    )


def _points(values: Any, axes: int, at_least: int = 0) -> Floats:
    numbers = np.asarray(values, float)
    if len(numbers) % axes or len(numbers) < axes * at_least or not (abs(numbers) < 1e6).all():
        raise InputError("the scene holds a malformed list of points")
    return numbers.reshape(-1, axes)


def _length(value: float) -> float:
    return float(_points([value], 1).item())


def _box(corners: Any) -> PixelBox:
    x0, y0, x1, y1 = map(int, corners)
    return x0, y0, x1, y1


def _camera_header(stamp_ns: int) -> Header:
    return Header(stamp=to_time(stamp_ns), frame_id=g1.CAMERA_OPTICAL_FRAME)
