"""A MuJoCo G1 that speaks the robot's own DDS topics and services, on loopback only."""
