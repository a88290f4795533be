"""A primitive decision as RViz markers."""

from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import Vector3
from mpact_msgs.msg import PrimitiveDecision
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_node.messages import from_pose, from_xyz, to_point

_AXIS_M = 0.06
_CHOSEN, _CANDIDATE, _WHITE = (1.0, 0.6, 0.0), (0.3, 0.6, 1.0), (1.0, 1.0, 1.0)


def decision_markers(decision: PrimitiveDecision) -> MarkerArray:
    """The chosen primitive as an arrow and a hand pose; the other codes thicker the likelier."""
    codes = len(decision.candidate_probabilities)
    if not decision.primitive.translation_code < codes == len(decision.candidate_translations_m):
        raise InputError("the decision's candidates do not fit its code")
    start, effect = from_pose(decision.start, decision.start_aperture_m), decision.effect
    end = start.after(
        np.array(
            [*from_xyz(effect.translation_m), *from_xyz(effect.rotation_rad), effect.aperture_m]
        )
    )
    chosen, markers = decision.primitive.translation_code, [Marker(action=Marker.DELETEALL)]

    def add(group: str, kind: int, rgb: Sequence[float], alpha: float = 1.0) -> Marker:
        colour = ColorRGBA(r=rgb[0], g=rgb[1], b=rgb[2], a=alpha)
        markers.append(
            Marker(ns=group, id=len(markers), type=kind, color=colour, frame_locked=True)
        )
        markers[-1].header.frame_id = decision.header.frame_id
        return markers[-1]

    def arrow(marker: Marker, tail_m: Floats, tip_m: Floats, width_m: float) -> None:
        marker.points = [to_point(tail_m), to_point(tip_m)]
        marker.scale = Vector3(x=width_m, y=2 * width_m, z=2 * width_m)

    label = add("label", Marker.TEXT_VIEW_FACING, _WHITE)
    label.pose.position, label.scale.z = to_point(start.position_m + 0.14 * np.eye(3)[2]), 0.03
    label.text = "done"
    if not decision.done:
        label.text = f"code {chosen}: {decision.candidate_probabilities[chosen]:.0%}"
        arrow(add("chosen", Marker.ARROW, _CHOSEN), start.position_m, end.position_m, 0.01)
        for axis, rgb in zip(end.rotation.T, np.eye(3).tolist(), strict=True):
            arrow(
                add("hand_pose", Marker.ARROW, rgb),
                end.position_m,
                end.position_m + _AXIS_M * axis,
                0.005,
            )
        candidates = zip(
            decision.candidate_probabilities, decision.candidate_translations_m, strict=True
        )
        for code, (probability, translation) in enumerate(candidates):
            if code != chosen:
                marker = add(
                    "candidates", Marker.ARROW, _CANDIDATE, 0.25 + 0.75 * abs(probability) ** 0.5
                )
                arrow(
                    marker,
                    start.position_m,
                    start.position_m + from_xyz(translation),
                    0.002 + 0.012 * probability,
                )
    return MarkerArray(markers=markers)
