"""What the shipped library holds."""

from mpact_training.library.generated import Gait, Pose

GAITS = {
    "march": Gait((0, 0, 0), step_height_m=0.17),
    "walk_forward": Gait((0.7, 0, 0)),
    "walk_backward": Gait((-0.5, 0, 0)),
    "walk_left": Gait((0, 0.35, 0)),
    "walk_right": Gait((0, -0.35, 0)),
    "jog_forward": Gait((1.7, 0, 0), running=1, step_height_m=0.08),
    "jog_backward": Gait((-1.5, 0, 0), running=1, step_height_m=0.08),
    "jog_left": Gait((0, 1.85, 0), running=1, step_height_m=0.06),
    "jog_right": Gait((0, -1.85, 0), running=1, step_height_m=0.06),
    "turn_left": Gait((0, 0, 0.9)),
    "turn_right": Gait((0, 0, -0.9)),
    "crouch_walk": Gait((0.4, 0, 0), crouch_m=0.11),
}

# The gaits that driving blends. They reach past its limits, so that odometry has room to trim.
GRID_AXES = ((-0.8, -0.4, 0.0, 0.4, 0.8, 1.2, 1.5, 1.8), (-0.5, 0.0, 0.5), (-1.4, 0.0, 1.4))
RUNS_BETWEEN_M_S = (0.8, 1.5)

# An arm is shoulder pitch, roll and yaw, elbow, and wrist roll.
_WAVING = ((-1.0, 0.7, 0.5, -0.5, 1.2), (-1.0, 0.7, -0.15, -0.5, 1.2))
_UP, _HALF_UP = (-2.6, 0.45, 0.0, 1.1), (-1.9, 0.6, 0.0, 0.0)
_OUT, _HALF_OUT = (0.0, 1.6, 0.0, 1.4), (0.0, 0.9, 0.0, 1.4)
_AHEAD, _GUARD = (-1.3, 0.3, 0.0, 1.2), (-0.2, 0.5, 0.0, 0.2)
GESTURES = {
    # With the arms ahead, any more lean would take nearly all of the waist's torque.
    "squat": (Pose(1.1, _AHEAD, _AHEAD, 0.22, 0.3, (0, 0, -0.15)), Pose(1.1, _GUARD, _GUARD)),
    "bow": (
        Pose(1.2, (-0.3, 0.45, 0, 1.3), (-0.3, 0.45, 0, 1.3), 0.02, 0.5, (0, 0, 0.3)),
        Pose(1.2),
        Pose(0.4),
    ),
    "wave_right": tuple(Pose(0.45, right=arm) for arm in _WAVING),
    "wave_left": tuple(Pose(0.45, left=arm) for arm in _WAVING),
    "cheer": (Pose(0.7, _UP, _UP), Pose(0.7, _HALF_UP, _HALF_UP)),
    "point": (Pose(0.8, right=(-1.45, 0.2, 0.0, 1.3)), Pose(0.8, right=(-1.35, 0.2, 0.0, 1.1))),
    "flap": (Pose(0.6, _OUT, _OUT), Pose(0.6, _HALF_OUT, _HALF_OUT)),
    "twist": tuple(Pose(1.0, _GUARD, _GUARD, waist_rad=(yaw, 0, 0)) for yaw in (0.7, -0.7)),
    "side_bend": tuple(
        Pose(1.2, _HALF_OUT, _HALF_OUT, waist_rad=(0, roll, 0)) for roll in (0.35, -0.35)
    ),
}

# Loops are cut from the first of these takes that has one which the tracker runs without a fault.
RECORDED = {
    "boxing": ("cmu/14_02", "cmu/17_10"),
    "wipe_window": ("cmu/14_10", "cmu/14_11"),
    "karate": ("g1_moves/B_HandsChop", "g1_moves/B_CrazyChopsKarate"),
    "dance_disco": ("g1_moves/J_ShortDance14_Disco",),
    "dance_step_touch": ("g1_moves/J_Dance0_StepTouch",),
    "dance_dad": ("g1_moves/B_DadDance",),
    "dance_wiggle": ("g1_moves/B_WiggleDance",),
}
