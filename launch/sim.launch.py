"""The stack on a G1 in MuJoCo. `--show-args` lists the arguments."""

from launch import LaunchDescription

from mpact_sim_bridge.ros_launch import sim_description


def generate_launch_description() -> LaunchDescription:
    """What `ros2 launch` calls."""
    return sim_description()
