"""Reading the YAML files that users write."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from mpact_core.errors import InputError

MAX_BYTES = 100_000

_INTEGER, _DECIMAL = "tag:yaml.org,2002:int", re.compile(r"[-+]?[0-9][0-9_]*$")

# PyYAML raises the last three on a value that does not fit its tag, such as `!!int []`.
_DAMAGE = (
    yaml.YAMLError,
    OSError,
    RecursionError,
    OverflowError,
    ValueError,
    TypeError,
    LookupError,
)


@contextmanager
def reading_yaml(path: Path, *, may_be_empty: bool = False) -> Iterator[Any]:
    """Yield the document. Whatever is wrong with it, here or in the block, names the file."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"it may have at most {MAX_BYTES} bytes")
        if (document := _parsed(path.read_bytes())) in (None, {}):
            if not may_be_empty:
                raise InputError("it is empty")
            document = {}
        yield document
    except (InputError, *_DAMAGE) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())[:1000]}") from error


def _parsed(content: bytes) -> Any:
    # Text that was copied from a web page has no-break spaces, which YAML takes for letters.
    text = content.decode(json.detect_encoding(content)).replace("\N{NO-BREAK SPACE}", " ")
    try:
        return yaml.load(text, _StrictLoader)
    except yaml.MarkedYAMLError as error:
        if not (mark := error.problem_mark):
            raise
        is_tab = text[mark.index : mark.index + 1] == "\t"
        problem = "YAML allows no tab here; use spaces" if is_tab else error.problem
        raise InputError(f"line {mark.line + 1}, column {mark.column + 1}: {problem}") from error


class _StrictLoader(yaml.SafeLoader):
    def construct_document(self, node: yaml.Node) -> Any:
        """Aliases of aliases can make a short file stand for billions of values."""
        values = [node]
        for value in values:  # grows on the way
            if isinstance(value, yaml.CollectionNode):
                is_mapping = isinstance(value, yaml.MappingNode)
                values += chain(*value.value) if is_mapping else value.value
            if len(values) > MAX_BYTES:
                raise InputError(f"with its aliases it holds over {MAX_BYTES} values")
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """YAML would quietly keep the last of two equal keys, and drop a limit that was set."""
        keys = Counter(str(key.value).removeprefix("/") for key, _ in node.value)
        if repeated := [key for key, count in keys.items() if count > 1]:
            raise InputError(f"{', '.join(repeated)} is given twice")
        return super().construct_mapping(node, deep)

    def construct_integer(self, node: yaml.ScalarNode) -> int:
        """Leading zeros make no difference."""
        text = self.construct_scalar(node)
        return int(text.replace("_", "")) if _DECIMAL.match(text) else self.construct_yaml_int(node)


# ROS reads 1e-3 as a number, and PyYAML alone as text.
_StrictLoader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$"), list("-+0123456789")
)
# PyYAML follows YAML 1.1, in which 010 is eight and 08 is text. People mean ten and eight.
_StrictLoader.add_implicit_resolver(_INTEGER, _DECIMAL, list("-+0"))
_StrictLoader.add_constructor(_INTEGER, _StrictLoader.construct_integer)
