<?xml version="1.0"?>
<package format="3">
  <name>mpact_sim_bridge</name>
  <version>0.1.0</version>
  <description>The G1 in MuJoCo: scenes, the head camera, task scoring and the bridge to ROS.</description>
  <maintainer email="maintainers@mpact.example">mpact maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>mpact</exec_depend>
  <exec_depend>mpact_bringup</exec_depend>
  <exec_depend>mpact_core</exec_depend>
  <exec_depend>mpact_data</exec_depend>
  <exec_depend>mpact_g1_bridge</exec_depend>
  <exec_depend>mpact_ik</exec_depend>
  <exec_depend>mpact_msgs</exec_depend>
  <exec_depend>mpact_node</exec_depend>
  <exec_depend>mpact_perception</exec_depend>
  <exec_depend>mpact_planner</exec_depend>
  <exec_depend>mpact_policy</exec_depend>
  <exec_depend>mpact_safety</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
