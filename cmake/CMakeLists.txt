# The pip build: generates the interface packages against ROS's wheels. colcon does not read this.
cmake_minimum_required(VERSION 3.21)
project(mpact NONE)
include(ExternalProject)

# Under build isolation the wheels' share/ and lib/ are beside ament_package, not in sys.prefix.
execute_process(
  COMMAND ${Python_EXECUTABLE} -c
    "import ament_package, pathlib; print(pathlib.Path(ament_package.__file__).parents[4])"
  OUTPUT_VARIABLE ros_prefix OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
get_filename_component(root ${CMAKE_CURRENT_SOURCE_DIR} DIRECTORY)
set(stage ${CMAKE_BINARY_DIR}/stage)

foreach(source src/mpact_msgs cmake/tf2_msgs)
  get_filename_component(package ${source} NAME)
  ExternalProject_Add(${package}
    SOURCE_DIR ${root}/${source}
    CMAKE_COMMAND ${CMAKE_COMMAND} -E env AMENT_PREFIX_PATH=${ros_prefix} ${CMAKE_COMMAND}
    CMAKE_ARGS
      -DBUILD_TESTING=OFF
      -DCMAKE_BUILD_TYPE=Release
      -DCMAKE_INSTALL_PREFIX=${stage}
      -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}
      -DCMAKE_PREFIX_PATH=${ros_prefix}
      -DCMAKE_PROJECT_INCLUDE=${CMAKE_CURRENT_SOURCE_DIR}/compile_together.cmake
      -DPYTHON_INSTALL_DIR=python
      -DPython3_EXECUTABLE=${Python_EXECUTABLE})
  install(DIRECTORY ${stage}/python/${package} DESTINATION ${SKBUILD_PLATLIB_DIR}
    PATTERN __pycache__ EXCLUDE)
endforeach()

install(DIRECTORY ${stage}/lib ${stage}/share DESTINATION ${SKBUILD_DATA_DIR})
install(DIRECTORY ${root}/launch ${root}/config DESTINATION ${SKBUILD_DATA_DIR}/share/mpact_bringup
  PATTERN __pycache__ EXCLUDE)
install(FILES ${root}/src/mpact_bringup/resource/mpact_bringup
  DESTINATION ${SKBUILD_DATA_DIR}/share/ament_index/resource_index/packages)
