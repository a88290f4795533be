"""Rotation conversions over any leading dimensions. Every quaternion is w, x, y, z."""

import math

import numpy as np

from mpact_core.arrays import Floats


def _quadratic_form() -> Floats:
    """The (16, 9) map from a unit quaternion's pairwise products to its matrix."""
    w, x, y, z = np.eye(4)
    outer = np.outer
    rows = [
        outer(w, w) + outer(x, x) - outer(y, y) - outer(z, z),
        2 * (outer(x, y) - outer(w, z)),
        2 * (outer(x, z) + outer(w, y)),
        2 * (outer(x, y) + outer(w, z)),
        outer(w, w) - outer(x, x) + outer(y, y) - outer(z, z),
        2 * (outer(y, z) - outer(w, x)),
        2 * (outer(x, z) - outer(w, y)),
        2 * (outer(y, z) + outer(w, x)),
        outer(w, w) - outer(x, x) - outer(y, y) + outer(z, z),
    ]
    return np.reshape(rows, (9, 16)).T


_MATRIX_FROM_PRODUCTS = _quadratic_form()
_MATRIX_AND_SQUARED_NORM = np.column_stack([_MATRIX_FROM_PRODUCTS, np.eye(4).ravel()])
_ABOUT_Z: Floats = np.array([1.0, 0.0, 0.0, 1.0])


def matrix_from_quat(quat_wxyz: Floats) -> Floats:
    """One matrix product: this runs in the 50 Hz loop, where scipy's overhead would dominate."""
    rows = quat_wxyz.reshape(-1, 4)
    products = (rows[:, :, None] * rows[:, None]).reshape(-1, 16)
    scaled = products.dot(_MATRIX_AND_SQUARED_NORM)
    matrix: Floats = (scaled[:, :9] / scaled[:, 9:]).reshape(*quat_wxyz.shape[:-1], 3, 3)
    return matrix


def quat_from_matrix(matrix: Floats) -> Floats:
    """The quaternion with w >= 0."""
    batch = matrix.shape[:-2]
    # The map's transpose turns the matrix of q into 4 q q' - 1; take the best-conditioned row.
    half = (matrix.reshape(*batch, 9) @ _MATRIX_FROM_PRODUCTS.T).reshape(*batch, 4, 4)
    products = (half + np.swapaxes(half, -1, -2)) / 2 + np.eye(4)
    best = np.argmax(np.diagonal(products, axis1=-2, axis2=-1), axis=-1)
    row = np.take_along_axis(products, best[..., None, None], axis=-2)[..., 0, :]
    quat_wxyz: Floats = row / np.linalg.norm(row, axis=-1, keepdims=True)
    return np.where(quat_wxyz[..., :1] < 0, -quat_wxyz, quat_wxyz)


def matrix_from_rotvec(rotvec_rad: Floats) -> Floats:
    """The rotation about a vector, by its length."""
    half_angle = np.linalg.norm(rotvec_rad, axis=-1, keepdims=True) / 2
    vector = rotvec_rad * np.sinc(half_angle / np.pi) / 2
    return matrix_from_quat(np.concatenate([np.cos(half_angle), vector], axis=-1))


def rotvec_from_matrix(matrix: Floats) -> Floats:
    """The rotation's axis, times its angle from 0 to pi."""
    quat_wxyz = quat_from_matrix(matrix)
    vector = quat_wxyz[..., 1:]
    half_angle = np.arctan2(np.linalg.norm(vector, axis=-1, keepdims=True), quat_wxyz[..., :1])
    rotvec_rad: Floats = 2 * vector / np.sinc(half_angle / np.pi)
    return rotvec_rad


def first_two_columns(matrix: Floats) -> Floats:
    """The continuous 6-D form of a rotation that both papers use."""
    return np.concatenate([matrix[..., 0], matrix[..., 1]], axis=-1)


def heading_quat(quat_wxyz: Floats) -> Floats:
    """The twist about z, unnormalised. Unlike Euler yaw it stays defined when leaning far."""
    return quat_wxyz * _ABOUT_Z


def tilt_rad(quat_wxyz: Floats) -> float:
    """The angle between a body's z axis and the vertical."""
    w, x, y, z = quat_wxyz.tolist()
    return 2 * math.atan2(math.hypot(x, y), math.hypot(w, z))


def upward(quat_wxyz: Floats) -> Floats:
    """The vertical in a body's frame: the last row of its matrix, at a third of the cost."""
    w, x, y, z = quat_wxyz.tolist()
    scale = 2 / (w * w + x * x + y * y + z * z)
    return np.array([scale * (x * z - w * y), scale * (y * z + w * x), 1 - scale * (x * x + y * y)])
