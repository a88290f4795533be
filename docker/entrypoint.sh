#!/usr/bin/env bash
set -e
# shellcheck source=/dev/null
source "/opt/ros/$ROS_DISTRO/setup.bash"
# shellcheck source=/dev/null
source /opt/mpact/scripts/env.sh
exec python /opt/mpact/docker/init.py "$@"
