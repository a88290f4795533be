"""Episodes of a simulated robot, checked against the simulator's ground truth."""

import numpy as np
import pytest

import mpact
from mpact_core.camera import transformed
from mpact_data.episodes import Episode
from mpact_data.hands.formats import open_dataset


def test_an_episode_holds_both_hands_the_base_and_posed_depth(tmp_path):
    with mpact.simulate(scene="tabletop") as robot:
        recorder = mpact.EpisodeRecorder(robot, tmp_path, image_hz=2, depth_hz=1)
        recorder.begin("not this one")
        with pytest.raises(mpact.MpactError, match="keep or discard"):
            recorder.begin()
        recorder.discard()
        recorder.begin()
        with pytest.raises(mpact.MpactError, match="shorter than"):
            recorder.keep()
        robot.reset(1)

        recorder.begin("step back")
        robot.move_hand("right", [0, 0, 0.06], relative=True, wait=False)
        robot.move_hand("left", [0, 0.04, 0.0], relative=True)
        robot.drive(-0.3, seconds=1.5)
        kept, x_m = recorder.keep(), robot.state().position_m[0]
        table_m = robot.backend.stack.world.description.tables[0].height_m

    assert list(tmp_path.iterdir()) == [kept.path]
    episode = Episode.load(kept.path)
    assert episode.instruction == "step back"
    assert x_m < -0.1 and episode.base.position_m[[0, -1], 0] == pytest.approx([0, x_m], abs=0.03)
    assert open_dataset(tmp_path).read(0).sides == ["left", "right"]
    first, *_, last = episode.depths
    assert first <= 5 and last == len(episode.imitate) - 1
    frame = episode.camera_frame(first)
    points_m = frame.intrinsics.rays(*frame.depth_m.shape) * frame.depth_m[..., None]
    heights_m = transformed(frame.odom_from_camera, points_m[frame.depth_m > 0])[:, 2]
    assert np.median(heights_m) == pytest.approx(table_m, abs=0.02)
