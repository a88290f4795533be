#!/usr/bin/env bash
# Runs a command in the robot's image: docker/run.sh mpact robot --interface eth0
# `docker stop` then waits until the robot is safe. MPACT_IMAGE names another image.
set -euo pipefail

options=(
  --rm --interactive --name "${MPACT_CONTAINER:-mpact}"
  --stop-timeout -1 --env MPACT_STOP_WAITS=1
  --network host                                        # the robot's DDS
  --cap-add SYS_NICE --cap-add IPC_LOCK                 # real-time priority, and no paging
  --volume mpact-cache:/root/.cache/mpact               # downloaded models
  --volume mpact-state:/root/.local/state/mpact         # recordings
  --volume mpact-data:/root/.local/share/mpact          # the calibration, and skills
)
[ ! -t 0 ] || options+=(--tty)

# For --camera local and --realsense. A RealSense that resets comes back under a new USB number.
[ ! -d /dev/bus/usb ] || options+=(--volume /dev/bus/usb:/dev/bus/usb --device-cgroup-rule "c 189:* rmw")
for device in /dev/video* /dev/media*; do
  [ ! -c "$device" ] || options+=(--device "$device")
done

# For --camera USER@HOST: the agent signs in, so no private key enters the container.
[ ! -S "${SSH_AUTH_SOCK:-}" ] || options+=(--volume "$SSH_AUTH_SOCK:/run/ssh-agent" --env SSH_AUTH_SOCK=/run/ssh-agent)
[ ! -f "$HOME/.ssh/known_hosts" ] || options+=(--volume "$HOME/.ssh/known_hosts:/root/.ssh/known_hosts:ro")

exec docker run "${options[@]}" "${MPACT_IMAGE:-mpact-robot}" "$@"
