"""Settings as frozen dataclasses whose fields are described and checked.

A node's ROS parameters are the fields of its settings class.
"""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from mpact_core.errors import InputError, require_choice

T = TypeVar("T")
S = TypeVar("S", bound="Settings")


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
    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            object.__setattr__(self, field.name, _checked(field, getattr(self, field.name)))

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]

    @classmethod
    def parse(cls: type[S], values: Mapping[str, object]) -> S:
        for name in values:
            require_choice("parameter", name, cls.names())
        return cls(**values)

    @classmethod
    def parse_own(cls: type[S], values: Mapping[str, object]) -> S:
        """From values that other settings share."""
        return cls(**{name: values[name] for name in cls.names() if name in values})


def _checked(field: dataclasses.Field[Any], value: object) -> object:
    default = field.default
    if isinstance(default, tuple):
        if isinstance(value, str) or not isinstance(value, Sequence) or len(value) != len(default):
            raise InputError(f"{field.name} must be {len(default)} numbers, not {value!r}")
        return tuple(_checked_scalar(field, item, float) for item in value)
    return _checked_scalar(field, value, type(default))


def _checked_scalar(field: dataclasses.Field[Any], value: Any, kind: type) -> object:
    if kind is float and type(value) is int:  # YAML reads 1 as an integer
        value = float(value)
    if not isinstance(value, kind) or isinstance(value, bool) != (kind is bool):
        wanted = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
        raise InputError(f"{field.name} must be {wanted[kind]}, not {value!r}")
    if field.metadata["choices"] is not None:
        require_choice(field.name, value, field.metadata["choices"])
    low, high = field.metadata["within"]
    if isinstance(value, int | float) and not (math.isfinite(value) and low <= value <= high):
        raise InputError(f"{field.name} must be finite and from {low} to {high}, not {value}")
    return value
