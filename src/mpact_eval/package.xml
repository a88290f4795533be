<?xml version="1.0"?>
<package format="3">
  <name>mpact_eval</name>
  <version>0.1.0</version>
  <description>Evaluations, fault trials and benchmarks.</description>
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
  <exec_depend>mpact_sim_bridge</exec_depend>
  <exec_depend>mpact_tools</exec_depend>
  <exec_depend>mpact_training</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <!-- scripts/setup.sh installs the libraries that rosdep lacks, from pyproject.toml. -->
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
