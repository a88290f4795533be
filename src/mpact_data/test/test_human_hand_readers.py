"""A person's motion reads back the same from every format."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hand_samples import (
    FRAMES,
    LEVEL,
    START_TICKS,
    TIMES_S,
    assert_human_motion,
    assert_same,
    clips,
    egodex,
    holoassist,
    human_hand,
    picture,
    read,
    shown_frame,
    table,
    table_text,
    write,
)
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from mpact_core import g1
from mpact_core.errors import InputError, MpactError
from mpact_core.hand import HandState
from mpact_data.episodes import decode_image, encode_png
from mpact_data.hands.formats import open_dataset
from mpact_data.hands.recording import HandRecording
from mpact_data.video import write_video


@pytest.mark.parametrize("make", [egodex, holoassist, clips, table])
def test_people_reach_the_shared_convention(tmp_path, make):
    source = pickle.loads(pickle.dumps(open_dataset(make(tmp_path))))
    assert (len(source), source.is_robot, source.embodiment) == (1, False, None)
    assert_human_motion(source.read(0))
    with pytest.raises(InputError, match="not a recording of a G1"):
        source.read(0).episode()


@pytest.mark.parametrize(
    ("attributes", "task"),
    [
        ({"llm_type": "reversible", "which_llm_description": "1"}, "wave"),
        ({"llm_type": "reversible", "which_llm_description": "2"}, "back"),
        ({"llm_description": "None", "task": "add_remove_lid"}, "add remove lid"),
    ],
)
def test_egodex_descriptions(tmp_path, attributes, task):
    assert read(egodex(tmp_path, llm_description2="back", **attributes)).task == task


def test_short_gaps_are_bridged_and_long_ones_split(tmp_path):
    expected = human_hand("right")
    (bridged,) = read(egodex(tmp_path, lost=slice(18, 21))).tracks("right")
    assert bridged.vector() == pytest.approx(expected.vector(), abs=0.02)

    recording = read(egodex(tmp_path, lost=slice(12, 25)))
    before, after = recording.tracks("right")
    assert_same(before, expected[:12])
    assert_same(after, expected[25:])
    assert np.isfinite(recording.track("right").vector()).sum() == FRAMES * 10


@given(st.integers(0, 2**32 - 1), st.floats(5, 200))
def test_any_rate_with_jitter_and_losses_keeps_a_steady_motion(seed, fps):
    rng = np.random.default_rng(seed)

    def steady(times_s):
        rotation = Rotation.from_rotvec(times_s[:, None] * [0.6, 0, 1.8]).as_matrix()
        return HandState(times_s[:, None] * [0.1, 0.2, 0], rotation, times_s[:, None] * 0.02)

    times_s = np.append(0, np.cumsum(rng.uniform(0.8, 1.2, round(3 * fps)))) / fps
    hand = steady(times_s)
    hand.position_m[1:-1][rng.random(len(hand) - 2) < 0.1] = np.nan
    track = HandRecording("", "", times_s + 1.7e9, {"left": hand}).track("left")
    assert abs(len(track) - 30 * times_s[-1]) <= 1.01
    assert_same(track[:-1], steady(np.arange(len(track) - 1) / 30))


def test_lost_fingers_leave_only_the_aperture_unknown():
    hand = human_hand("right")
    hand.aperture_m[[3, *range(15, 30)]] = np.nan
    (track,) = HandRecording("", "", TIMES_S, {"right": hand}).tracks()
    assert np.flatnonzero(np.isnan(track.vector()).any(axis=1)).tolist() == list(range(15, 30))
    assert track.position_m == pytest.approx(hand.position_m)


def test_holoassist_rows_that_cannot_be_trusted_are_lost(tmp_path):
    def spoil(rows):
        rows[5, 2], rows[5, 3:-52] = 0, np.nan  # inactive
        rows[9, -25] = 0  # valid, but not tracked
        rows[14, 3 + 16 + np.array([3, 7, 11])] = (LEVEL[0] @ [-0.3, 0, 0, 1])[:3]  # behind

    hand = read(holoassist(tmp_path, flags=3, change=spoil)).hands["right"]
    assert np.flatnonzero(np.isnan(hand.position_m[:, 0])).tolist() == [5, 9, 14]
    with pytest.raises(InputError, match=r"line 1 of Left_sync\.txt has 470 fields"):
        read(holoassist(tmp_path, flags=0))


def test_holoassist_images_follow_the_videos_own_clock(tmp_path):
    export = holoassist(tmp_path) / "R01-coffee/Export_py"
    write_video(export / "Video_pitchshift.mp4", map(picture, range(50)), 20)
    write(export / "Video/VideoMp4Timing.txt", f"{START_TICKS - 5_500_000}\n{START_TICKS + 10**8}")
    recording = read(export.parent)
    assert recording.task == "wave" and shown_frame(decode_image(recording.images[30])) == 30


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode(),
        lambda text: text.replace(",", "\t").encode("utf-16"),
        lambda text: text.replace(",", "  ").replace("\n", "\n\n").encode(),
        lambda text: ("Trial 3, Monday\n,,\n" + text + ",,,\n# end\n").encode("utf-8-sig"),
        lambda text: text.replace("right_", "Right ").replace("time", "Time (s)").encode(),
        lambda text: "\n".join(f"{n},{row}," for n, row in enumerate(text.split())).encode(),
    ],
)
def test_a_table_reads_the_same_however_it_is_saved(tmp_path, resave):
    assert_human_motion(read(write(tmp_path / "hands.csv", resave(table_text()))))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table_text().replace("left_qw", "left_w"), "lacks the columns left_qw"),
        (table_text().replace("0.1000000", "soon"), "line 5 has 'soon' under 'time'"),
        (table_text().replace("0.1000000", "0.01"), "runs backwards at frame 4"),
        (table_text().replace("wave", "wave, twice"), "line 2 has 26 cells"),
        (table_text().replace("head_x", "time"), "two columns 'time'"),
        (table_text().replace("head_qw,head_qx,head_qy,head_qz", "a,b,c,d"), "head_qw"),
        (table_text().replace("time", "stamp"), "give --fps"),
        (table_text(scale=1000), "lengths must be in metres"),
        (table_text().split()[0], "no rows"),
        ("1,2,3\n4,5,6", "no header"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_table_names_its_cause(tmp_path, text, message):
    with pytest.raises(MpactError, match=message):
        read(write(tmp_path / "hands.csv", text))


def test_a_table_of_another_robot_is_scaled_aligned_and_calibrated(tmp_path):
    path = write(tmp_path / "a.csv", table_text(scale=0.5, fingers=(0, -1, 0), thumb=(1, 0, 0)))
    track = read(path, wrist_axes="-y,x", arm_scale=0.5, finger_range=(0.02, 0.08)).track("right")
    hand = human_hand("right")
    assert_same(track, replace(hand, aperture_m=(hand.aperture_m - 0.02) / 0.06 * 0.11))


def test_a_table_holds_episodes_with_empty_cells_and_images(tmp_path):
    header, *rows = table_text().split()
    cells = rows[7].split(",")
    holed = [*rows[:7], ",".join([*cells[:15], *[""] * 7, *cells[22:]]), *rows[8:]]
    text = [header + ",episode,image", rows[0] + ",a,a.png", *rows[1:], holed[0] + ",b", *holed[1:]]
    write(tmp_path / "a.png", encode_png(picture(9)))
    source = open_dataset(write(tmp_path / "hands.csv", "\n".join(text)))
    (_, first), (_, second) = source.recordings()
    assert source.names == ["episode a", "episode b"] and list(first.images) == [0]
    assert_human_motion(first)
    assert np.isnan(second.hands["right"].position_m[7]).all() and len(second.tracks()) == 2


def test_real_egodex_has_level_wrists_ahead_and_an_idle_hand_at_rest(real_data):
    recordings = [one for _, one in open_dataset(real_data("data/hands/egodex")).recordings()]
    assert len(recordings) == 9 and recordings[0].task.startswith("Remove the lid")
    for side in g1.SIDES:
        tracks = [track for recording in recordings for track in recording.tracks(side)]
        x_m, y_m, z_m, ahead, _, _, _, inward, up, aperture_m = np.median(
            np.concatenate([track.vector() for track in tracks]), axis=0
        )
        assert x_m > 0.1 and y_m < 0 and z_m < -0.1 and 0.02 < aperture_m < 0.08
        assert ahead > 0.7 and inward > 0.5 and up < 0  # the palm faces in and down
    steps_m = np.concatenate([np.diff(one.track("left").position_m, axis=0) for one in recordings])
    assert np.median(np.linalg.norm(steps_m, axis=1)) * 30 < 0.01


@pytest.mark.parametrize(("name", "count"), [("humoto.npz", 61), ("cmu.npz", 73)])
def test_real_clips_have_their_hands_below_the_head_on_their_own_side(real_data, name, count):
    recordings = [one for _, one in open_dataset(real_data(f"data/hands/{name}")).recordings()]
    position_m = np.concatenate([one.track("left").position_m for one in recordings])
    assert len(recordings) == count and (np.median(position_m, axis=0)[1:] < -0.15).all()
