import logging
import pickle
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from mpact_bringup.cli import main
from mpact_core import g1
from mpact_core.errors import InputError
from mpact_core.whole_body import whole_body
from mpact_data.motions import load_clips, write_corpus
from mpact_data.motions.loading import load_motion
from mpact_data.motions.readers.csv_file import read_numbers
from mpact_data.motions.retarget import retarget_files
from mpact_training.generated_motion import generate_clips

HEADER = ["x", "y", "z", "qx", "qy", "qz", "qw", *g1.BODY_JOINTS]
XYZW = [0, 1, 2, 4, 5, 6, 3, *range(7, 36)]
ISAAC = [
    0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 22, 4, 10,
    16, 23, 5, 11, 17, 24, 18, 25, 19, 26, 20, 27, 21, 28,
]  # fmt: skip


@pytest.fixture(scope="module")
def clip():
    return generate_clips(0.1, seed=1, kinds=["run"])[0]


@pytest.fixture(scope="module")
def qpos(clip):
    return clip.qpos[150:300]


def text(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def saved(folder, content, name="motion.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def assert_reads(path, qpos, *options):
    (clip,) = load_clips([path], *options)
    np.testing.assert_allclose(clip.qpos, qpos, atol=1e-5)


@pytest.mark.parametrize(("order", "columns"), [("xyzw", XYZW), ("wxyz", range(36))])
def test_planted_feet_settle_the_quaternion_order(tmp_path, caplog, qpos, order, columns):
    with caplog.at_level(logging.INFO, "mpact"):
        assert_reads(saved(tmp_path, text(qpos[:, columns])), qpos, 50)
    assert f"as {order}" in caplog.text


def test_a_still_pose_that_fits_both_orders_is_not_guessed(tmp_path, clip):
    still = np.tile(clip.qpos[0], (20, 1))
    still[:, 3:7] = 1, 0, 0, 0
    path = saved(tmp_path, text(still[:, XYZW]))
    with pytest.raises(InputError, match="--quaternion"):
        load_clips([path], 50)
    assert_reads(path, still, 50, "xyzw")


def test_a_rate_is_never_guessed(tmp_path, qpos):
    path = saved(tmp_path, text(qpos[:101]))
    with pytest.raises(InputError, match="--fps"):
        load_clips([path])
    assert load_clips([path], 20, "wxyz")[0].duration_s == pytest.approx(5)


@pytest.mark.parametrize(
    "resave",
    [
        lambda t: "\ufeff" + t.replace("\n", "\r\n"),
        lambda t: t.replace(",", ";").replace(".", ","),
        lambda t: t.replace(",", "\t"),
        lambda t: t.replace(",", "  "),
        lambda t: "Take 3, second try\n\n" + t.replace("\n", ",,\n,,,\n") + "# end\n",
        lambda t: text([range(36)]) + t,
        lambda t: "".join(f"{n},{line},fine\n" for n, line in enumerate(t.splitlines())),
    ],
)
def test_csv_as_people_save_it(tmp_path, qpos, resave):
    assert_reads(saved(tmp_path, resave(text(qpos)), "TAKE.CSV"), qpos, 50, "wxyz")


def test_a_header_gives_columns_order_and_rate(tmp_path, qpos):
    table = np.column_stack([np.arange(len(qpos)) / 50, qpos[:, XYZW]])
    header = np.array(["Time (s)", *map(str.upper, HEADER)])
    shuffled = np.random.default_rng(0).permutation(37)
    assert_reads(saved(tmp_path, text([header[shuffled], *table[:, shuffled]])), qpos)
    units = np.array(["s", *"mmm----", *["rad"] * 29])[shuffled]
    assert_reads(saved(tmp_path, text([header[shuffled], units, *table[:, shuffled]])), qpos)


@pytest.mark.parametrize("line", [1, 4])
@pytest.mark.parametrize("cell", ["", "n/a", "#DIV/0!", "nan"])
def test_a_bad_cell_is_named_and_never_skipped(tmp_path, qpos, line, cell):
    rows = qpos.tolist()
    rows[line - 1][0] = cell
    with pytest.raises(InputError, match=f"motion.csv: (line|frame) {line} "):
        load_clips([saved(tmp_path, text(rows))], 50, "wxyz")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda q: q[:, :30], "30 columns"),
        (lambda q: q * ([1] * 7 + [57.3] * 29), "radians"),
        (lambda q: q * ([100] * 3 + [1] * 33), "metres"),
        (lambda q: np.roll(q, -7, axis=1), "quaternion"),
        (lambda q: q[:1], "two frames"),
        (lambda q: q[:0], "no rows"),
    ],
)
def test_other_layouts_and_units_are_refused(tmp_path, qpos, spoil, cause):
    with pytest.raises(InputError, match=cause):
        load_clips([saved(tmp_path, text(spoil(qpos)))], 50, "wxyz")


