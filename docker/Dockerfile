# Two images on the official ROS image, each for x86-64 and for aarch64 (docs/hardware.md):
#   docker build -f docker/Dockerfile --target sim -t mpact-sim .
#   docker build -f docker/Dockerfile --target robot -t mpact-robot .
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
# The robot runs Cyclone DDS 0.10.2; Ubuntu and ROS carry other releases.
ENV CYCLONEDDS_HOME=/opt/cyclonedds
RUN git clone --depth 1 --branch 0.10.2 https://github.com/eclipse-cyclonedds/cyclonedds /tmp/cyclonedds \
    && cmake -S /tmp/cyclonedds -B /tmp/cyclonedds/build -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_INSTALL_PREFIX="${CYCLONEDDS_HOME}" -DCMAKE_INSTALL_LIBDIR=lib \
    && cmake --build /tmp/cyclonedds/build --target install --parallel \
    && rm -rf /tmp/cyclonedds
ARG UNITREE_SDK_COMMIT=37116c5
# ROS keeps only the newest build of a package, so its version cannot be pinned.
# hadolint ignore=DL3008
RUN git clone https://github.com/unitreerobotics/unitree_sdk2_python /opt/unitree_sdk2_python \
    && git -C /opt/unitree_sdk2_python checkout "${UNITREE_SDK_COMMIT}" \
    && . "/opt/ros/${ROS_DISTRO}/setup.bash" \
    && scripts/setup.sh --sdk /opt/unitree_sdk2_python \
    && apt-get update \
    && apt-get install -y --no-install-recommends "ros-${ROS_DISTRO}-realsense2-camera" \
    && rm -rf /var/lib/apt/lists/* build log
CMD ["mpact", "doctor"]
