"""A damaged data set gives recordings or a message, and never a crash."""

from contextlib import suppress

import numpy as np
import pytest
from hand_samples import clips, egodex, holoassist, table, write
from hypothesis import given, settings
from hypothesis import strategies as st
from robot_samples import ROBOTS, episode_folder, everyday_frames, xr_content

from mpact_core.errors import MpactError
from mpact_data.hands.formats import open_dataset


@pytest.fixture(scope="module", params=[egodex, holoassist, clips, table, episode_folder, *ROBOTS])
def sample(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    path = request.param(folder)
    return path, sorted(f for f in folder.rglob("*.*") if f.is_file() and f.suffix != ".mp4")


def assert_read_or_refused(path):
    with suppress(MpactError):
        for _, recording in open_dataset(path).recordings():
            for track in recording.tracks():
                assert np.isfinite(track.vector()[:, :9]).all()
            if recording.robot:
                assert np.isfinite(recording.episode().measured.position_m).all()


SCRAPS = [
    b"",
    b"\n",
    b",",
    b'"',
    b"-",
    b"e99",
    b"null",
    b"[]",
    b"{",
    b"nan",
    b"\0",
    b"\xff",
    b"9" * 30,
]


@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1))
def test_any_damage_gives_recordings_or_a_message(sample, seed):
    rng = np.random.default_rng(seed)
    path, files = sample
    file = files[rng.integers(len(files))]
    sound = file.read_bytes()
    at, scrap = int(len(sound) * rng.random() ** 2), SCRAPS[rng.integers(len(SCRAPS))]
    file.write_bytes(sound[:at] + scrap + sound[at + rng.choice([0, len(scrap), 20, 10**7]) :])
    try:
        assert_read_or_refused(path)
    finally:
        file.write_bytes(sound)


@given(
    st.integers(0, 2**32 - 1),
    st.sampled_from([None, "x", 1e300, -1, [], [[1]], {}, {"a": 1}, True]),
)
def test_any_json_value_anywhere_gives_recordings_or_a_message(tmp_path_factory, seed, value):
    rng = np.random.default_rng(seed)
    holder = content = xr_content() if seed % 2 else everyday_frames()
    while True:
        keys = list(holder) if isinstance(holder, dict) else range(len(holder))
        key = keys[rng.integers(len(keys))]
        if not isinstance(holder[key], dict | list) or rng.random() < 0.25:
            break
        holder = holder[key]
    holder[key] = value
    assert_read_or_refused(write(tmp_path_factory.getbasetemp() / "fuzzed/data.json", content))
