<?xml version="1.0"?>
<package format="3">
  <name>mpact_bringup</name>
  <version>0.1.0</version>
  <description>The node graph, the mpact command and visualization.</description>
  <maintainer email="maintainers@mpact.example">mpact maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>mpact</exec_depend>
  <exec_depend>mpact_core</exec_depend>
  <exec_depend>mpact_data</exec_depend>
  <exec_depend>mpact_g1_bridge</exec_depend>
  <exec_depend>mpact_ik</exec_depend>
  <exec_depend>mpact_node</exec_depend>
  <exec_depend>mpact_perception</exec_depend>
  <exec_depend>mpact_planner</exec_depend>
  <exec_depend>mpact_policy</exec_depend>
  <exec_depend>mpact_safety</exec_depend>
  <exec_depend>mpact_tools</exec_depend>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <test_depend>launch_testing</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
