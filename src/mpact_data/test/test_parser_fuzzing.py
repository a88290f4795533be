"""A good file, spoiled at random, is either read or gets a message that names it."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mpact_core import g1
from mpact_core.errors import InputError
from mpact_data.motions.loading import load_clips, reading
from mpact_data.motions.readers.bvh import read_bvh
from mpact_eval.prompts import read_prompts
from mpact_policy.skills.choreography import read_choreography
from mpact_sim_bridge.graph import sim_graph

CONFIG = Path(__file__).parents[3] / "config"
FRAME = [0, 0, 0.75, 0, 0, 0, 1] + [0.1] * 29
BVH = """HIERARCHY
ROOT Hips { OFFSET 0 0 0 CHANNELS 4 Xposition Yposition Zposition Zrotation
  JOINT Leg { OFFSET 1 -2 0 CHANNELS 1 Xrotation End Site { OFFSET 0 -4 0 } } }
MOTION
Frames: 2
Frame Time: 0.02
0 9 0 10 20
1 9 0 15 25
"""
CSV_ROWS = [["time", *"xyz", "qx", "qy", "qz", "qw", *g1.BODY_JOINTS]]
CSV_ROWS += [[0.02 * frame, *FRAME] for frame in range(3)]
GMR = dict(
    zip(("root_pos", "root_rot", "dof_pos"), np.hsplit(np.array([FRAME] * 2), [3, 7]), strict=True)
)


def read_motion(path):
    (clip,) = load_clips([path], 50, "xyzw")
    assert np.isfinite(clip.qpos).all()


def read_capture(path):
    with reading(path):
        capture = read_bvh(path)
    assert all(capture.pose(joint)[0].shape[1] == 3 for joint in capture.joints)


FILES = {
    "take.csv": ("\n".join(",".join(map(str, row)) for row in CSV_ROWS).encode(), read_motion),
    "take.pkl": (pickle.dumps(GMR | {"fps": 50}), read_motion),
    "take.bvh": (BVH.encode(), read_capture),
    "dance.yaml": ((CONFIG / "dance.yaml").read_bytes(), read_choreography),
    "parameters.yaml": ((CONFIG / "example.yaml").read_bytes(), lambda path: sim_graph({}, path)),
    "prompts.csv": (
        b'instruction,skill\n"bow, please",bow\nsing,\n',
        lambda path: read_prompts(path, ["bow"]),
    ),
}
WORDS = (
    *"\n\r\t ,;:#\"'{}[]-.?&*!|\0", "nan", ".inf", "1e999", "9" * 400, "0", "~", "true", "[]", "{}",
    "2024-13-45", "<<", "!!set ", "!!int ", "!!binary ", "&a ", "*a", "[" * 600,
    "JOINT", "CHANNELS",
)  # fmt: skip
# Where, how many bytes go, and what comes in their place.
EDIT = st.tuples(
    st.integers(0, 2000),
    st.sampled_from([0, 1, 2, 4, 12, 2000]),
    st.sampled_from([word.encode() for word in WORDS]) | st.binary(max_size=3),
)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # overflow, on the way to a refusal
@pytest.mark.parametrize("name", FILES)
@settings(max_examples=150)
@given(edits=st.lists(EDIT, max_size=3))
def test_a_spoiled_file_is_read_or_named(tmp_path_factory, name, edits):
    content, read = FILES[name]
    for place, removed, added in edits:
        place %= len(content) + 1
        content = content[:place] + added + content[place + removed :]
    (path := tmp_path_factory.getbasetemp() / name).write_bytes(content)
    try:
        read(path)
    except InputError as error:
        assert edits and name in str(error)
