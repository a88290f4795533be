"""Knowing a thing again by its colour, size and form, with no name and no model.

Marks count as things here: patches of a table that have another colour than the rest of it.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import cv2
import msgspec
import numpy as np
from msgspec import Meta

from mpact_core.arrays import Flags, Floats, RgbImage
from mpact_core.camera import transformed
from mpact_core.errors import InputError
from mpact_core.scene import Look, SeenObject, Surface, depth_inside_m
from mpact_perception.cloud import Cloud, area_m2, colour_distance, opened, outline_of, regions_of
from mpact_perception.phrases import colour_shares
from mpact_perception.segments import OTHER_COLOUR

_ON_THE_SURFACE_M, _SAME_DEPTH_M, _TOP_M = 0.006, 0.015, 0.006
_MARK_SIDES_M = (0.02, 0.4)
_LEAST_POINTS = 30
_PLAIN_WORDS = {"dark": 0, "black": 0.2, "grey": 0.2, "white": 0.2}  # a red tin has a grey lid
_HUES = 15  # a histogram has two more bins, for dark and light grey


class Likeness(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a thing is like, wherever it stands and however it is turned."""

    colour: str  # in a word
    hues: Annotated[tuple[float, ...], Meta(min_length=_HUES + 2, max_length=_HUES + 2)]  # shares
    length_m: float
    width_m: float
    height_m: float  # zero for a mark
    flatness: float  # the share of its outline that its top covers
    squareness: float  # the share of the rectangle round it that its outline covers

    def unlikeness(self, other: "Likeness") -> float:
        """Under 1 for two sights of one thing."""
        own_m = np.array([self.length_m, self.width_m, self.height_m])
        other_m = np.array([other.length_m, other.width_m, other.height_m])
        return max(
            self.colour_unlikeness(other),
            float((np.abs(own_m - other_m) / (0.012 + 0.2 * np.minimum(own_m, other_m))).max()),
            abs(self.flatness - other.flatness) / 0.45,
            abs(self.squareness - other.squareness) / 0.25,
        )

    def colour_unlikeness(self, other: "Likeness") -> float:
        """The same by colour alone."""
        return float(1 - np.minimum(self.hues, other.hues).sum()) / 0.42

    @property
    def description(self) -> str:
        """Such as "red thing of 5 x 5 x 5 cm"."""
        sides_m = filter(None, (self.length_m, self.width_m, self.height_m))
        size = " x ".join(f"{100 * side_m:.0f}" for side_m in sides_m)
        kind = "thing" if self.height_m else "mark"
        return f"{self.colour} {kind} of {size} cm"


@dataclass(frozen=True, eq=False)
class Thing:
    """An object or a mark in one look, with the colours of those of its points that show."""

    seen: SeenObject
    shown_m: Floats  # (points, 3)
    colours: RgbImage  # (points, 3)

    @property
    def is_mark(self) -> bool:
        """Whether it is only painted on its surface."""
        return self.seen.id < 0

    @cached_property
    def outline_m(self) -> Floats:
        """Its convex hull from above."""
        return outline_of(self.seen.points_m)

    @cached_property
    def yaw_rad(self) -> float:
        """The heading of the long side of the smallest rectangle round it."""
        _, (first_m, second_m), degrees = cv2.minAreaRect(self.outline_m.astype(np.float32))
        return float(np.radians(degrees + (90 if second_m > first_m else 0)))

    @cached_property
    def top_m(self) -> Floats:
        """The middle of that rectangle, at the height of its top."""
        return np.append(self._ends_m.mean(axis=0) @ self._axes, self.seen.top_m)

    @cached_property
    def likeness(self) -> Likeness:
        """What it is like."""
        shares = colour_shares(self.colours)
        words = {word: share * _PLAIN_WORDS.get(word, 1) for word, share in shares.items()}
        width_m, length_m = sorted(np.ptp(self._ends_m, axis=0).tolist())
        points_m, area = self.seen.points_m, max(area_m2(self.outline_m), 1e-6)
        top_area = area_m2(outline_of(points_m[points_m[:, 2] > self.seen.top_m - _TOP_M]))
        return Likeness(
            max(words, key=words.__getitem__),
            tuple(_hue_weights(self.colours).mean(axis=0).tolist()),
            length_m,
            width_m,
            0.0 if self.is_mark else max(self.seen.top_m - self.seen.base_m, 0.001),
            top_area / area,
            area / max(float(np.ptp(self.outline_m @ self._axes.T, axis=0).prod()), 1e-6),
        )

    def part_like(self, likeness: Likeness) -> "Thing | None":
        """What has another thing's colour, and could be that. A stack may be seen as one thing."""
        is_alike = _hue_weights(self.colours) @ likeness.hues > 0.3 * max(likeness.hues)
        if self.is_mark or is_alike.sum() < _LEAST_POINTS:
            return None
        part_m = self.shown_m[is_alike]
        part = Thing(replace(self.seen, points_m=part_m), part_m, self.colours[is_alike])
        longest_m = max(likeness.length_m, likeness.height_m)
        fits = 0.4 * likeness.width_m < part.likeness.length_m < 1.3 * longest_m + 0.02
        return part if fits else None

    @property
    def _axes(self) -> Floats:
        cosine, sine = np.cos(self.yaw_rad), np.sin(self.yaw_rad)
        return np.array([[cosine, sine], [-sine, cosine]])

    @cached_property
    def _ends_m(self) -> Floats:
        return np.quantile(self.seen.points_m[:, :2] @ self._axes.T, (0.01, 0.99), axis=0)


