"""The supervisor: the only writer to the robot, the same in every bridge."""
