"""Reading a ROS parameter file, and checking all of it before any process starts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mpact_core.errors import InputError, require_choice
from mpact_core.settings import Settings
from mpact_core.yaml_file import reading_yaml

EVERY_NODE = "/**"

Sections = dict[str, dict[str, Any]]


def read_parameter_file(path: Path, nodes: Mapping[str, type[Settings]]) -> Sections:
    """Values by node name, or under EVERY_NODE for each node that has such a parameter."""
    with reading_yaml(path) as document:
        if not isinstance(document, dict):
            raise InputError("it must map node names to their ros__parameters")
        return dict(_section(str(name), body, nodes) for name, body in document.items())


def _section(
    name: str, body: Any, nodes: Mapping[str, type[Settings]]
) -> tuple[str, dict[str, Any]]:
    name = name if name == EVERY_NODE else name.removeprefix("/")
    require_choice("node", name, [EVERY_NODE, *nodes])
    is_proper = isinstance(body, dict) and list(body) == ["ros__parameters"]
    if not (is_proper and isinstance(values := body["ros__parameters"] or {}, dict)):
        raise InputError(f"{name} must hold ros__parameters, with the parameters indented under it")
    kinds = nodes.values() if name == EVERY_NODE else [nodes[name]]
    for key in values:
        require_choice(
            f"{name} parameter", key, sorted({n for kind in kinds for n in kind.names()})
        )
    for kind in kinds:
        kind.parse_own(values)
    return name, values
