<?xml version="1.0"?>
<package format="3">
  <name>mpact_node</name>
  <version>0.1.0</version>
  <description>What every mpact node shares: start-up, parameters, topics and message conversion.</description>
  <maintainer email="maintainers@mpact.example">mpact maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>mpact_core</exec_depend>
  <exec_depend>mpact_msgs</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
