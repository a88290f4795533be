"""MessagePack with arrays, in the three forms that policy servers use. Nothing is unpickled."""

import io
from collections.abc import Callable
from tokenize import TokenError
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from mpact_core.arrays import Floats
from mpact_core.errors import MpactError

MAX_REPLY_BYTES = 4_000_000
ArrayForm = Callable[[NDArray[Any]], dict[Any, Any]]

# What numpy raises for a damaged array.
_DAMAGE = (
    ValueError, TypeError, KeyError, EOFError, MemoryError, OverflowError, SyntaxError, TokenError,
)  # fmt: skip


class ServerError(MpactError):
    """The policy's server cannot be reached, or cannot go on."""


class BadReply(MpactError):
    """One reply is of no use. The next may be."""


def as_npy(array: NDArray[Any]) -> dict[Any, Any]:
    """GR00T N1.6's form: the bytes of a .npy file."""
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return {"__ndarray_class__": True, "as_npy": file.getvalue()}


def as_msgpack_numpy(array: NDArray[Any]) -> dict[Any, Any]:
    """GR00T N1.7's form, which is the msgpack-numpy package's."""
    form = {b"nd": True, b"type": array.dtype.str, b"kind": b"", b"shape": array.shape}
    return form | {b"data": array.tobytes()}


def as_openpi(array: NDArray[Any]) -> dict[Any, Any]:
    """openpi's form."""
    form = {b"__ndarray__": True, b"dtype": array.dtype.str, b"shape": array.shape}
    return form | {b"data": array.tobytes()}


def pack(message: object, array_form: ArrayForm) -> bytes:
    """A message as bytes, with its arrays in one of the forms."""
    return msgspec.msgpack.encode(message, enc_hook=array_form)


def unpack(reply: bytes) -> Any:
    """A reply as plain data. Its arrays stay packed, for `numbers` to read."""
    try:
        return msgspec.msgpack.decode(reply)
    except (msgspec.DecodeError, RecursionError, *_DAMAGE) as error:
        raise BadReply(f"the reply is not MessagePack: {error}") from None


def numbers(key: str, packed: Any) -> Floats:
    """The finite numbers of an array in any of the forms, or of nested lists."""
    try:
        if not isinstance(packed, dict):
            array = np.array(packed)
        elif "as_npy" in packed:
            array = np.lib.format.read_array(io.BytesIO(packed["as_npy"]), allow_pickle=False)
        else:
            kind = packed[b"dtype" if b"dtype" in packed else b"type"]
            array = np.frombuffer(packed[b"data"], np.dtype(str(kind))).reshape(packed[b"shape"])
    except _DAMAGE:
        raise BadReply(f"the reply's {key} is not a sound array") from None
    if array.dtype.kind not in "fiub" or not np.isfinite(array).all():
        raise BadReply(f"the reply's {key} holds something other than finite numbers")
    return array.astype(np.float64)
