"""The G1 in MuJoCo: scenes, the head camera, task scoring and the bridge to ROS."""

import os

# MuJoCo picks its offscreen renderer when first imported. OSMesa works on every machine.
RENDERER = os.environ.setdefault("MUJOCO_GL", "osmesa")
