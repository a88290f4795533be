"""Recording episodes, and exporting them to LeRobot."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hand_samples import (
    picture,
    shown_frame,
    write,
)
from robot_samples import (
    COMMANDED,
    MEASURED,
    assert_robot_motion,
    own_episode,
)

from mpact_core import g1
from mpact_core.bodies import RobotSettings
from mpact_core.errors import InputError
from mpact_data.hands.episode_buffer import EpisodeBuffer
from mpact_data.hands.formats import open_dataset
from mpact_data.hands.lerobot_writer import write_lerobot


@pytest.mark.parametrize("joints", [None, np.stack([MEASURED, COMMANDED], axis=1)])
def test_episodes_come_back_from_lerobot(tmp_path, joints):
    episode = own_episode(domain="simulation", joint_rad=joints)
    replace(episode, instruction="fly", declined=True).save(tmp_path / "in/a.npz")
    episode.save(tmp_path / "in/b.npz")
    write(tmp_path / "in/c.npz", "cut short")
    report = write_lerobot(tmp_path / "in", tmp_path / "out")
    assert (report["episodes"], report["skipped"]) == (2, 1)

    source = open_dataset(tmp_path / "out")
    first, second = (recording.episode() for _, recording in source.recordings())
    assert_robot_motion(source.read(1))
    assert source.simulated and (first.instruction, first.declined) == ("fly", True)
    assert not second.declined and np.array_equal(second.imitate, episode.imitate)
    assert [shown_frame(second.image(frame)) for frame in second.image_frames] == [0, 20, 39]
    stats = json.loads((tmp_path / "out/meta/stats.json").read_text())["index"]
    assert (stats["mean"], stats["count"]) == ([39.5], [80])
    assert stats["std"] == pytest.approx([np.arange(80).std()])


def test_a_refused_export_leaves_nothing_and_overwrites_nothing(tmp_path):
    own_episode(pngs={}).save(tmp_path / "in/a.npz")
    own_episode(pngs={}, fps=50.0).save(tmp_path / "in/b.npz")
    with pytest.raises(InputError, match=r"b\.npz differs from the first episode in its rate"):
        write_lerobot(tmp_path / "in", tmp_path / "out")
    with pytest.raises(InputError, match="already there"):
        write_lerobot(tmp_path / "in", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_the_recorder_matches_messages_by_stamp_and_refuses_a_hole(standing_state):
    buffer, tick_ns = EpisodeBuffer(RobotSettings()), g1.TICK_NS

    def publish(ticks):
        for tick in ticks:
            stamp_ns, joints = tick * tick_ns, MEASURED[0] + tick / 1000
            buffer.add_state(
                replace(standing_state, stamp_ns=stamp_ns, joint_rad=joints, following=True)
            )
            buffer.add_reference(stamp_ns, joints + 0.1)
            if tick % 10 == 2:
                buffer.add_image(stamp_ns - 4 * tick_ns, picture(tick // 10))

    publish(range(1, 201))
    buffer.start_ns = buffer.now_ns
    publish([*range(201, 220), 3, *range(223, 251)])  # one stale state, and three lost
    episode = buffer.finish("wave", "real")
    assert episode.joint_rad[:, 0] == pytest.approx(
        MEASURED[0] + np.arange(200, 251)[:, None] / 1000
    )
    assert np.diff(episode.joint_rad, axis=1) == pytest.approx(0.1)
    shown = {frame: shown_frame(episode.image(frame)) for frame in episode.image_frames}
    assert shown == {0: 20, 8: 21, 28: 23, 38: 24}

    buffer.start_ns = buffer.now_ns
    publish(range(290, 320))
    with pytest.raises(InputError, match=r"no state arrived for 0\.80 s"):
        buffer.finish("wave", "real")


def test_the_recorder_goes_on_after_the_simulators_clock_has_begun_again(standing_state):
    buffer = EpisodeBuffer(RobotSettings())

    def publish(ticks, joint_rad):
        for tick in ticks:
            state = replace(standing_state, stamp_ns=tick * g1.TICK_NS, joint_rad=joint_rad)
            buffer.add_state(replace(state, following=False))

    publish(range(5000, 5100), MEASURED[0])
    publish(range(1, 10), MEASURED[0] + 0.1)
    buffer.start_ns = 10 * g1.TICK_NS
    publish(range(10, 61), MEASURED[0] + 0.1)
    measured_rad = buffer.finish("wave", "simulation").joint_rad[:, 0]
    assert measured_rad == pytest.approx(np.tile(MEASURED[0] + 0.1, (51, 1)))
