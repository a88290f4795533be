# What the robot has seen, in the odom frame.
std_msgs/Header header
Surface[] surfaces
SeenObject[] objects
float32[] obstacles_m  # x, y, z, x, y, z and so on: other occupied points, about 3 cm apart
