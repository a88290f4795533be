import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from mpact_bringup.cli import main
from mpact_core import g1
from mpact_core.errors import InputError
from mpact_core.motion import MotionClip
from mpact_core.whole_body import whole_body
from mpact_data.motions import load_clips
from mpact_data.motions.cleaning import cleaned
from mpact_data.motions.readers.bvh import read_bvh
from mpact_data.motions.retarget import retarget_files
from mpact_training.generated_motion import generate_clips

MIXAMO = "mixamorig:{Side}", ("UpLeg", "Leg", "Foot"), ("Arm", "ForeArm", "Hand")
BIPED = "Bip01 {S} ", ("Thigh", "Calf", "Foot"), ("UpperArm", "Forearm", "Hand")
ANATOMICAL = "{S}_", ("hip", "knee", "ankle"), ("shoulder", "elbow", "wrist")


def performer(rig=MIXAMO, unit=100.0, axes=(1, 2, 0), raised_deg=80):
    """BVH of a person who squats and raises the left arm forwards, over 2 s at 60 fps."""
    share = np.sin(np.linspace(0, np.pi / 2, 121)) ** 2
    bend = 40 * share
    pitch = f"{'XYZ'[axes.index(1)]}rotation"
    columns = []

    def vector(*forward_left_up):
        return " ".join(str(unit * forward_left_up[axis]) for axis in axes)

    def joint(name, offset, degrees, inside):
        columns.append(degrees + 0 * share)
        return f"JOINT {name}\n{{\nOFFSET {vector(*offset)}\nCHANNELS 1 {pitch}\n{inside()}}}\n"

    def limb(side, names, offsets, angles):
        if not names:
            return f"End Site\n{{\nOFFSET {vector(0.14, 0, -0.06)}\n}}\n"
        name = rig[0].format(Side=side, S=side[0]) + names[0]
        return joint(
            name, offsets[0], angles[0], lambda: limb(side, names[1:], offsets[1:], angles[1:])
        )

    def arms():
        return "".join(
            limb(side, rig[2], [(0, y, 0.3), (0, 0, -0.3), (0, 0, -0.25)], [raised, -20, 0])
            for side, y, raised in (("Left", 0.18, -raised_deg * share), ("Right", -0.18, 0))
        )

    body = "".join(
        limb(side, rig[1], [(0, y, -0.05), (0, 0, -0.43), (0, 0, -0.43)], [-bend, 2 * bend, -bend])
        for side, y in (("Left", 0.1), ("Right", -0.1))
    ) + joint("Spine", (0, 0, 0.2), 0, arms)
    height = 0.13 + 0.86 * np.cos(np.radians(bend))
    rows = [
        f"{vector(0, 0, z)} {' '.join(map(str, row))}\n"
        for z, *row in zip(height, *columns, strict=True)
    ]
    return (
        f"HIERARCHY\nROOT Hips\n{{\nOFFSET 0 0 0\nCHANNELS 3 Xposition Yposition Zposition\n"
        f"{body}}}\nMOTION\nFrames: {len(rows)}\nFrame Time: {1 / 60}\n{''.join(rows)}"
    )


def retargeted(folder, content):
    (folder / "take.bvh").write_text(content)
    (clip,), _ = cleaned(retarget_files([folder]))
    return clip


def test_the_robot_does_what_the_performer_does(tmp_path):
    clip = retargeted(tmp_path, performer())
    assert clip.duration_s == pytest.approx(2)
    assert clip.qpos[0, 2] - clip.qpos[-1, 2] == pytest.approx(0.15, abs=0.02)
    corners_m = whole_body().sole_corners_m(clip.qpos)
    assert np.abs(corners_m[..., 2]).max() < 0.005
    assert np.abs(corners_m - corners_m[0]).max() < 0.005
    links = ["pelvis", "left_wrist_yaw_link", "right_wrist_yaw_link"]
    pelvis_m, left_m, right_m = whole_body().link_poses(clip.qpos, links)[0][-1]
    assert left_m - pelvis_m == pytest.approx([0.36, 0.15, 0.3], abs=0.04)
    assert right_m[2] < pelvis_m[2]


