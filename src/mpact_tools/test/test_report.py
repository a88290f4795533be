from dataclasses import replace

import imageio_ffmpeg
import numpy as np
import pytest
from mpact_msgs import msg
from rclpy.serialization import serialize_message

from mpact_core import g1
from mpact_core.errors import InputError
from mpact_node.messages import to_state_message, to_time
from mpact_safety.findings import Finding, to_readings
from mpact_tools.diagnostics import describe, to_diagnostics
from mpact_tools.recording import RecordingWriter, newest_recording
from mpact_tools.report.timeline import read_timeline
from mpact_tools.report.writing import write_report

START_NS = 1_800_000_000 * 10**9
HOT = Finding("hot", "winding", 112, 110, "C", "left_knee_joint")


def status(tick, mode, faults=(), findings=()):
    readings = {"casing_c": 40.0, **to_readings(findings)}
    return msg.SupervisorStatus(
        stamp=to_time(START_NS + tick * g1.TICK_NS),
        mode=mode,
        faults=list(faults),
        reading_names=list(readings),
        readings=list(readings.values()),
    )


@pytest.fixture(scope="module")
def recording(standing_state, tmp_path_factory):
    """`hot` with its measurement, and then `joint_speed` by name alone, as 0.1.0 wrote it."""
    folder = tmp_path_factory.mktemp("recordings")
    writer = RecordingWriter(folder, 10**8, {"settings": "{}"}, real_robot=True)
    statuses = {
        0: status(0, "tracking"),
        10: status(10, "standing", ["hot"], [HOT]),
        20: status(20, "tracking"),
        30: status(30, "damping", ["joint_speed"]),
    }
    for tick in range(41):
        stamp_ns = START_NS + tick * g1.TICK_NS
        racing = np.array(g1.JOINTS) == "right_hip_roll_joint"
        state = replace(standing_state, stamp_ns=stamp_ns, joint_rad_s=23.0 * racing * (tick == 30))
        messages = {
            "/robot_state": to_state_message(state),
            "/reference": msg.Reference(stamp=to_time(stamp_ns), source="<b>" * (tick > 24)),
            "/supervisor/status": statuses.get(tick),
        }
        for topic, message in messages.items():
            if message:
                writer.write(topic, type(message), serialize_message(message), stamp_ns)
    writer.close()
    return newest_recording(folder)


def test_a_report_names_each_fault_and_shows_it(recording, tmp_path):
    report = write_report(recording, tmp_path / "report")
    hot, fast = report["faults"]
    assert (hot["name"], hot["at_s"], fast["name"], fast["at_s"]) == (
        "hot",
        0.2,
        "joint_speed",
        0.6,
    )
    assert "left_knee_joint winding 112 C, limit 110" in hot["detail"]
    assert "right_hip_roll_joint speed 23 rad/s, limit 20" in fast["detail"]
    assert {"at_s": 0.4, "kind": "cleared", "what": "hot"} in report["timeline"]
    page = report["page"].read_text()
    assert "&lt;b&gt;" in page and "<b>" not in page
    assert page.count("<img") == len(list(tmp_path.glob("report/*.png"))) == 2
    assert imageio_ffmpeg.count_frames_and_secs(report["video"])[0] == 21


def test_a_report_never_replaces_other_files(recording, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(InputError, match="something other than a report"):
        write_report(recording, tmp_path)
    assert (tmp_path / "index.html").read_text() == "mine"


def test_any_damage_gives_a_time_line_or_a_message(recording, tmp_path):
    whole, rng, path = recording.read_bytes(), np.random.default_rng(0), tmp_path / "damaged.mcap"
    refused = 0
    for trial in range(150):
        damaged = bytearray(whole if trial % 3 else whole[: rng.integers(1, len(whole))])
        damaged[rng.integers(min(len(damaged), 300 if trial % 2 else 10**9))] ^= 0xFF
        path.write_bytes(damaged)
        try:
            read_timeline(path)
        except InputError:
            refused += 1
    assert 0 < refused < 150


def test_the_terminal_and_the_diagnostics_name_the_joint_value_and_limit():
    hot = status(0, "standing", ["hot"], [HOT])
    words = "a motor is hot (left_knee_joint winding 112 C, limit 110)"
    assert describe(hot) == f"Standing. FAULT hot: {words}."
    entries = {entry.name: entry for entry in to_diagnostics(hot).status}
    assert entries["supervisor/hot"].message == words
    assert [value.key for value in entries["supervisor"].values] == ["mode", "casing_c"]
