import numpy as np
import pytest
from mcap.reader import make_reader
from mpact_msgs.msg import RobotState
from rclpy.serialization import serialize_message

from mpact_core.errors import InputError
from mpact_tools.recording import RecordingWriter
from mpact_tools.replay import replay

RNG = np.random.default_rng(0)


def record(folder, messages, max_bytes=10**8, real_robot=True):
    recording = RecordingWriter(folder, max_bytes, {}, real_robot=real_robot)
    for index in range(messages):
        data = serialize_message(RobotState(joint_rad=RNG.normal(size=43)))
        recording.write("/robot_state", RobotState, data, index)
    return recording


def test_the_folder_stays_bounded_and_other_files_stay(tmp_path):
    (tmp_path / "mine.mcap").write_text("mine")
    record(tmp_path, 12_000, max_bytes=2 * 10**6).close()
    sizes = [path.stat().st_size for path in tmp_path.glob("mpact_*")]
    assert len(sizes) > 3 and 10**6 < sum(sizes) <= 2 * 10**6
    assert (tmp_path / "mine.mcap").read_text() == "mine"


def test_simulations_never_delete_a_robots_recordings(tmp_path):
    record(tmp_path, 1000, max_bytes=10**6).close()
    of_robot = set(tmp_path.iterdir())
    record(tmp_path, 6000, max_bytes=10**6, real_robot=False).close()
    simulated = set(tmp_path.iterdir()) - of_robot
    assert all(path.exists() for path in of_robot)
    assert 0 < sum(path.stat().st_size for path in simulated) <= 10**6


@pytest.mark.parametrize("lost_bytes", [0, 1, 2000, 20_000])
def test_a_file_cut_short_by_a_kill_is_indexed_at_the_next_start(tmp_path, lost_bytes):
    record(tmp_path, 1000).abandon()
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[: -lost_bytes or None])
    record(tmp_path, 1).close()
    with path.open("rb") as file:
        summary = make_reader(file).get_summary()
    (schema,) = summary.schemas.values()
    assert summary.statistics.message_count > 750
    assert (
        schema.name == "mpact_msgs/msg/RobotState"
        and b"MSG: builtin_interfaces/Time" in schema.data
    )


def test_replay_names_a_file_that_is_no_recording(tmp_path):
    (path := tmp_path / "notes.mcap").write_text("these are not the bytes of an MCAP file")
    with pytest.raises(InputError, match="not a readable MCAP file"):
        replay(path, {}, "")
