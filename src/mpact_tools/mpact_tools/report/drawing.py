"""Pictures of the robot as its own sensors had it. They need neither OpenGL nor the simulator."""

from collections.abc import Collection
from itertools import product

import coal
import numpy as np
import pinocchio as pin
from PIL import Image, ImageDraw, ImageFont
from scipy.spatial import ConvexHull

from mpact_core.arrays import Floats, RgbImage
from mpact_core.bodies import RobotSettings
from mpact_core.hulls import convex_shapes
from mpact_core.kinematics import Kinematics
from mpact_core.motion import FOOT_LINKS, SOLE_CORNERS_M
from mpact_core.rotations import heading_quat, matrix_from_quat
from mpact_core.state import RobotState

_VIEW_PX, _HEIGHT_PX, _FLOOR_PX, _PX_PER_M = 440, 520, 490, 290
_FLOOR_MARKS_M = 0.25
_MOST_CORNERS = 150  # of one shape; more would not show
_ANKLE_M = np.array([0.0, 0.0, 0.01])
# Each view's axes in the robot's heading frame: to the picture's right, and towards the viewer.
_VIEWS = {
    "from its right": np.array([[1.0, 0.0, 0.0], [0.0, -1.0, 0.0]]),
    "from the front": np.array([[0.0, 1.0, 0.0], [1.0, 0.0, 0.0]]),
}
_LEFT, _RIGHT, _MIDDLE, _AT_FAULT = "#f0c9a0", "#a9c6e8", "#d0d0d0", "#e03030"


class RobotDrawing:
    """Draws each link's outline, from the side and from the front of where the robot faced."""

    def __init__(self, robot: RobotSettings, first: RobotState) -> None:
        self._kinematics = Kinematics(*robot.build)
        self._shapes = list(convex_shapes(self._kinematics.urdf).geometryObjects)
        self._corners_m = [_corners_m(shape) for shape in self._shapes]
        self._heading = matrix_from_quat(heading_quat(first.pelvis_quat_wxyz))
        self._font = ImageFont.load_default(15)

    def draw(self, state: RobotState, caption: str, joints_at_fault: Collection[str]) -> RgbImage:
        """One picture, in which the links of the joints at fault are red."""
        links = self._links(state, joints_at_fault)
        pelvis_m = state.pelvis_position_m @ self._heading
        picture = Image.new("RGB", (len(_VIEWS) * _VIEW_PX, _HEIGHT_PX), "white")
        for index, (title, (rightward, nearward)) in enumerate(_VIEWS.items()):
            view = Image.new("RGB", (_VIEW_PX, _HEIGHT_PX), "white")
            pen = ImageDraw.Draw(view)
            _draw_floor(pen, float(pelvis_m @ rightward))
            for corners_m, colour in sorted(links, key=lambda link: link[0].mean(0) @ nearward):
                across_m, up_m = corners_m @ rightward, corners_m[:, 2] + pelvis_m[2]
                flat_px = np.column_stack([across_m, -up_m]) * _PX_PER_M + (_VIEW_PX / 2, _FLOOR_PX)
                outline_px = flat_px[ConvexHull(flat_px).vertices]
                pen.polygon(outline_px.ravel().tolist(), fill=colour, outline="#505050")
            pen.text((10, _HEIGHT_PX - 20), title, fill="grey", font=self._font)
            picture.paste(view, (index * _VIEW_PX, 0))
        ImageDraw.Draw(picture).text((10, 8), caption, fill="black", font=self._font)
        return np.asarray(picture)

    def _links(self, state: RobotState, at_fault: Collection[str]) -> list[tuple[Floats, str]]:
        """Each shape's corners, from the pelvis and in the heading frame's axes, and its colour."""
        kinematics, links = self._kinematics, []
        kinematics.update(state.joint_rad)
        heading_from_pelvis = self._heading.T @ matrix_from_quat(state.pelvis_quat_wxyz)
        for shape, own_m in zip(self._shapes, self._corners_m, strict=True):
            pose = kinematics.data.oMi[shape.parentJoint] * shape.placement
            corners_m = (own_m @ pose.rotation.T + pose.translation) @ heading_from_pelvis.T
            joint = kinematics.model.names[shape.parentJoint]
            colour = {"left": _LEFT, "right": _RIGHT}.get(joint.partition("_")[0], _MIDDLE)
            links.append((corners_m, _AT_FAULT if joint in at_fault else colour))
        # The soles collide as four small balls each, which would not look like feet.
        for foot in FOOT_LINKS:
            pose = kinematics.pelvis_from(foot)
            own_m = np.vstack([SOLE_CORNERS_M, _ANKLE_M])
            is_at_fault = foot.replace("_link", "_joint") in at_fault
            corners_m = (own_m @ pose.rotation.T + pose.translation) @ heading_from_pelvis.T
            links.append((corners_m, _AT_FAULT if is_at_fault else _MIDDLE))
        return links


def _corners_m(shape: pin.GeometryObject) -> Floats:
    """A hull's corners, or else those of the box round the shape."""
    if isinstance(shape.geometry, coal.ConvexBase):
        corners_m = np.array(shape.geometry.points())
        return corners_m[:: 1 + len(corners_m) // _MOST_CORNERS]
    box = shape.geometry.aabb_local
    return np.array(list(product(*zip(box.min_, box.max_, strict=True))))


def _draw_floor(pen: ImageDraw.ImageDraw, travelled_m: float) -> None:
    """The view goes with the pelvis, so marks on the floor show how it travels."""
    pen.line([(0, _FLOOR_PX), (_VIEW_PX, _FLOOR_PX)], fill="grey")
    first_px = (_VIEW_PX / 2 - travelled_m * _PX_PER_M) % (_FLOOR_MARKS_M * _PX_PER_M)
    for x_px in np.arange(first_px, _VIEW_PX, _FLOOR_MARKS_M * _PX_PER_M).tolist():
        pen.line([(x_px, _FLOOR_PX), (x_px, _FLOOR_PX + 8)], fill="grey")
