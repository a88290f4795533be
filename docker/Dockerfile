# Two images on the official ROS image, each for x86-64 and for aarch64 (docs/installing.md):
#   docker build -f docker/Dockerfile --target sim -t mpact-sim .
#   docker build -f docker/Dockerfile --target robot -t mpact-robot .
# Start the second with docker/run.sh.
ARG ROS_DISTRO=jazzy

FROM ros:${ROS_DISTRO}-ros-base AS sim
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
WORKDIR /opt/mpact
COPY . .
RUN source "/opt/ros/${ROS_DISTRO}/setup.bash" \
    && PIP_NO_CACHE_DIR=1 scripts/setup.sh \
    && rm -rf /var/lib/apt/lists/* build log
ENTRYPOINT ["/opt/mpact/docker/entrypoint.sh"]
CMD ["mpact", "sim", "--task", "touch the red block"]

FROM sim AS robot
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
ARG UNITREE_SDK_COMMIT=37116c5
# ROS keeps only the newest build of a package, so its version cannot be pinned.
# hadolint ignore=DL3008,DL3013
RUN git clone https://github.com/unitreerobotics/unitree_sdk2_python /opt/unitree_sdk2_python \
    && git -C /opt/unitree_sdk2_python checkout "${UNITREE_SDK_COMMIT}" \
    && . "/opt/ros/${ROS_DISTRO}/setup.bash" \
    && scripts/setup.sh --sdk /opt/unitree_sdk2_python \
    && .venv/bin/pip install --no-cache-dir pyrealsense2 \
    && apt-get update \
    && apt-get install -y --no-install-recommends "ros-${ROS_DISTRO}-realsense2-camera" \
    && rm -rf /var/lib/apt/lists/* build log
CMD ["mpact", "doctor"]
