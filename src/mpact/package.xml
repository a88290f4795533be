<?xml version="1.0"?>
<package format="3">
  <name>mpact</name>
  <version>0.1.0</version>
  <description>The Python API: one Robot, in simulation or on a running stack.</description>
  <maintainer email="maintainers@mpact.example">mpact maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>mpact_core</exec_depend>
  <exec_depend>mpact_data</exec_depend>
  <exec_depend>mpact_g1_bridge</exec_depend>
  <exec_depend>mpact_msgs</exec_depend>
  <exec_depend>mpact_node</exec_depend>
  <exec_depend>mpact_perception</exec_depend>
  <exec_depend>mpact_planner</exec_depend>
  <exec_depend>mpact_policy</exec_depend>
  <exec_depend>mpact_safety</exec_depend>
  <exec_depend>action_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <!-- scripts/setup.sh installs the libraries that rosdep lacks, from pyproject.toml. -->
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
