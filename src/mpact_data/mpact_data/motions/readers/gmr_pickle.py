"""GMR's pickles, read without running anything that they name.

Even numpy's own constructors are kept out, since they can be made to treat bytes as pointers.
The stand-ins below only ever view bytes as numbers.
"""

import io
import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_data.motions.readers.checks import checked_qpos
from mpact_data.motions.readers.quaternion_order import as_wxyz

_KEYS = ("fps", "root_pos", "root_rot", "dof_pos")


class _Type:
    def __init__(self, code: str, *_: object) -> None:
        self.code, self.byte_order = code, "="

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.byte_order = state[1]


class _Array:
    """An array's bytes, which become numbers only if the reader asks for them."""

    def __init__(self, *parts: Any) -> None:
        self._parts = parts  # as for numpy's _frombuffer: bytes, type, shape and order

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, kind, fortran, data = state
        self._parts = data, kind, shape, "F" if fortran else "C"

    def __array__(self, dtype: object = None, copy: object = None) -> NDArray[Any]:
        data, kind, shape, order = self._parts
        if not re.fullmatch(r"[<>=|][fiu]\d", kind.byte_order + kind.code):
            raise InputError(f"it has an array of type {kind.code} where numbers belong")
        return np.frombuffer(data, kind.byte_order + kind.code).reshape(shape, order=order)


class _ArraysOnly(pickle._Unpickler):
    """The one in Python: one damaged byte can make the one in C fill gigabytes."""

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy":
            if name in ("ndarray", "_reconstruct", "_frombuffer"):
                return _Array
            if name == "dtype":
                return _Type
            if name == "scalar":
                return lambda kind, data: _Array(data, kind, (), "C")
        if (module, name) == ("_codecs", "encode"):  # how old protocols store bytes
            return lambda text, _: str.encode(text, "latin1")
        raise InputError(
            f"it asks to run {module}.{name}, and only arrays are read from a pickle; "
            "save plain numpy arrays"
        )


def read_gmr(path: Path) -> Floats:
    content = _ArraysOnly(io.BytesIO(path.read_bytes())).load()
    if not isinstance(content, dict) or not content.keys() >= set(_KEYS):
        raise InputError(f"it is not GMR's motion, which is a dictionary of {', '.join(_KEYS)}")
    fps, *columns = (np.asarray(content[key]).astype(np.float64) for key in _KEYS)
    return as_wxyz(checked_qpos(np.hstack(columns), fps.item()), "xyzw")
