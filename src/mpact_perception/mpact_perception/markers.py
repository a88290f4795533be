"""A scene as RViz markers."""

import numpy as np
from geometry_msgs.msg import Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.scene import Scene
from mpact_node.messages import to_point
from mpact_perception.picture import colour_of

_SURFACE, _OBSTACLE, _WHITE = (80, 200, 120), (150, 150, 150), (255, 255, 255)
_MAX_POINTS = 400  # of one marker: building a message costs microseconds for each


def scene_markers(scene: Scene) -> MarkerArray:
    """Outlines of surfaces and openings, each object's points and name, and the obstacles."""
    markers = [Marker(action=Marker.DELETEALL)]

    def add(group: str, kind: int, rgb: tuple[int, ...], size_m: float) -> Marker:
        red, green, blue = (channel / 255 for channel in rgb)
        marker = Marker(ns=group, id=len(markers), type=kind)
        marker.header.frame_id = g1.ODOM_FRAME
        marker.color = ColorRGBA(r=red, g=green, b=blue, a=1.0)
        marker.scale = Vector3(x=size_m, y=size_m, z=size_m)
        markers.append(marker)
        return marker

    def add_outline(group: str, rgb: tuple[int, ...], outline_m: Floats, height_m: float) -> None:
        corners_m = np.insert(outline_m, 2, height_m, axis=1)
        add(group, Marker.LINE_STRIP, rgb, 0.004).points = [
            to_point(corner_m) for corner_m in (*corners_m, corners_m[0])
        ]

    def add_points(group: str, rgb: tuple[int, ...], points_m: Floats, size_m: float) -> Marker:
        marker = add(group, Marker.CUBE_LIST, rgb, size_m)
        marker.points = [to_point(p) for p in points_m[:: 1 + len(points_m) // _MAX_POINTS]]
        return marker

    for surface in scene.surfaces:
        add_outline("surfaces", _SURFACE, surface.outline_m, surface.height_m)
    for thing in scene.objects:
        cubes = add_points("objects", colour_of(thing), thing.points_m, 0.006)
        cubes.color.a = 0.35 if thing.is_hidden else 1.0
        if thing.hollow:
            add_outline("openings", _WHITE, thing.hollow.outline_m, thing.hollow.rim_m)
        label = add("names", Marker.TEXT_VIEW_FACING, _WHITE, 0.025)
        label.text = thing.name or str(thing.id)
        label.pose.position = to_point(np.append(thing.centre_m[:2], thing.top_m + 0.03))
    if len(scene.obstacles_m):
        add_points("obstacles", _OBSTACLE, scene.obstacles_m, 0.03)
    return MarkerArray(markers=markers)
