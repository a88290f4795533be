"""The camera's mount, from where it sees the robot's own hands and how the table lies.

Hands in several places fix all six numbers against the arms' own kinematics, which is what a grasp
needs. The table adds the tilt, as far as the IMU can be trusted.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pinocchio as pin
from scipy.spatial import KDTree

from mpact_core.arrays import Floats
from mpact_core.camera import transformed
from mpact_core.errors import InputError
from mpact_perception.arms import ArmFit
from mpact_perception.calibration_file import Calibration

MIN_SIGHTINGS = 3
_MIN_SPREAD_M = 0.12
_POINT_ERROR_M = 0.01  # generous: the points of one sighting share most of their error
_TABLE_ERROR_RAD = np.radians(1.0)
_MAX_MISFIT_M = 0.004
_SEARCH_M = (0.03, 0.02, 0.015, 0.01, 0.008, 0.006, 0.006, 0.006)  # for each round


@dataclass(frozen=True, eq=False)
class ArmSighting:
    """One frame in which the arms showed well."""

    fit: ArmFit
    torso_from_described: Floats  # (4, 4): the camera as the robot's description has it
    described_up: Floats  # the IMU's vertical in that frame
    table_up: Floats | None  # the table's normal in the real camera's frame

    @property
    def centre_m(self) -> Floats:
        """Where the camera saw the arms."""
        centre_m: Floats = self.fit.seen_m.mean(axis=0)
        return centre_m


def find_mount(sightings: Sequence[ArmSighting], camera_mount: tuple[float, ...]) -> Calibration:
    """Correct the mount that was described while the sightings were made."""
    centres_m = np.array([sighting.centre_m for sighting in sightings])
    if len(sightings) < MIN_SIGHTINGS or np.ptp(centres_m, axis=0).max() < _MIN_SPREAD_M:
        raise InputError(
            f"the camera saw a hand clearly in {len(sightings)} places, and needs {MIN_SIGHTINGS} "
            f"that span {100 * _MIN_SPREAD_M:.0f} cm; empty the hands and clear the table"
        )
    trees = [KDTree(sighting.fit.skin.points_m) for sighting in sightings]
    described_from_real = pin.SE3(sightings[-1].fit.described_from_real)
    for search_m in _SEARCH_M:
        hands = [
            _hand_equations(sighting, tree, described_from_real, search_m)
            for sighting, tree in zip(sightings, trees, strict=True)
        ]
        tables = [_table_equations(sighting, described_from_real) for sighting in sightings]
        slopes, misfits = map(np.concatenate, zip(*hands, *tables, strict=True))
        step = np.linalg.lstsq(slopes, misfits)[0]
        described_from_real = pin.exp6(step) * described_from_real
    misfits_m = _POINT_ERROR_M * np.concatenate([misfits for _, misfits in hands])
    misfit_m = float(np.sqrt(np.mean(misfits_m**2)))
    is_explained = len(misfits_m) > 0.75 * sum(len(sighting.fit.seen_m) for sighting in sightings)
    if not (is_explained and misfit_m < _MAX_MISFIT_M):
        raise InputError(
            "no one mount explains where the hands were seen; check that the camera is tight, "
            "and that the parameters hands and body match this robot"
        )
    described = pin.SE3(sightings[-1].torso_from_described)
    position_m, angles_rad = np.split(np.array(camera_mount), 2)
    old_mount = pin.SE3(pin.rpy.rpyToMatrix(angles_rad), position_m)
    mount = described * described_from_real * described.inverse() * old_mount
    return Calibration(
        tuple(np.append(mount.translation, pin.rpy.matrixToRpy(mount.rotation)).round(5).tolist()),
        float(np.linalg.norm(mount.translation - position_m)),
        float(np.linalg.norm(pin.log3(described_from_real.rotation))),
        misfit_m,
        len(sightings),
    )


def _hand_equations(
    sighting: ArmSighting, tree: KDTree, described_from_real: pin.SE3, search_m: float
) -> tuple[Floats, Floats]:
    """How each point's distance from the skin changes with a twist, and that distance."""
    skin = sighting.fit.skin
    moved_m = transformed(described_from_real.homogeneous, sighting.fit.seen_m)
    distances_m, nearest = tree.query(moved_m, distance_upper_bound=search_m)
    moved_m, nearest = moved_m[np.isfinite(distances_m)], nearest[np.isfinite(distances_m)]
    normals = skin.normals[nearest]
    misfits_m = ((skin.points_m[nearest] - moved_m) * normals).sum(axis=1)
    slopes = np.hstack([normals, np.cross(moved_m, normals)])
    return slopes / _POINT_ERROR_M, misfits_m / _POINT_ERROR_M


def _table_equations(sighting: ArmSighting, described_from_real: pin.SE3) -> tuple[Floats, Floats]:
    """The same for the table's normal against the vertical."""
    if sighting.table_up is None:
        return np.zeros((0, 6)), np.zeros(0)
    up = described_from_real.rotation @ sighting.table_up
    slopes = np.hstack([np.zeros((3, 3)), -pin.skew(up)])
    return slopes / _TABLE_ERROR_RAD, (sighting.described_up - up) / _TABLE_ERROR_RAD
