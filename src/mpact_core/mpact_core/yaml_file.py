"""Reading the YAML files that users write."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from mpact_core.errors import InputError

MAX_BYTES = 100_000


@contextmanager
def reading_yaml(path: Path) -> Iterator[Any]:
    """Yield the document. Whatever is wrong with it, here or in the block, names the file."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"it may have at most {MAX_BYTES} bytes")
        yield yaml.load(path.read_bytes(), _StrictLoader) or {}
    except (InputError, OSError, RecursionError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())[:1000]}") from error


class _StrictLoader(yaml.SafeLoader):
    """YAML would quietly keep the last of two equal keys, and drop a limit that the user set."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = Counter(str(key.value).removeprefix("/") for key, _ in node.value)
        if repeated := [key for key, count in keys.items() if count > 1]:
            raise InputError(f"{', '.join(repeated)} is given twice")
        return super().construct_mapping(node, deep)
