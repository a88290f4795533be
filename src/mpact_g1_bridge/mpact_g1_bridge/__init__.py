"""The real G1 through unitree_sdk2py: the driver, its watchdog, and the bridge to ROS."""
