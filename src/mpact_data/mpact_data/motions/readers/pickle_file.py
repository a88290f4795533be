"""The pickles of GMR, legged_lab and ASAP, read without running anything that they name.

Even numpy's own constructors are kept out, since they can be made to treat bytes as pointers.
The stand-ins below only ever view bytes as numbers or text.
"""

import io
import math
import pickle
import re
import zlib
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from mpact_core import g1
from mpact_core.errors import InputError
from mpact_data.limits import MAX_FILE_BYTES, require_size
from mpact_data.motions.readers.stored_motion import JOINTS_WITHOUT_WRISTS, StoredMotion

_GMR_KEYS = ("root_pos", "root_rot", "dof_pos")
_ASAP_KEYS = ("root_trans_offset", "root_rot", "dof")
_NAME_KEYS = ("joint_names", "dof_names")
_SMPL_KEYS = {"poses", "pose_body", "body_pose", "pose_aa", "smpl_poses", "smpl_joints", "betas"}
_ZLIB_OR_GZIP = (b"\x78", b"\x1f\x8b")  # how joblib's compressed files begin


def read_pickle(path: Path) -> list[StoredMotion]:
    """The one clip of a dictionary of arrays, or the named clips of a dictionary of those."""
    data = path.read_bytes()
    if data.startswith(_ZLIB_OR_GZIP):
        data = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data, MAX_FILE_BYTES + 1)
        require_size(len(data))
    content = unpickled(io.BytesIO(data))
    if isinstance(content, dict) and content and all(type(v) is dict for v in content.values()):
        return [_motion(clip, str(name)) for name, clip in content.items()]
    return [_motion(content if isinstance(content, dict) else {}, "")]


def refuse_smpl(keys: Collection[str]) -> None:
    """Raise an InputError if these are the keys of a human body model's motion."""
    if _SMPL_KEYS.intersection(keys):
        raise InputError(
            "it is SMPL motion of a human, and needs that body model, which mpact does not have; "
            "convert it with GMR (github.com/YanjieZe/GMR, scripts/smplx_to_robot.py), "
            "whose .pkl files mpact reads"
        )


def joint_names_in(content: Mapping[str, Any]) -> list[str] | None:
    """The names that a file gives its joints, under any of the usual keys."""
    for key in _NAME_KEYS:
        if content.get(key) is not None:
            names = np.asarray(content[key]).astype(str).ravel().tolist()
            return [name if name.endswith("_joint") else f"{name}_joint" for name in names]
    return None


def _motion(content: dict[str, Any], name: str) -> StoredMotion:
    keys = next((keys for keys in (_GMR_KEYS, _ASAP_KEYS) if content.keys() >= set(keys)), None)
    if keys is None:
        refuse_smpl(content)
        raise InputError(
            f"it is not a G1's motion, which is a dictionary of {', '.join(_GMR_KEYS)} (GMR) or "
            f"of {', '.join(_ASAP_KEYS)} (ASAP)"
        )
    position_m, quaternion, joint_rad = (np.asarray(content[key]).astype(float) for key in keys)
    names = joint_names_in(content)
    if names is None and keys == _ASAP_KEYS and joint_rad.shape[-1] < len(g1.BODY_JOINTS):
        names = list(JOINTS_WITHOUT_WRISTS)
    return StoredMotion(
        position_m,
        quaternion,
        joint_rad,
        np.asarray(content["fps"]).astype(float).item() if "fps" in content else None,
        names,
        usual_order="wxyz" if "loop_mode" in content else "xyzw",  # legged_lab's, or the others'
        name=name,
    )


def unpickled(file: io.BytesIO) -> Any:
    """Plain values, with arrays that `np.asarray` reads. Anything else raises an InputError."""
    return _ArraysOnly(file).load()


class _Type:
    def __init__(self, code: str, *_: object) -> None:
        self.code, self.byte_order = code, "="

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.byte_order = state[1]

    @property
    def holds_objects(self) -> bool:
        return self.code.startswith("O")

    def checked(self) -> np.dtype[Any]:
        if not re.fullmatch(r"[<>=|][bfiuSU]\d{1,4}", self.byte_order + self.code):
            raise InputError(f"it has an array of type {self.code} where numbers belong")
        return np.dtype(self.byte_order + self.code)


class _Array:
    """An array's bytes, which become numbers only if the reader asks for them."""

    def __init__(self, *parts: Any) -> None:
        self._parts = parts  # as for numpy's _frombuffer: bytes, type, shape and order

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, kind, fortran, data = state
        self._parts = data, kind, shape, "F" if fortran else "C"

    def __array__(self, dtype: object = None, copy: object = None) -> NDArray[Any]:
        data, kind, shape, order = self._parts
        if kind.holds_objects:
            items = [np.asarray(item).item() if type(item) is _Array else item for item in data]
            if not all(type(item) in (str, int, float) for item in items):
                raise InputError("it has an array of objects where numbers or names belong")
            return np.array(items).reshape(shape)
        return np.frombuffer(data, kind.checked()).reshape(shape, order=order)


class _JoblibArray:
    """joblib's description of an array, whose bytes follow it in the file."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._state = state

    def read(self, file: io.BytesIO) -> Any:
        kind, shape = self._state["dtype"], self._state["shape"]
        if kind.holds_objects:
            return unpickled(file)
        if self._state.get("numpy_array_alignment_bytes") is not None:
            file.read(file.read(1)[0])
        size_bytes = math.prod(map(int, shape)) * kind.checked().itemsize
        return _Array(file.read(size_bytes), kind, shape, self._state["order"])


class _ArraysOnly(pickle._Unpickler):
    """The one in Python: one damaged byte can make the one in C fill gigabytes."""

    stack: list[Any]

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._file = file

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy":
            if name in ("ndarray", "_reconstruct", "_frombuffer"):
                return _Array
            if name == "dtype":
                return _Type
            if name == "scalar":
                return lambda kind, data: _Array(data, kind, (), "C")
        if (module, name) == ("joblib.numpy_pickle", "NumpyArrayWrapper"):
            return _JoblibArray
        if (module, name) == ("_codecs", "encode"):  # how old protocols store bytes
            return lambda text, _: str.encode(text, "latin1")
        raise InputError(
            f"it asks to run {module}.{name}, and only arrays are read from a pickle; "
            "save plain numpy arrays"
        )

    def _build(self) -> None:
        """Set an object's state. Only the stand-ins take one, and joblib's then reads its bytes."""
        state, target = self.stack.pop(), self.stack[-1]
        if type(target) not in (_Type, _Array, _JoblibArray):
            raise pickle.UnpicklingError("a state for something that has none")
        target.__setstate__(state)
        if type(target) is _JoblibArray:
            self.stack[-1] = target.read(self._file)

    dispatch: ClassVar[dict[int, Callable[[Any], None]]] = pickle._Unpickler.dispatch | {
        pickle.BUILD[0]: _build
    }
