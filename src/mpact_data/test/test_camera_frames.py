import json

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from mpact_core.camera import CameraFrame, Intrinsics
from mpact_core.errors import InputError
from mpact_data.camera_frames import read_frame, write_frame

DEPTH_M = np.arange(48 * 64).reshape(48, 64) / 1000
FRAME = CameraFrame(
    np.full((48, 64, 3), (200, 40, 90), np.uint8), DEPTH_M, Intrinsics(60, 61, 32, 24)
)
FILES = ("a.b.json", "a.b.color.jpg", "a.b.depth.png")


@pytest.fixture
def folder(tmp_path):
    write_frame(tmp_path / "a.b", FRAME)
    return tmp_path


@pytest.mark.parametrize("name", ["a.b", *FILES])
def test_a_saved_frame_is_read_by_any_of_its_names(folder, name):
    frame = read_frame(folder / name)
    assert frame.intrinsics == FRAME.intrinsics
    np.testing.assert_allclose(frame.depth_m, DEPTH_M, atol=1e-6)
    np.testing.assert_allclose(frame.colour, FRAME.colour, atol=2)


def test_a_frame_as_windows_and_other_programs_save_it_is_the_same(folder):
    (folder / FILES[0]).write_text('{"fx": "60", "fy": 61, "cx": 32.0, "cy": 24}\r\n', "utf-16")
    (folder / FILES[1]).unlink()
    Image.fromarray(FRAME.colour).convert("RGBA").save(folder / "A.B.Colour.PNG")
    frame = read_frame(folder / FILES[0])
    assert frame.intrinsics == FRAME.intrinsics and (frame.colour == FRAME.colour).all()


@pytest.mark.parametrize(
    ("changes", "reason"),
    [({"fx": 0.6}, "do not fit"), ({"cy": None}, "do not fit"), ({"width": 640}, "640 x 48")],
)
def test_a_description_of_another_camera_is_refused(folder, changes, reason):
    path = folder / FILES[0]
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    with pytest.raises(InputError, match=reason):
        read_frame(path)


@pytest.mark.parametrize(
    ("depth", "reason"),
    [
        (np.ones((48, 64), np.uint8), "16-bit"),
        (np.ones((24, 32), np.uint16), "aligned"),
        (np.ones((1, 5000), np.uint16), "over 4096"),
        (np.full((48, 64), 85, np.uint16), "0.085 m away"),  # centimetres
        (np.full((48, 64), 8500, np.uint16), "8.5 m away"),  # tenths of a millimetre
    ],
)
def test_depth_that_is_not_aligned_millimetres_is_refused(folder, depth, reason):
    Image.fromarray(depth).save(folder / FILES[2])
    with pytest.raises(InputError, match=reason):
        read_frame(folder / "a.b")


def test_depth_in_the_place_of_colour_is_refused(folder):
    (folder / FILES[1]).write_bytes((folder / FILES[2]).read_bytes())
    with pytest.raises(InputError, match="16-bit grey"):
        read_frame(folder / "a.b")


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(FILES), st.floats(0, 1), st.integers(0, 300), st.binary(max_size=6))
def test_a_spoiled_file_is_read_or_named(folder, name, place, cut, junk):
    write_frame(folder / "a.b", FRAME)
    content = (folder / name).read_bytes()
    start = int(place * len(content))
    (folder / name).write_bytes(content[:start] + junk + content[start + cut :])
    try:
        assert read_frame(folder / "a.b").colour.shape[2] == 3
    except InputError as error:
        assert "a.b." in str(error)
