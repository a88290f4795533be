<?xml version="1.0"?>
<package format="3">
  <name>mpact_training</name>
  <version>0.1.0</version>
  <description>Demonstrations, trainers, evaluation and ONNX export. Nothing here runs on the robot.</description>
  <maintainer email="maintainers@mpact.example">mpact maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>mpact</exec_depend>
  <exec_depend>mpact_bringup</exec_depend>
  <exec_depend>mpact_core</exec_depend>
  <exec_depend>mpact_data</exec_depend>
  <exec_depend>mpact_perception</exec_depend>
  <exec_depend>mpact_planner</exec_depend>
  <exec_depend>mpact_policy</exec_depend>
  <exec_depend>mpact_safety</exec_depend>
  <exec_depend>mpact_sim_bridge</exec_depend>
  <exec_depend>mpact_tools</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <!-- scripts/setup.sh installs the libraries that rosdep lacks, from pyproject.toml. -->
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
