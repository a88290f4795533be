"""The stack on a real G1, or on the emulator with interface:=lo.

`--show-args` lists the arguments.
"""

from launch import LaunchDescription

from mpact_bringup.ros_launch import robot_description


def generate_launch_description() -> LaunchDescription:
    """What `ros2 launch` calls."""
    return robot_description()
