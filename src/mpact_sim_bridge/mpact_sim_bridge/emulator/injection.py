"""The faults that the emulator can have."""

import numpy as np

from mpact_core import g1
from mpact_g1_bridge.wire import Record
from mpact_sim_bridge.world import World

INJECTIONS = {
    "cut_link": "no message gets through, either way",
    "frozen_state": "the same state is sent again and again",
    "bad_crc": "every state is damaged on the way",
    "nan_state": "a joint reads NaN for 30 ms",
    "overspeed": "a knee reads 40 rad/s",
    "mild_overspeed": "a knee reads 22 rad/s",
    "out_of_range": "a knee reads 3.3 rad",
    "elbow_out_of_range": "an elbow reads 3 rad",
    "elbow_overspeed": "an elbow reads 60 rad/s",
    "wrist_overheated": "a wrist's casing reads 90 C",
    "overload": "an ankle reads its full torque",
    "hot": "an ankle's winding reads 112 C",
    "heating": "an ankle's casing warms by a degree a second, up to 70 C",
    "overheated": "an ankle's casing reads 90 C",
    "motor_error": "a shoulder reports an error code",
    "low_battery": "the battery reads 15%",
    "remote_off": "the remote is switched off",
    "rival_writer": "another program writes to both command topics",
    "stuck_factory": "Unitree's controller and its arm service ignore requests to let go",
    "old_firmware": "Unitree's controller does not report its state",
    "finger_nan": "a right finger reads NaN",
    "finger_hot": "the right hand reads 90 C",
    "finger_error": "the right hand reports an error code",
    "silent_hand": "the right hand sends nothing",
    "right_index_first": "the right Dex3's motors 3 and 4 are the index finger's",
    "shove": "the robot is thrown sideways",
    "arm_push": "30 N pull on the right wrist",
    "shake": "an 8 Hz torque shakes the waist",
}

_ANKLE, _KNEE, _WAIST, _SHOULDER, _ELBOW, _WRIST = (
    g1.BODY_JOINTS.index(f"{name}_joint")
    for name in (
        "left_ankle_pitch",
        "left_knee",
        "waist_yaw",
        "right_shoulder_pitch",
        "right_elbow",
        "right_wrist_roll",
    )
)


def falsify(state: Record, ages_s: dict[str, float]) -> None:
    """Write the faults of sensors into a LowState. `ages_s` says how long each has been on."""
    motors = state["motors"]
    if ages_s.get("nan_state", 1) < 0.03:
        motors["q"][_KNEE] = np.nan
    for name, field, index, value in (
        ("overspeed", "dq", _KNEE, -40),
        ("mild_overspeed", "dq", _KNEE, 22),
        ("out_of_range", "q", _KNEE, 3.3),
        ("elbow_out_of_range", "q", _ELBOW, 3),
        ("elbow_overspeed", "dq", _ELBOW, 60),
        ("wrist_overheated", "temperature", (_WRIST, 0), 90),
        ("overload", "tau_est", _ANKLE, 35),
        ("hot", "temperature", (_ANKLE, 1), 112),
        ("heating", "temperature", (_ANKLE, 0), min(70, 50 + ages_s.get("heating", 0))),
        ("overheated", "temperature", (_ANKLE, 0), 90),
        ("motor_error", "motorstate", _SHOULDER, 0x200),
    ):
        if name in ages_s:
            motors[field][index] = value
    if "remote_off" in ages_s:
        state["wireless_remote"] = 0


def disturb(world: World, ages_s: dict[str, float]) -> None:
    """Set the outside forces for the next physics step."""
    data = world.data
    data.body(g1.PELVIS_FRAME).xfrc_applied[1] = 1500 * (ages_s.get("shove", 1) < 0.15)
    data.body(g1.WRIST_FRAME["right"]).xfrc_applied[1] = -30 * ("arm_push" in ages_s)
    data.joint(g1.BODY_JOINTS[_WAIST]).qfrc_applied = 30 * np.sin(
        16 * np.pi * ages_s.get("shake", 0)
    )
