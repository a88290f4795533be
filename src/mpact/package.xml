<?xml version="1.0"?>
<package format="3">
  <name>mpact</name>
  <version>0.1.0</version>
  <description>The Python API: one Robot, in simulation or on a running stack.</description>
  <maintainer email="maintainers@mpact.example">mpact maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- scripts/setup.sh installs the libraries that rosdep lacks, from pyproject.toml. -->
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
