# Source this to use mpact in a shell: the Python environment, and on a system ROS the workspace.
mpact_root="$(cd "$(dirname "${BASH_SOURCE[0]:-$0}")/.." && pwd)"
source "$mpact_root/.venv/bin/activate"
if [ -n "${ROS_DISTRO:-}" ]; then
  source "$mpact_root/install/local_setup.bash"
  export PATH="$PATH:$mpact_root/install/mpact_bringup/lib/mpact_bringup"
fi
unset mpact_root
