import numpy as np
import pytest

from mpact_perception.containers import find_hollow


def swept(profile_m, turn_rad):
    """Points of a profile of radii and heights, swept through part of a turn about the origin."""
    angles_rad = np.linspace(0, turn_rad, 60)
    points_m = [(r * np.cos(a), r * np.sin(a), z) for a in angles_rad for r, z in profile_m]
    return np.random.default_rng(0).permutation(points_m)


def test_a_pan_that_the_image_cuts_off_is_completed_from_part_of_its_rim():
    wall_m = [*zip(np.linspace(0.06, 0.1, 8), np.linspace(0.006, 0.04, 8), strict=True)]
    points_m = swept(wall_m, 0.8 * np.pi)
    hollow = find_hollow(points_m, 0.0, is_cut_off=True)
    assert hollow.outline_m.mean(axis=0) == pytest.approx([0, 0], abs=0.01)
    assert hollow.rim_m == pytest.approx(0.04, abs=0.005)


def test_a_curved_fruit_is_no_container():
    across_rad = np.linspace(0, np.pi, 9)
    peel_m = zip(0.11 + 0.018 * np.cos(across_rad), 0.018 + 0.018 * np.sin(across_rad), strict=True)
    assert find_hollow(swept([*peel_m], 0.6 * np.pi), 0.0, is_cut_off=True) is None
