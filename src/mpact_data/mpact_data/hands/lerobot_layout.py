"""The columns on which mpact's reader and writer of LeRobot data sets agree."""

from mpact_core import g1

STATE, ACTION = "observation.state", "action"
# An episode's own marks. LeRobot has an image for every frame, so the others repeat the last.
IMITATE, DECLINED, HAS_IMAGE = "mpact.imitate", "mpact.declined", "mpact.has_picture"


def hand_state_names(side: g1.Side) -> list[str]:
    """Of `HandState.vector`, for episodes that were recorded without joints."""
    parts = [
        f"{part}_{axis}" for part in ("wrist", "wrist_x_axis", "wrist_y_axis") for axis in "xyz"
    ]
    return [f"{side}_{part}" for part in (*parts, "aperture")]
