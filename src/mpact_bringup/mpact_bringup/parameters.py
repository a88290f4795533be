"""Reading a ROS parameter file, and checking all of it before any process starts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from mpact_core.errors import InputError, require_choice
from mpact_core.settings import Settings

EVERY_NODE = "/**"
MAX_FILE_BYTES = 100_000

Sections = dict[str, dict[str, Any]]


def read_parameter_file(path: Path, nodes: Mapping[str, type[Settings]]) -> Sections:
    """Values by node name, or under EVERY_NODE for each node that has such a parameter."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"a parameter file has at most {MAX_FILE_BYTES} bytes")
        document = yaml.load(path.read_bytes(), _UniqueKeyLoader) or {}
        if not isinstance(document, dict):
            raise InputError("it must map node names to their ros__parameters")
        return dict(_section(str(name), body, nodes) for name, body in document.items())
    except (InputError, OSError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from error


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
    return name, values


class _UniqueKeyLoader(yaml.SafeLoader):
    """YAML would quietly keep the last of two equal keys, and drop a limit that the user set."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [str(key.value).removeprefix("/") for key, _ in node.value]
        if repeated := {key for key in keys if keys.count(key) > 1}:
            raise InputError(f"{', '.join(sorted(repeated))} is given twice")
        return super().construct_mapping(node, deep)
