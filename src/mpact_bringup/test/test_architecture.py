import ast
import configparser
import re
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

import pytest

from mpact_bringup.graph import ROBOT_NODES, installed_parameters
from mpact_safety.faults import FAULTS

SOURCE = Path(__file__).parents[2]
# Each package may import only those before it.
ORDER = (
    "mpact_core", "mpact_msgs", "mpact_node", "mpact_data", "mpact_perception", "mpact_policy",
    "mpact_ik", "mpact_planner", "mpact_safety", "mpact_g1_bridge", "mpact", "mpact_tools",
    "mpact_bringup", "mpact_sim_bridge", "mpact_training", "mpact_eval",
)  # fmt: skip
PYTHON_PACKAGES = [name for name in ORDER if name != "mpact_msgs"]
ROSDEP_KEYS = {
    "PIL": "python3-pil",
    **{
        name: f"python3-{name}" for name in ("h5py", "matplotlib", "numpy", "scipy", "tqdm", "yaml")
    },
}
ROS_PACKAGE = r"mpact\w*|\w+_(msgs|srvs|interfaces)|rclpy|launch\w*|ament_\w+"


def imports(package):
    for path in (SOURCE / package / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


@pytest.mark.parametrize("package", PYTHON_PACKAGES)
def test_imports_point_towards_the_core_and_are_declared(package):
    used = set(imports(package)) - {package}
    earlier = ORDER[: ORDER.index(package)]
    assert {name for name in used if name.startswith("mpact")} <= set(earlier)
    needed = {
        ROSDEP_KEYS.get(name, name)
        for name in used
        if name in ROSDEP_KEYS or re.fullmatch(ROS_PACKAGE, name)
    }
    manifest = (SOURCE / package / "package.xml").read_text()
    assert needed - set(re.findall(r"<exec_depend>([\w-]+)", manifest)) == set()


@pytest.mark.parametrize(
    ("modules", "barred"),
    [
        ([kind.module for kind in ROBOT_NODES.values()], {"torch", "mujoco", *ORDER[-3:]}),
        (["mpact_g1_bridge.driver", "mpact_g1_bridge.watchdog"], {"torch", "rclpy", "mujoco"}),
    ],
    ids=["nodes", "driver"],
)
def test_what_runs_on_the_robot_loads_nothing_that_it_must_not(modules, barred):
    code = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    assert not barred & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "mpact_bringup", "--help"]
    loaded = set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())
    assert "argparse" in loaded and not loaded & {"rclpy", "mujoco", "onnxruntime", "scipy"}


@pytest.mark.parametrize("package", PYTHON_PACKAGES)
def test_colcon_installs_every_data_file(package):
    (setup := configparser.ConfigParser()).read(SOURCE / package / "setup.cfg")
    patterns = [f"*/{pattern}" for pattern in setup["options.package_data"]["*"].split(", ")]
    for path in (SOURCE / package / package).rglob("*.*"):
        assert any(fnmatch(path, pattern) for pattern in ("*.py", "*.pyc", *patterns)), path


def test_the_manual_lists_every_parameter_and_fault():
    docs = SOURCE.parent / "docs"
    for names, page in ((installed_parameters(), "ros-interface.md"), (FAULTS, "safety.md")):
        assert set(names) <= set(re.findall(r"`(\w+)`", (docs / page).read_text()))


def test_the_shipped_models_stay_small():
    assert sum(path.stat().st_size for path in SOURCE.glob("*/*/models/*/*")) < 30e6