@given(st.integers(0, 10**6), st.sampled_from(",;\t| "), st.sampled_from(["{}", "{:e}", '"{}"']))
def test_tables_round_trip(seed, separator, form):
    table = np.random.default_rng(seed).normal(size=(3, 10))
    _, read = read_numbers("\n".join(separator.join(map(form.format, row)) for row in table))
    np.testing.assert_allclose(read, table, rtol=1e-6)


def simulator_arrays(qpos, order):
    links = ["pelvis", *(name.replace("_joint", "_link") for name in g1.BODY_JOINTS[:12])]
    body_m, _ = whole_body().link_poses(qpos, [*links, "left_elbow_link", "right_elbow_link"])
    quats = np.repeat(qpos[:, None, 3:7], body_m.shape[1], axis=1)
    return {
        "fps": [50],
        "joint_pos": qpos[:, 7:][:, order],
        "body_pos_w": body_m,
        "body_quat_w": quats,
    }


@pytest.mark.parametrize("order", [ISAAC, range(29)])
def test_body_positions_settle_the_joint_order(tmp_path, qpos, order):
    np.savez(tmp_path / "a.npz", **simulator_arrays(qpos, order), robot=np.array([{}]))
    assert_reads(tmp_path / "a.npz", qpos)


def test_an_unknown_joint_order_needs_names(tmp_path, qpos):
    arrays = simulator_arrays(qpos, range(28, -1, -1))
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match="joint_names"):
        load_clips([tmp_path / "a.npz"])
    arrays["joint_pos"] = np.hstack([qpos[:, :7], arrays["joint_pos"]])  # as holosoma has it
    np.savez(tmp_path / "a.npz", **arrays, joint_names=g1.BODY_JOINTS[::-1])
    assert_reads(tmp_path / "a.npz", qpos)


def gmr(qpos):
    return {
        "fps": np.float64(50),
        "root_pos": np.asfortranarray(qpos[:, :3]),
        "root_rot": qpos[:, [4, 5, 6, 3]].astype(">f4"),
        "dof_pos": qpos[:, 7:],
        "link_body_list": None,
    }


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_gmr_pickles(tmp_path, qpos, protocol):
    assert_reads(saved(tmp_path, pickle.dumps(gmr(qpos), protocol), "a.pkl"), qpos)


@pytest.mark.parametrize("quaternion", [[3, 4, 5, 6], [4, 5, 6, 3]], ids=["wxyz", "xyzw"])
@pytest.mark.parametrize("joints", [ISAAC, range(29)], ids=["Isaac Lab", "SDK"])
def test_every_format_is_read_in_every_order(tmp_path, qpos, quaternion, joints):
    root_rot, dof_pos = qpos[:, quaternion], qpos[:, 7:][:, joints]
    saved(tmp_path, text(np.hstack([qpos[:, :3], root_rot, dof_pos])))
    saved(tmp_path, pickle.dumps(gmr(qpos) | {"root_rot": root_rot, "dof_pos": dof_pos}), "a.pkl")
    arrays = simulator_arrays(qpos, joints) | {"body_quat_w": root_rot[:, None]}
    np.savez(tmp_path / "a.npz", **arrays)
    for name in ("motion.csv", "a.pkl", "a.npz"):
        assert_reads(tmp_path / name, qpos, 50)


