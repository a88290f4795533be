import ast
import re
from pathlib import Path

import pytest

from mpact_bringup.graph import PARAMETERS
from mpact_safety.faults import FAULTS

SOURCE = Path(__file__).parents[2]
# Each package may import only those before it.
ORDER = (
    "core",
    "msgs",
    "node",
    "policy",
    "ik",
    "planner",
    "safety",
    "g1_bridge",
    "sim_bridge",
    "training",
    "bringup",
)


def imports(package):
    for path in (SOURCE / package / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                yield (getattr(node, "module", None) or node.names[0].name).partition(".")[0]


@pytest.mark.parametrize("name", ORDER)
def test_imports_point_towards_the_core_and_are_declared(name):
    package = f"mpact_{name}"
    used = set(imports(package))
    ours = {module for module in used if module.startswith("mpact_")} - {package}
    assert ours <= {f"mpact_{earlier}" for earlier in ORDER[: ORDER.index(name)]}
    assert ours <= set(
        re.findall(r"<exec_depend>(\w+)", (SOURCE / package / "package.xml").read_text())
    )
    assert name == "training" or "torch" not in used


def test_the_manual_lists_every_parameter_and_fault():
    docs = SOURCE.parent / "docs"
    for names, page in ((PARAMETERS, "ros-interface.md"), (FAULTS, "safety.md")):
        assert set(names) <= set(re.findall(r"`(\w+)`", (docs / page).read_text()))


def test_the_shipped_models_stay_small():
    assert sum(path.stat().st_size for path in SOURCE.glob("*/*/models/*/*")) < 30e6
