"""A G1's motion reads back the same from every format."""

import json
import pickle
import shutil

import numpy as np
import pytest
from hand_samples import (
    TIMES_S,
    assert_same,
    read,
    shown_frame,
    write,
)
from robot_samples import (
    COMMANDED,
    MEASURED,
    ROBOTS,
    assert_robot_motion,
    episode_folder,
    everyday_frames,
    everyday_lerobot,
    lerobot_2,
    lerobot_3,
    lerobot_by_limb,
    lerobot_whole_body,
    robot_hand,
    xr_content,
)

from mpact_core import g1
from mpact_core.embodiment import G1_WITH_DEX3
from mpact_core.errors import InputError
from mpact_data.hands.formats import open_dataset
from mpact_data.hands.options import OptionError
from mpact_data.text_files import warn_once


@pytest.mark.parametrize("make", [*ROBOTS, episode_folder])
def test_robots_reach_the_shared_convention(tmp_path, make):
    source = pickle.loads(pickle.dumps(open_dataset(make(tmp_path))))
    assert (source.is_robot, source.simulated, source.embodiment) == (True, False, G1_WITH_DEX3)
    assert_robot_motion(source.read(0))
    assert shown_frame(source.read(0).episode().image(20)) == 20


@pytest.mark.parametrize("make", [lerobot_2, lerobot_3])
def test_images_are_read_in_any_order(tmp_path, make):
    episode, order = read(make(tmp_path)).episode(), [30, 31, 31, 39, 2, 0, 26]
    assert [shown_frame(episode.image(frame)) for frame in order] == order


@pytest.mark.parametrize("kind", ["dex1", "inspire", "brainco"])
def test_every_hand_gives_the_aperture_of_a_dex3_opened_as_far(tmp_path, kind):
    path = write(tmp_path / "data.json", xr_content(kind, hand_key="hand"))
    assert_robot_motion(read(path, hand_type=kind))
    assert np.isnan(read(path, hand_type="none").track("right").aperture_m).all()


def test_what_a_file_cannot_settle_is_asked_for(tmp_path):
    source = open_dataset(lerobot_2(tmp_path, named=False))
    with pytest.raises(OptionError, match="--hand-type inspire or brainco"):
        list(source.recordings())
    assert_robot_motion(read(tmp_path, hand_type="inspire"))
    with pytest.raises(OptionError, match="the choices are: head"):
        read(tmp_path, camera="top")
    with pytest.raises(InputError, match="--finger-range"):
        read(tmp_path, hand_type="inspire", finger_range=(0, 0.1))
    assert read(tmp_path, hand_type="inspire", fps=15).duration_s == pytest.approx(2 * TIMES_S[-1])


def test_the_right_dex3s_finger_order_is_a_setting(tmp_path):
    content = xr_content()
    for frame in content["data"]:
        for limbs in (frame["states"], frame["actions"]):
            fingers = limbs["right_ee"]["qpos"]
            fingers[3:] = *fingers[5:], 0.0, 0.0
    path = write(tmp_path / "data.json", content)
    assert_robot_motion(read(path, right_dex3="index-first"))
    assert read(path).track("right").aperture_m.min() > 0.08


@pytest.mark.parametrize("make", [lerobot_whole_body, lerobot_by_limb])
def test_joints_are_found_under_other_columns_than_lerobots_usual_two(tmp_path, make):
    assert_robot_motion(read(make(tmp_path)))


def test_real_sets_with_other_columns_give_their_commands(real_data):
    sonic = read(real_data("data/outside/lerobot_sonic")).robot
    by_limb = read(real_data("data/outside/lerobot_dex1_split")).robot
    smallest_m = [
        G1_WITH_DEX3.shared_state(hands["right"], "right").aperture_m.min()
        for hands in (sonic.commanded, sonic.measured)
    ]
    assert smallest_m == pytest.approx([0, 0.052], abs=0.003)
    for side in g1.SIDES:  # the two hold the same arms
        assert by_limb.commanded[side].position_m == pytest.approx(sonic.commanded[side].position_m)


