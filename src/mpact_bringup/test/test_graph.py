from pathlib import Path

import pytest
import yaml

from mpact_bringup.graph import robot_graph
from mpact_bringup.robot_run import claim_robot_domain
from mpact_core.errors import InputError, SetupError
from mpact_core.table import NO_TABLE
from mpact_g1_bridge.settings import G1Settings
from mpact_node import interface, network
from mpact_sim_bridge.graph import sim_graph

CONFIG = Path(__file__).parents[1] / "config"


def graph_from(tmp_path, content):
    (path := tmp_path / "parameters.yaml").write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    return sim_graph({}, path)


@pytest.mark.parametrize(
    "resave",
    [
        str,
        lambda text: text.replace("\n", "\r\n"),
        "\ufeff".__add__,
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\nik:", "\n/ik:"),
        lambda text: text.replace(": 0.3", ": 3e-1"),
    ],
)
def test_the_example_file_reads_the_same_however_it_is_saved(tmp_path, resave):
    graph = graph_from(tmp_path, resave((CONFIG / "example.yaml").read_text()))
    assert graph.settings["ik"].hand_speed_m_s == 0.3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kinematics: {ros__parameters: {}}", "unknown node 'kinematics'"),
        ("ik: {hand_speed_m_s: 0.2}", "must hold ros__parameters"),
        ("ik: {ros__parameters: {hand_speed_m_s: 9}}", "from 0.02 to 1.5"),
        ("ik: {ros__parameters: {hand_speed_m_s: '0,2'}}", "must be a number"),
        ("ik: {ros__parameters: {table_m: [1, 1, 1, 0, 0, 0]}}", "low corner first"),
        ("ik: {ros__parameters: {}}\n/ik: {ros__parameters: {}}", "ik is given twice"),
        (
            "ik: {ros__parameters: {hands: none}}\nplanner: {ros__parameters: {hands: dex3}}",
            "second value",
        ),
        ("ik:\n\tros__parameters:", "line 2"),
        ("#" * 200_000, "at most"),
        ("# nothing yet", "it is empty"),
        ("".join(f"k{n}: &k{n} [{f'*k{n - 1},' * 9 * bool(n)}]\n" for n in range(12)), "aliases"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_parameter_file_names_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        graph_from(tmp_path, text)


def test_a_real_robot_needs_an_interface_and_starts_safe():
    with pytest.raises(InputError, match="name the network interface"):
        robot_graph({})
    nodes = robot_graph({"interface": "robot0"}).settings
    assert nodes["g1_bridge"].control == nodes["tracker"].control == "arms"
    assert not nodes["planner"].predictor and nodes["ik"].table_m == NO_TABLE
    assert (
        robot_graph({"interface": "robot0", "predictor": "mine", "real_robot": False})
        .settings["planner"]
        .real_robot
    )


def test_two_stacks_never_share_a_domain(monkeypatch):
    first, lock = network.claim_domain([90, 91])
    with lock:
        second, other_lock = network.claim_domain([90, 91])
        other_lock.close()
        assert second != first
        monkeypatch.setenv("ROS_DOMAIN_ID", str(first))
        with pytest.raises(SetupError, match="already runs"):
            network.claim_domain([91])
    monkeypatch.setenv("ROS_DOMAIN_ID", "0")
    with pytest.raises(InputError, match="the robot's own DDS domain"):
        claim_robot_domain(G1Settings(interface="robot0"))


def test_no_table_is_assumed_of_an_emulator_that_does_not_answer(monkeypatch):
    monkeypatch.setattr("mpact_bringup.graph._EMULATOR_START_S", 0)
    graph = robot_graph({"interface": "lo", "loopback_domain": 47}, asks_emulator=True)
    assert graph.settings["tracker"].table_m == NO_TABLE


def test_the_emulators_camera_serves_only_the_emulator():
    assert robot_graph({"interface": "lo"}).settings["head_camera"].camera == "emulator"
    assert "head_camera" not in robot_graph({"interface": "robot0"}).settings
    with pytest.raises(InputError, match="must not steer a real robot"):
        robot_graph({"interface": "robot0", "camera": "emulator"})


def test_rviz_shows_topics_that_exist():
    displays = yaml.safe_load((CONFIG / "mpact.rviz").read_text())["Visualization Manager"][
        "Displays"
    ]
    topics = {
        display[key]["Value"] for display in displays for key in display if key.endswith("Topic")
    }
    markers = {"primitive_markers", "scene_markers"}
    assert topics == {"robot_description", interface.IMAGE.name, interface.GRASP.name, *markers}
