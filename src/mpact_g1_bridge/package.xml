<?xml version="1.0"?>
<package format="3">
  <name>mpact_g1_bridge</name>
  <version>0.1.0</version>
  <description>The real G1 through unitree_sdk2py: the driver, its watchdog, and the bridge to ROS.</description>
  <maintainer email="maintainers@mpact.example">mpact maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>mpact_core</exec_depend>
  <exec_depend>mpact_node</exec_depend>
  <exec_depend>mpact_policy</exec_depend>
  <exec_depend>mpact_safety</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
