<?xml version="1.0"?>
<package format="3">
  <name>mpact_planner</name>
  <version>0.1.0</version>
  <description>CLIP context, the primitive predictor, the embodiment decoder and the task loop.</description>
  <maintainer email="maintainers@mpact.example">mpact maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>mpact_core</exec_depend>
  <exec_depend>mpact_data</exec_depend>
  <exec_depend>mpact_ik</exec_depend>
  <exec_depend>mpact_msgs</exec_depend>
  <exec_depend>mpact_node</exec_depend>
  <exec_depend>mpact_perception</exec_depend>
  <exec_depend>mpact_policy</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