def test_an_order_that_the_motion_contradicts_is_refused(tmp_path, qpos):
    with pytest.raises(InputError, match=r"are wxyz, not xyzw.*leave out --quaternion"):
        load_clips([saved(tmp_path, text(qpos))], 50, "xyzw")
    with pytest.raises(InputError, match="gives its quaternions as"):
        load_clips([saved(tmp_path, text([HEADER, *qpos]))], 50)
    with pytest.raises(InputError, match="neither the SDK's order nor Isaac Lab's"):
        load_clips([saved(tmp_path, text(np.hstack([qpos[:, :7], qpos[:, :6:-1]])))], 50)
    corpus = {"names": ["a"], "lengths": [len(qpos)], "fps": 50, "root": qpos[:, :7]}
    np.savez(tmp_path / "a.npz", **corpus, joints=qpos[:, 7:][:, ISAAC])
    with pytest.raises(InputError, match="Isaac Lab's order"):
        load_clips([tmp_path / "a.npz"])


def test_names_are_read_from_pickles_and_from_arrays_of_objects(tmp_path, qpos):
    names = np.array(g1.BODY_JOINTS[::-1], dtype=object)
    np.savez(tmp_path / "a.npz", **simulator_arrays(qpos, range(28, -1, -1)), joint_names=names)
    assert_reads(tmp_path / "a.npz", qpos)
    content = gmr(qpos) | {"dof_pos": qpos[:, :6:-1], "dof_names": list(names)}
    assert_reads(saved(tmp_path, pickle.dumps(content), "a.pkl"), qpos)


@pytest.mark.parametrize("compress", [0, 3])
def test_joblib_files_of_named_clips_without_wrists(tmp_path, qpos, compress):
    kept = ["wrist" not in name for name in g1.BODY_JOINTS]
    clip = {"root_trans_offset": qpos[:, :3], "root_rot": qpos[:, XYZW[3:7]], "fps": 50}
    clip |= {"dof": np.asfortranarray(qpos[:, 7:][:, kept]), "notes": np.array([{}])}
    joblib.dump({"first": clip, "second": clip}, tmp_path / "a.pkl", compress)
    first, second = load_clips([tmp_path / "a.pkl"])
    assert (first.name, second.name) == ("a/first", "a/second")
    np.testing.assert_allclose(second.qpos, qpos * ([1] * 7 + kept), atol=1e-6)


@pytest.mark.parametrize(
    ("root", "joint"),
    [
        ([f"root_{part}{axis}" for part in ("translate", "rotate") for axis in "XYZ"], "{}_dof"),
        (["x_cm", "y_cm", "z_cm", "roll (deg)", "pitch (deg)", "yaw (deg)"], "{} [deg]"),
    ],
)
def test_a_header_gives_angles_and_units(tmp_path, qpos, root, joint):
    # Turned about the fixed x, y and z is turned about the body's own z, y and x.
    angles = Rotation.from_quat(qpos[:, XYZW[3:7]]).as_euler("ZYX", degrees=True)[:, ::-1]
    rows = np.column_stack([range(len(qpos)), 100 * qpos[:, :3], angles, np.degrees(qpos[:, 7:])])
    header = ["Frame", *root, *map(joint.format, g1.BODY_JOINTS)]
    (clip,) = load_clips([saved(tmp_path, text([header, *rows]))], 50)
    clip.qpos[:, 3:7] *= np.sign(clip.qpos[0, 3:7] @ qpos[0, 3:7])
    np.testing.assert_allclose(clip.qpos, qpos, atol=1e-5)


def test_jumps_are_cut_or_bridged_and_named(tmp_path, qpos):
    spoiled = qpos.copy()
    spoiled[[0, 40, -1], 0] += 3  # a stray frame at each end, and one in the middle
    loaded = load_motion([saved(tmp_path, text(spoiled))], 50)
    np.testing.assert_allclose(loaded.clips[0].qpos[:, :3], qpos[1:-1, :3], atol=0.01)
    spans_s = [(glitch.from_s, glitch.to_s) for glitch in loaded.glitches]
    assert spans_s == [(0, 0.02), (0.78, 0.82), (2.96, 2.98)]
    assert all("the pelvis jumps at 1" in glitch.what for glitch in loaded.glitches)

    spoiled = qpos.copy()
    spoiled[70:, 1] += 5  # the capture's origin moved
    (clip,) = load_clips([saved(tmp_path, text(spoiled))], 50)
    np.testing.assert_allclose(clip.qpos[:, :3], qpos[:, :3], atol=0.1)
    assert not load_motion([saved(tmp_path, text(qpos))], 50).glitches


