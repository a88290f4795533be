"""What a fresh look says about whether a pick or a place has worked."""

from mpact_core.scene import Scene, SeenObject, depth_inside_m
from mpact_ik.shapes import footprint_m
from mpact_planner.manipulation.contact import lengths
from mpact_planner.manipulation.placements import Destination, Held, gap_m

_SAME_PLACE_M, _SAME_HEIGHT_M = 0.03, 0.02
_BESIDE_M = 0.13
_NEAR_THE_RELEASE_M, _SURELY_THE_SAME_M = 0.15, 0.1


def left_behind(seen: SeenObject, scene: Scene) -> SeenObject | None:
    """The object as the scene still has it, if not as lifted. It may be only remembered there."""
    now = scene.object_with(seen.id)
    if now and now.top_m < seen.top_m + _SAME_HEIGHT_M:
        return now
    return next((other for other in scene.objects if _is_same_place(other, seen)), None)


def placed_object(
    held: Held, released: SeenObject, before: Scene, after: Scene
) -> SeenObject | None:
    """The thing that was let go at `released`, if a look shows something new near there."""
    # Ids get mixed up while a thing is carried, so one counts only for what was already nearby.
    known = [seen for seen in before.objects if seen.id != held.object_id]
    nearby_ids = {old.id for old in known if _apart_m(old, released) < _NEAR_THE_RELEASE_M}
    new = [
        seen
        for seen in after.objects
        if not (seen.is_hidden or seen.id in nearby_ids)
        and _apart_m(seen, released) < _NEAR_THE_RELEASE_M
        and not any(_is_same_place(seen, old) for old in known)
    ]
    return min(new, key=lambda seen: _apart_m(seen, released), default=None)


def followed(seen: SeenObject, scene: Scene) -> SeenObject | None:
    """An object as a later scene has it, unless it is gone, or too far off to be sure of."""
    now = scene.object_with(seen.id)
    return now if now and _apart_m(now, seen) < _SURELY_THE_SAME_M else None


def is_occupied(seen: SeenObject, scene: Scene) -> bool:
    """Whether a later scene has something of an object's height where that object stood."""
    outline_m = footprint_m(seen.points_m)
    return any(
        abs(other.top_m - seen.top_m) < _SAME_HEIGHT_M
        and depth_inside_m(outline_m, other.centre_m) > 0
        for other in scene.objects
    )


def is_at(placed: SeenObject, destination: Destination, scene: Scene) -> bool:
    """Whether a thing lies where it was to go, wherever that is now."""
    if not isinstance(destination.target, SeenObject):
        surfaces = [destination.target] if destination.target else scene.surfaces
        levels_m = [one.height_m for one in surfaces if destination.target or not one.is_floor]
        is_level = any(abs(placed.base_m - level_m) < _SAME_HEIGHT_M for level_m in levels_m)
        return is_level and placed.support_id is None
    target = scene.object_with(destination.target.id) or destination.target
    if destination.relation == "beside":
        apart_m = gap_m(footprint_m(target.points_m), placed.points_m).min()
        return bool(apart_m < _BESIDE_M and placed.support_id != target.id)
    if target.hollow:
        return bool(depth_inside_m(target.hollow.outline_m, placed.centre_m) > 0)
    is_over = depth_inside_m(footprint_m(target.points_m), placed.centre_m) > 0
    return bool(is_over and placed.top_m > destination.target.top_m)


def _is_same_place(one: SeenObject, other: SeenObject) -> bool:
    return (
        _apart_m(one, other) < _SAME_PLACE_M
        and abs(one.top_m - other.top_m) < _SAME_HEIGHT_M / 2
        and abs(_size_m(one) - _size_m(other)) < _SAME_PLACE_M
    )


def _size_m(seen: SeenObject) -> float:
    return float(lengths(footprint_m(seen.points_m) - seen.centre_m[:2]).max())


def _apart_m(one: SeenObject, other: SeenObject) -> float:
    return float(lengths((one.centre_m - other.centre_m)[:2]))
