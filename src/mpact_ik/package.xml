<?xml version="1.0"?>
<package format="3">
  <name>mpact_ik</name>
  <version>0.1.0</version>
  <description>Collision-free arm paths from Pinocchio inverse kinematics, and the hand-pose action.</description>
  <maintainer email="maintainers@mpact.example">mpact maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>mpact_core</exec_depend>
  <exec_depend>mpact_msgs</exec_depend>
  <exec_depend>mpact_node</exec_depend>
  <exec_depend>mpact_policy</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
