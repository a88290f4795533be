"""The URDF's collision shapes, each mesh replaced by its convex hull as MuJoCo does."""

from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import coal
import pinocchio as pin

from mpact_core.meshes import hull_corners_m


@cache
def convex_shapes(urdf: str) -> pin.GeometryModel:
    """The collision shapes of a URDF, each mesh as its convex hull."""
    # Pinocchio would spend a second and 170 MB on a search tree for each mesh, so it is given
    # spheres, whose place the hulls then take.
    robot, paths = ElementTree.fromstring(urdf), {}
    for link in robot.findall("link"):
        for index, shape in enumerate(link.findall("collision/geometry/*")):
            if shape.tag == "mesh":
                paths[f"{link.get('name')}_{index}"] = shape.attrib["filename"]
                shape.tag, shape.attrib = "sphere", {"radius": "1"}
    text = ElementTree.tostring(robot, encoding="unicode")
    model = pin.buildModelFromXML(text)
    shapes = pin.buildGeomFromUrdfString(model, text, pin.GeometryType.COLLISION)
    for name, path in paths.items():
        shapes.geometryObjects[shapes.getGeometryId(name)].geometry = _hull(path)
    for placed in shapes.geometryObjects:
        placed.geometry.computeLocalAABB()
    return shapes


def _hull(binary_stl: str) -> coal.ConvexBase:
    points = coal.StdVec_Vec3s()
    points.extend(hull_corners_m(Path(binary_stl)))
    return coal.Convex.convexHull(points, False, "Qt")