@pytest.mark.parametrize(
    "other",
    [
        performer(BIPED, unit=39.4),
        performer(ANATOMICAL, unit=1.0, axes=(0, 1, 2)),
        performer().lower().replace("\n", "\r\n\r\n"),
    ],
    ids=["inches", "z up", "lower case"],
)
def test_names_unit_and_axes_change_nothing(tmp_path, other):
    expected = retargeted(tmp_path, performer()).qpos
    np.testing.assert_allclose(retargeted(tmp_path, other).qpos, expected, atol=1e-3)


def test_an_arm_that_circles_ends_hanging_and_not_wound_onto_its_stops(tmp_path):
    qpos = retargeted(tmp_path, performer(raised_deg=360)).qpos
    left_arm_rad = qpos[:, 7:][:, g1.ARM["left"]]
    np.testing.assert_allclose(left_arm_rad[-1], left_arm_rad[0], atol=0.25)
    assert len(qpos) == 101 and np.abs(np.diff(left_arm_rad, axis=0)).max() < 0.45


def test_a_real_dance_ends_with_its_arms_where_a_fresh_solution_has_them(real_data):
    (clip,) = retarget_files([real_data("data/outside/dab.bvh")])
    shoulder_rad, _, _, elbow_rad = clip.qpos[-1, 7:][g1.ARM["right"]][:4]
    assert (shoulder_rad, elbow_rad) == pytest.approx((-0.9, 0.8), abs=0.15)


@given(st.permutations("XYZ"), st.tuples(*[st.floats(-180, 180)] * 3))
def test_rotation_channels_apply_in_their_order(tmp_path_factory, order, degrees):
    path = tmp_path_factory.mktemp("bvh") / "a.bvh"
    channels = " ".join(f"{axis}rotation" for axis in order)
    frame = " ".join(map(str, degrees))
    path.write_text(
        f"HIERARCHY ROOT a {{ OFFSET 1 0 0 CHANNELS 3 {channels} End Site {{ OFFSET 1 2 3 }} }}\n"
        f"MOTION\nFrames: 2\nFrame Time: 0.01\n{frame}\n{frame}\n"
    )
    capture = read_bvh(path)
    expected = Rotation.from_euler("".join(order), degrees, degrees=True).apply([1, 2, 3])
    np.testing.assert_allclose(
        capture.pose(capture.joints[1])[0][0] - (1, 0, 0), expected, atol=1e-9
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda t: t.replace("LeftHand", "Paw"), "no left arm"),
        (lambda t: t.replace("Frames: 121", "Frames: 500"), "declares 500"),
        (lambda t: t[:-60], r"line \d+"),
        (lambda t: t.replace("}", "", 1), "HIERARCHY"),
        (lambda t: "", "Frame Time"),
    ],
)
def test_a_damaged_file_names_its_fault(tmp_path, spoil, cause):
    with pytest.raises(InputError, match=cause):
        retargeted(tmp_path, spoil(performer()))


def test_cleaning_lands_a_floating_clip_keeps_its_jumps_and_cuts_a_spike():
    (jumps,) = generate_clips(0.1, kinds=["jump"])
    qpos = jumps.qpos + 0.06 * np.eye(36)[2]
    qpos[300, 25] -= 1.0
    (first, second), report = cleaned([MotionClip("take", "jump", qpos)])
    assert (first.name, second.name) == ("take.0", "take.1")
    np.testing.assert_allclose(first.qpos, jumps.qpos[: len(first)], atol=0.005)
    (cut,) = report["cuts"]
    assert cut["from_s"] < 6 < cut["to_s"] < 6.2
    assert "rad/s" in cut["why"]
    assert report["takes"][0]["lowered_mm"] == pytest.approx(60, abs=2)


def test_real_captures_are_kept_whole_and_can_be_tracked(real_data, tmp_path, capsys):
    out = tmp_path / "cmu.npz"
    assert (
        main(["data", "retarget", str(real_data("data/motions/samples")), "--out", str(out)]) == 0
    )
    assert sum(clip.duration_s for clip in load_clips([out])) > 21
    capsys.readouterr()
    assert main(["eval", "tracking", str(out), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["success_rate"] == 1
