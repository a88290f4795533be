import pytest

from mpact_bringup.gestures import GESTURES, gesture_goals
from mpact_core import g1
from mpact_core.kinematics import Kinematics
from mpact_core.table import TABLETOP_TABLE_M
from mpact_ik.planner import ArmPlanner
from mpact_ik.settings import IkSettings


@pytest.fixture(scope="module")
def planner():
    return ArmPlanner(IkSettings(table_m=TABLETOP_TABLE_M))


@pytest.mark.parametrize("name", GESTURES)
def test_a_gesture_has_room_in_front_of_a_table(planner, standing_state, name):
    joint_rad = standing_state.joint_rad.copy()
    for goal in gesture_goals(name, "right"):
        path = planner.plan(goal, standing_state, joint_rad)
        joint_rad[g1.limb_indices("right")] = path.joint_rad[-1]
    wrist = Kinematics("dex3").hand_in_torso(joint_rad, "right")
    assert wrist.position_m == pytest.approx([0.0, -0.27, -0.1], abs=0.02)  # beside the hip