def test_bad_files_in_a_folder_are_skipped_with_their_true_cause(tmp_path, qpos):
    saved(tmp_path, text(qpos))
    saved(tmp_path, "version https://git-lfs.github.com/spec/v1\n", "absent.pkl")
    np.savez(tmp_path / "human.npz", poses=np.zeros((9, 72)), trans=np.zeros((9, 3)))
    loaded = load_motion([tmp_path], 50)
    assert [clip.name for clip in loaded.clips] == ["motion"]
    assert "git lfs pull" in loaded.skipped[0] and "SMPL" in loaded.skipped[1]
    with pytest.raises(InputError, match="--fps"):
        load_clips([tmp_path])
    for read in (load_clips, retarget_files):
        with pytest.raises(InputError, match=r"SMPL.*GMR"):
            read([tmp_path / "human.npz"])


def test_convert_picks_and_trims(tmp_path, clip, capsys):
    write_corpus(tmp_path / "all.npz", [clip.mirrored(), replace(clip, name="wanted")])
    command = ["data", "convert", str(tmp_path / "all.npz"), "--out", str(tmp_path / "one.npz")]
    assert main([*command, "--only", "want*", "--start", "2", "--end", "3"]) == 0
    assert_reads(tmp_path / "one.npz", clip.qpos[100:151])
    assert main([*command, "--only", "other"]) == 2 and "wanted (" in capsys.readouterr().err


def test_other_peoples_files(real_data):
    folder = real_data("data/outside")
    loaded = load_motion([folder], 120)
    clips = {clip.name: clip.qpos for clip in loaded.clips}
    walk = clips["gmr_xsens_wxyz_walk"]
    assert np.abs(walk[:, 4:6]).max() < 0.2  # upright
    np.testing.assert_allclose(clips["legged_lab_walk"], walk, atol=1e-5)
    np.testing.assert_allclose(clips["seed_layout_walk"][::5], walk[::12], atol=1e-4)
    wrists = ["wrist" in name for name in g1.BODY_JOINTS]
    assert not clips["asap_23dof"][:, 7:][:, wrists].any() and len(clips["idle_02"]) == 249
    assert [(one.clip, one.from_s) for one in loaded.glitches] == [("first_frame_jump", 0)]
    (skipped,) = loaded.skipped
    assert "smpl.npz: it is SMPL" in skipped


def test_a_pickle_runs_no_code(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(InputError, match="only arrays"):
        load_clips([saved(tmp_path, pickle.dumps(Touch()), "a.pkl")])
    assert not (tmp_path / "ran").exists()


@given(st.sampled_from(["a.pkl", "a.npz"]), st.floats(0, 0.99))
def test_a_cut_off_file_gets_a_message(tmp_path_factory, clip, name, share):
    folder = tmp_path_factory.mktemp("cut")
    saved(folder, pickle.dumps(gmr(clip.qpos[:5])), "a.pkl")
    write_corpus(folder / "a.npz", [clip])
    whole = (folder / name).read_bytes()
    with pytest.raises(InputError, match=name):
        load_clips([saved(folder, whole[: int(share * len(whole))], name)])


def test_convert_gathers_a_folder_and_spares_its_inputs(tmp_path, qpos):
    for folder in ("in/a", "in/b"):
        (tmp_path / folder).mkdir(parents=True)
        saved(tmp_path / folder, text(qpos))
    out = str(tmp_path / "all.npz")
    assert main(["data", "convert", str(tmp_path / "in"), "--fps", "50", "--out", out]) == 0
    first, second = load_clips([Path(out)])
    assert first.name != second.name
    np.testing.assert_allclose(second.qpos, qpos, atol=1e-5)
    assert main(["data", "convert", out, "--clean", "--out", out]) == 2


def test_real_files_settle_their_own_order(real_data):
    samples = real_data("data/motions/samples")
    for path, fps, order in [
        (samples / "kimodo_wave.csv", 30, "wxyz"),
        (samples / "g1_moves_B_BowKarate.csv", 60, "xyzw"),
        (real_data("data/motions/lafan1"), 30, "xyzw"),
    ]:
        for found, told in zip(
            load_clips([path], fps), load_clips([path], fps, order), strict=True
        ):
            np.testing.assert_array_equal(found.qpos, told.qpos)
