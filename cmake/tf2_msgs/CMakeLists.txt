# Only the pip build makes this package. With a system ROS it would hide the real tf2_msgs.
cmake_minimum_required(VERSION 3.21)
project(tf2_msgs)
include(../../src/mpact_msgs/cmake/drop_missing_includes.cmake)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
rosidl_generate_interfaces(${PROJECT_NAME} msg/TFMessage.msg DEPENDENCIES geometry_msgs)
ament_package()
