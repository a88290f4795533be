"""What a taught task takes for done, on boxes that are written out here."""

from itertools import product

import numpy as np
import pytest

from mpact_core.errors import InputError
from mpact_core.hand import HandState
from mpact_core.scene import SeenObject
from mpact_perception.recognition import Thing
from mpact_planner.taught.checks import does_a_look_show_all, shortfall_of, would_overshoot
from mpact_planner.taught.layout import Layout, TaskFrame
from mpact_planner.taught.task_file import Anchor, Ending, Role, TaughtTask
from mpact_training.teaching.reading import Demonstration
from mpact_training.teaching.roles import find_roles

RED, BLUE, WHITE = (200, 20, 20), (20, 20, 200), (240, 240, 240)
TABLE_M, SIDE_M = 0.8, 0.05
FRAME = TaskFrame(np.zeros(3), 0.0, is_mirrored=False)


def block(colour, x_m, y_m, base_m=TABLE_M, cap_m=0.0):
    """With `cap_m`, its top has a white cap."""
    across_m, up_m = np.linspace(-SIDE_M / 2, SIDE_M / 2, 11), np.arange(0, SIDE_M + cap_m, 0.0049)
    points_m = np.array([*product(x_m + across_m, y_m + across_m, base_m + up_m)])
    colours = np.where(points_m[:, 2:] > base_m + SIDE_M, WHITE, colour).astype(np.uint8)
    return Thing(SeenObject(1, points_m, base_m, (0, 0, 1, 1)), points_m, colours)


def shown(before, after):
    hand = HandState(
        np.tile([0.2, -0.1, 0.9], (2, 1)), np.tile(np.eye(3), (2, 1, 1)), np.ones((2, 1))
    )
    hands, pelvis = {"right": hand}, (np.array([0, 0, 0.76]), np.array([1.0, 0, 0, 0]))
    return Demonstration("", 50, *pelvis, hands, hands, {}, ["right"], [], before, after)


def task_of(*roles):
    return TaughtTask(1, list(roles), [], [1.0] * 5, 3)


def layout_of(*things):
    return Layout(FRAME, things, [thing.likeness for thing in things], [{}] * len(things))


def role_of(thing, ending=None, *, moves=False):
    return Role(thing.likeness, (0.3, 0.0), {}, moves or bool(ending), ending)


def test_one_failed_demonstration_in_three_does_not_make_its_failure_count_as_done():
    demonstrations = []
    for (x_m, y_m), has_failed in zip(
        [(0.3, 0.1), (0.4, 0.2), (0.35, 0.0)], [0, 0, 1], strict=True
    ):
        base = block(BLUE, x_m, y_m)
        end = block(RED, x_m + 0.07, y_m) if has_failed else block(RED, x_m, y_m, TABLE_M + SIDE_M)
        demonstrations.append(shown([block(RED, 0.7 - x_m, -0.2), base], [end, base]))
    roles, complete = find_roles(demonstrations)
    task = task_of(*roles)
    assert [bool(shortfall_of(task, one.layout, one.shown.after)) for one in complete] == [0, 0, 1]


def test_two_moving_things_of_one_colour_are_refused():
    before = [block(RED, 0.3, -0.2), block(RED, 0.3, 0.2)]
    after = [block(RED, 0.45, -0.1), block(RED, 0.45, 0.1)]
    with pytest.raises(InputError, match="both move"):
        find_roles([shown(before, after) for _ in range(3)])


def test_a_move_that_is_within_its_own_tolerance_is_refused():
    starts_m = [(0.3, -0.1), (0.35, -0.2), (0.4, 0.0)]
    with pytest.raises(InputError, match="move it further"):
        find_roles([shown([block(RED, x, y)], [block(RED, x + 0.018, y)]) for x, y in starts_m])


def test_a_thing_with_a_cap_of_another_colour_is_seen_to_be_where_it_was():
    bottle = block(RED, 0.3, 0, cap_m=0.03)
    pushed_away = task_of(role_of(bottle, moves=True))
    assert "still where it was" in shortfall_of(pushed_away, layout_of(bottle), [bottle])
    assert not shortfall_of(task_of(role_of(bottle)), layout_of(bottle), [bottle])


def test_a_look_cannot_show_that_a_button_was_pressed():
    red, blue = block(RED, 0.3, -0.1), block(BLUE, 0.3, 0.1)
    stacked = [role_of(red, Ending(Anchor(1), (0, 0, SIDE_M), 0.02, 0.01)), role_of(blue)]
    assert does_a_look_show_all(task_of(*stacked))
    assert not does_a_look_show_all(task_of(*stacked, role_of(block(WHITE, 0.4, 0))))


def test_a_push_by_a_distance_is_not_made_again_from_half_way():
    start = block(RED, 0.3, 0)
    task = task_of(role_of(start, Ending(Anchor(0), (0.1, 0, 0), 0.02, 0.01)))
    assert not would_overshoot(task, layout_of(start), [start])
    assert would_overshoot(task, layout_of(start), [block(RED, 0.37, 0)])
