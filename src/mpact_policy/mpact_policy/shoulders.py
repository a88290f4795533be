"""More damping for the shoulder of an arm that is held out sideways.

There the arm can twist about its own length, which takes almost no torque. The tracker's feedback
is too strong for so little inertia, and with commands 15 ms late it shakes the arm at 10 Hz. A
motor's own damping has no delay, and stops that.
"""

from dataclasses import replace

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.state import MotorCommand

_SHOULDERS = [
    [g1.JOINTS.index(f"{side}_shoulder_{axis}_joint") for axis in ("pitch", "roll", "yaw")]
    for side in g1.SIDES
]
_BEGINS_AT_ROLL_RAD, _DOUBLED_AT_ROLL_RAD = 0.9, 1.3


def with_steady_shoulders(command: MotorCommand, joint_rad: Floats) -> MotorCommand:
    """The command with up to twice the damping at each shoulder, by how far its arm is out."""
    kd_nm_s_rad = command.kd_nm_s_rad.copy()
    for pitch, roll, yaw in _SHOULDERS:
        beyond_rad = abs(joint_rad[roll]) - _BEGINS_AT_ROLL_RAD
        if beyond_rad > 0:
            share = min(beyond_rad / (_DOUBLED_AT_ROLL_RAD - _BEGINS_AT_ROLL_RAD), 1.0)
            kd_nm_s_rad[[pitch, roll, yaw]] *= 1 + share
    return replace(command, kd_nm_s_rad=kd_nm_s_rad)