def test_missing_commands_fall_back_on_the_state_and_say_so(tmp_path, caplog):
    warn_once.cache_clear()
    assert_same(
        read(lerobot_3(tmp_path / "a", latent=True)).episode().commanded, robot_hand(MEASURED)
    )
    assert "no commands were found for the right arm" in caplog.text
    frames = everyday_frames()
    frames[0]["actions"], frames[1]["actions"]["sol_q"] = None, None
    commanded = read(write(tmp_path / "b/data.json", frames)).episode().commanded
    assert_same(commanded, robot_hand(np.vstack([MEASURED[:2], COMMANDED[2:]])))


def test_xr_teleoperates_placeholder_and_dropped_frames(tmp_path):
    content = xr_content(goal="Pick up the red cup on the table.")
    del content["data"][10]
    path = write(tmp_path / "data.json", content)
    assert (read(path).task, read(path, task_text="wave").task) == ("", "wave")
    assert_same(read(path).episode().measured[11:], robot_hand(MEASURED)[11:])
    assert read(path).episode().imitate.all()
    del content["data"][10:24]
    imitate = read(write(path, content)).episode().imitate
    assert np.flatnonzero(~imitate).tolist() == list(range(14, 21))


def test_damaged_episodes_are_named_counted_and_skipped(tmp_path, caplog):
    text = json.dumps(xr_content())
    write(tmp_path / "episode_1/data.json", "")
    write(tmp_path / "episode_2/data.json", text[:5000])
    write(tmp_path / "episode_3/colors/0.jpg", "")
    write(tmp_path / "episode_4/data.json", text.replace('"qpos"', '"other"'))
    write(tmp_path / "episode_10/data.json", text.replace(", ", ",\r\n").encode("utf-8-sig"))
    write(tmp_path / "labels.json", "[]")
    source = open_dataset(tmp_path)
    assert [index for index, _ in source.recordings()] == [4]
    assert source.summary().endswith("5 real recordings, of which 4 skipped")
    causes = ("ends early", "ends early", "no data.json", "no joint angles")
    for number, (cause, message) in enumerate(zip(causes, caplog.messages[:4], strict=True), 1):
        assert f"episode_{number} " in message and cause in message


def test_other_robots_and_other_files_are_refused(tmp_path):
    with pytest.raises(InputError, match="shows an H1"):
        read(everyday_lerobot(tmp_path / "mixed"), 1)
    info = json.loads((lerobot_2(tmp_path / "aloha", named=False) / "meta/info.json").read_text())
    write(tmp_path / "aloha/meta/info.json", info | {"robot_type": "aloha"})
    with pytest.raises(InputError, match="its robot is 'aloha'"):
        open_dataset(tmp_path / "aloha")
    with pytest.raises(InputError, match="name each one"):
        open_dataset(tmp_path)
    with pytest.raises(InputError, match=r"those are: .*EgoDex"):
        open_dataset(write(tmp_path / "notes/README.txt", "hello").parent)
    with (tmp_path / "huge.csv").open("w") as file:
        file.truncate(2**29)
    with pytest.raises(InputError, match="the limit is 256 MiB"):
        open_dataset(tmp_path / "huge.csv")


def test_the_real_g1_set_moves_its_right_hand_and_survives_damage(real_data, tmp_path):
    folder = shutil.copytree(
        real_data("data/hands/g1_bottle"), tmp_path / "set", copy_function=shutil.copyfile
    )
    write(folder / "data/chunk-000/episode_000007.parquet", "version https://git-lfs")
    source = open_dataset(folder)
    episodes = [recording.episode() for _, recording in source.recordings()]
    assert (len(episodes), source.skipped) == (99, 1)
    assert {(one.side, len(one.image_frames)) for one in episodes} == {("right", 0)}
    assert (
        0.1 < np.median([np.ptp(one.measured.position_m, axis=0).max() for one in episodes]) < 0.2
    )
