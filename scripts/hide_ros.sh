# Takes a sourced ROS out of this shell's environment, with every workspace on top of it.
# PyPI's wheels bring a ROS of their own, and the two must not meet.
mpact_without_ros() {
  local prefixes="/opt/ros:${AMENT_PREFIX_PATH:-}:${COLCON_PREFIX_PATH:-}"
  printf '%s' "$1" | awk -v RS=: -v prefixes="$prefixes" '
    BEGIN { count = split(prefixes, prefix, ":") }
    { for (i = 1; i <= count; i++) if (prefix[i] != "" && index($0 "/", prefix[i] "/") == 1) next }
    $0 != "" { printf "%s%s", separator, $0; separator = ":" }'
}
PATH="$(mpact_without_ros "$PATH")"
PYTHONPATH="$(mpact_without_ros "${PYTHONPATH:-}")"
LD_LIBRARY_PATH="$(mpact_without_ros "${LD_LIBRARY_PATH:-}")"
CMAKE_PREFIX_PATH="$(mpact_without_ros "${CMAKE_PREFIX_PATH:-}")"
unset AMENT_PREFIX_PATH COLCON_PREFIX_PATH RMW_IMPLEMENTATION ROS_DISTRO ROS_LOCALHOST_ONLY
unset -f mpact_without_ros