def things_in(look: Look) -> list[Thing]:
    """The objects that a look's frame shows, and the marks on its tables."""
    if look.frame is None:
        raise InputError("the look came without its frame, so colours cannot be compared")
    cloud, things = Cloud.sample(look.frame), []
    colours, camera_from_odom = cloud.colour.reshape(-1, 3), np.linalg.inv(look.odom_from_camera)
    for seen in look.scene.objects:
        in_camera_m = transformed(camera_from_odom, seen.points_m)
        pixels, shows = cloud.pixels_of(in_camera_m)
        shows &= np.abs(cloud.depth_m.ravel()[pixels] - in_camera_m[:, 2]) < _SAME_DEPTH_M
        if seen.is_measured and shows.sum() >= max(_LEAST_POINTS, 0.3 * len(shows)):
            things.append(Thing(seen, seen.points_m[shows], colours[pixels[shows]]))
    points_m = transformed(look.odom_from_camera, cloud.points_m)
    for surface in look.scene.surfaces:
        if not surface.is_floor:
            things += _marks_on(surface, cloud, points_m)
    return things


def _hue_weights(colours: RgbImage) -> Floats:
    """(points, bins): each colour shared out among the bins. Shading hardly changes it."""
    hue_deg, saturation, value = cv2.cvtColor(colours[None] / np.float32(255), cv2.COLOR_RGB2HSV)[
        0
    ].T
    vivid = np.interp(saturation, (0.15, 0.6), (0, 1)) * np.interp(value, (0.06, 0.15), (0, 1))
    apart = (hue_deg[:, None] * _HUES / 360 - np.arange(_HUES) + _HUES / 2) % _HUES - _HUES / 2
    light = np.interp(value, (0.15, 0.55), (0, 1))
    greys = (1 - vivid) * np.array([1 - light, light])
    return np.hstack([vivid[:, None] * (1 - np.abs(apart)).clip(0), greys.T])


def _marks_on(surface: Surface, cloud: Cloud, points_m: Floats) -> list[Thing]:
    is_level: Flags = np.abs(points_m[..., 2] - surface.height_m) < _ON_THE_SURFACE_M
    is_level &= cloud.has_depth
    is_level[is_level] = depth_inside_m(surface.outline_m, points_m[is_level]) > 0
    if is_level.sum() < _LEAST_POINTS:
        return []
    plain = np.median(cloud.lab[is_level][::7], axis=0)
    is_painted = opened(is_level & (colour_distance(cloud.lab, plain) > OTHER_COLOUR), 3)
    marks = []
    for pixels in regions_of(is_painted, _LEAST_POINTS):
        flat_m = np.insert(points_m.reshape(-1, 3)[pixels, :2], 2, surface.height_m, axis=1)
        seen = SeenObject(-1, flat_m.astype(float), surface.height_m, cloud.box_of(pixels))
        marks.append(Thing(seen, seen.points_m, cloud.colour.reshape(-1, 3)[pixels]))
    least_m, most_m = _MARK_SIDES_M
    return [m for m in marks if least_m < m.likeness.width_m <= m.likeness.length_m < most_m]
