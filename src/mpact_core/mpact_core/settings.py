"""Settings as frozen dataclasses whose fields are described and checked.

A node's ROS parameters are the fields of its settings class.
"""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from mpact_core.errors import InputError, require_choice

T = TypeVar("T")
S = TypeVar("S", bound="Settings")
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def setting(
    default: T,
    description: str,
    *,
    choices: Sequence[T] | None = None,
    within: tuple[float, float] = (-math.inf, math.inf),
) -> T:
    """A field whose values take the default's type. A tuple default holds that many numbers."""
    metadata = {"description": description, "choices": choices, "within": within}
    return dataclasses.field(default=default, metadata=metadata)


@dataclasses.dataclass(frozen=True)
class Settings:
    """A group of parameters. Making one checks every value."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            object.__setattr__(self, field.name, _checked(field, getattr(self, field.name)))

    @classmethod
    def names(cls) -> list[str]:
        """The parameters' names."""
        return [field.name for field in dataclasses.fields(cls)]

    @classmethod
    def parse(cls: type[S], values: Mapping[str, object]) -> S:
        """From values by name; an unknown name is refused."""
        for name in values:
            require_choice("parameter", name, cls.names())
        return cls(**values)

    @classmethod
    def parse_own(cls: type[S], values: Mapping[str, object]) -> S:
        """From values that other settings share."""
        return cls(**{name: values[name] for name in cls.names() if name in values})


def checked_number(name: str, value: object, lowest: float, highest: float) -> float:
    """A finite number in a range, or an InputError that says what `name` must be."""
    number: float = _converted(name, value, float, lowest, highest)
    return number


def _checked(field: dataclasses.Field[Any], value: object) -> object:
    default, within = field.default, field.metadata["within"]
    if isinstance(default, tuple):
        if not (isinstance(value, list | tuple) and len(value) == len(default)):
            raise InputError(f"{field.name} must be {len(default)} numbers, not {value!r}")
        return tuple(checked_number(field.name, item, *within) for item in value)
    value = _converted(field.name, value, type(default), *within)
    if field.metadata["choices"] is not None:
        require_choice(field.name, value, field.metadata["choices"])
    return value


def _converted(name: str, value: object, kind: type, lowest: float, highest: float) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    value = str(value) if isinstance(value, Path) else value
    try:
        converted: Any = msgspec.convert(value, kind)
    except msgspec.ValidationError:
        raise InputError(f"{name} must be {_KINDS[kind]}, not {value!r}") from None
    if kind in (int, float) and not (abs(converted) < math.inf and lowest <= converted <= highest):
        raise InputError(f"{name} must be finite and from {lowest:g} to {highest:g}, not {value}")
    return converted
