"""Against cases that the starting weights' own training code worked out."""

from dataclasses import replace

import numpy as np
import pytest

from mpact_core import g1
from mpact_core.bundle import OnnxGraph
from mpact_policy.observation import anchor, anchored_frames, history_row
from mpact_policy.tracker import Tracker


def state_like(standing, qpos, gyro, speeds, last_target):
    def with_fingers(body):
        return np.pad(body, (0, len(g1.FINGER_JOINTS)))

    return replace(
        standing,
        pelvis_position_m=qpos[:3],
        pelvis_quat_wxyz=qpos[3:7],
        gyro_rad_s=gyro,
        joint_rad=with_fingers(qpos[7:]),
        joint_rad_s=with_fingers(speeds),
        last_target_rad=with_fingers(last_target),
    )


def test_worked_examples(real_data, standing_state, tracker_model):
    cases = np.load(real_data("tracker/examples.npz"))
    for index, reference in enumerate(cases["reference"]):
        state = state_like(
            standing_state, *(cases[key][index] for key in ("qpos", "gyro", "dq", "last_target"))
        )
        frames = anchored_frames(reference[1:], *anchor("odometry", state, reference[0]))
        assert frames == pytest.approx(cases["frames"][index], abs=1e-5)
        row = history_row(state, tracker_model.default_pose_rad)
        assert row == pytest.approx(cases["history"][index, -1], abs=1e-5)


def test_a_trace_checks_the_order_of_the_history_and_the_anchors_clamp(real_data, standing_state):
    from mpact_policy.model import TrackerModel

    model, trace = TrackerModel(), np.load(real_data("tracker/trace.npz"))
    model._encoder, model._policy = (
        OnnxGraph(real_data(f"tracker/{name}.onnx")) for name in ("encoder", "policy")
    )
    tracker, last_target = Tracker(model, "odometry"), trace["qpos"][0, 7:]
    for step, (qpos, qvel) in enumerate(zip(trace["qpos"], trace["qvel"], strict=True)):
        state = state_like(standing_state, qpos, qvel[3:6], qvel[6:], last_target)
        tracker.observe(state)
        skill = tracker.skill(state, trace["reference"][step : step + 11])
        assert skill == pytest.approx(trace["skill"][step], abs=1e-3)
        assert tracker.target_rad(skill) == pytest.approx(trace["target"][step], abs=1e-3)
        last_target = trace["target"][step]
