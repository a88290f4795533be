# Source this to use mpact in a shell: the Python environment, and on a system ROS the workspace.
mpact_root="$(cd "$(dirname "${BASH_SOURCE[0]:-$0}")/.." && pwd)"
if [ ! -e "$mpact_root/.venv/bin/activate" ]; then
  echo "mpact is not set up yet; run $mpact_root/scripts/setup.sh" >&2
  unset mpact_root
  return 2
elif grep -qs "include-system-site-packages = true" "$mpact_root/.venv/pyvenv.cfg"; then
  [ -n "${ROS_DISTRO:-}" ] || echo "mpact was built on a system ROS; source that first." >&2
  source "$mpact_root/.venv/bin/activate"
  source "$mpact_root/install/local_setup.bash"
  export PATH="$PATH:$mpact_root/install/mpact_bringup/lib/mpact_bringup"
else
  if [ -n "${ROS_DISTRO:-}" ]; then
    echo "mpact brings its own ROS, so ROS $ROS_DISTRO is hidden in this shell." >&2
    source "$mpact_root/scripts/hide_ros.sh"
  fi
  source "$mpact_root/.venv/bin/activate"
fi
unset mpact_root
