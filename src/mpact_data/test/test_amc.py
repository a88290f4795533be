import numpy as np
import pytest

from mpact_core.errors import InputError
from mpact_data.motions.readers.amc import read_amc

SKELETON = """:units
  angle deg
:root
  order TX TY TZ RX RY RZ
  axis XYZ
:bonedata
  begin
    name thigh
    direction 0 -1 0
    length 2
    axis 0 90 0 XYZ
    dof rx
  end
  begin
    name shin
    direction 0 -1 0
    length 1
    axis 0 0 0 XYZ
  end
:hierarchy
  begin
    root thigh
    thigh shin
  end
"""
TAKE = """#!OML:ASF
:DEGREES
1
root 1 5 0 0 0 0
thigh 0
2
root 1 5 0 0 0 0
thigh 90
3
root 1 5 0 90 0 0
thigh 0
"""


def test_a_bone_turns_about_its_own_axes(tmp_path):
    (tmp_path / "7.asf").write_text(SKELETON)
    (tmp_path / "7_01.amc").write_text(TAKE)
    capture = read_amc(tmp_path / "7_01.amc")
    knee, _ = capture.pose(capture.joints[-1])
    # The thigh's own x is the world's -z, so a quarter turn swings the knee from -y to -x.
    np.testing.assert_allclose(knee, [[1, 3, 0], [-1, 5, 0], [1, 5, -2]], atol=1e-6)


def test_a_take_without_its_skeleton_or_its_end_says_so(tmp_path):
    take = tmp_path / "7_01.amc"
    take.write_text(TAKE.removesuffix("thigh 0\n"))
    with pytest.raises(InputError, match=r"7\.asf"):
        read_amc(take)
    (tmp_path / "7.asf").write_text(SKELETON)
    with pytest.raises(InputError, match="cut off"):
        read_amc(take)
