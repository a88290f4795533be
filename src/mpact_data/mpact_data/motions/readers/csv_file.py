"""CSV with a frame a line: root position, root quaternion and 29 joints."""

import logging
import re
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_core.motion import QPOS_SIZE
from mpact_data.motions.readers.checks import checked_qpos, text_lines
from mpact_data.motions.readers.quaternion_order import QuaternionOrder, as_wxyz, settled_order
from mpact_data.motions.readers.table import read_table

_log = logging.getLogger("mpact.motions")
_JOINT_WORDS = [name.removesuffix("_joint").replace("_", "") for name in g1.BODY_JOINTS]
_ROOT_PATTERNS = [
    *(rf"(?!.*(q|rot|ori)).*{axis}m?" for axis in "xyz"),
    *(rf".*(q|rot|ori).*{axis}" for axis in "wxyz"),
]
_TIME_PATTERN = r"t|time(stamp)?(s|sec|seconds)?"


def read_csv(path: Path, fps: float | None, order: QuaternionOrder | None) -> Floats:
    """50 Hz qpos. What a header says of columns and time goes before `fps` and `order`."""
    header, table = read_table(text_lines(path))
    words = [re.sub(r"[^a-z0-9]", "", name.lower()) for name in header]
    if len(words) == table.shape[1] - 1:  # an index column has no heading
        words.insert(0, "")
    if words and len(words) != table.shape[1]:
        raise InputError(f"its header has {len(words)} columns and its rows {table.shape[1]}")
    fps = _stated_fps(words, table) or fps
    table, order = _columns(words, table, order)
    if fps is None:
        raise InputError("it does not state its rate; pass --fps (30 for LAFAN1, 60 for g1-moves)")
    qpos = checked_qpos(table, fps)
    if order is None:
        order, evidence = settled_order(qpos)
        _log.info("%s: reading quaternions as %s: %s", path.name, order, evidence)
    return as_wxyz(qpos, order)


def _stated_fps(words: list[str], table: Floats) -> float | None:
    times = _matches(_TIME_PATTERN, words)
    if not times or len(table) < 2:
        return None
    time_s = table[:, times[0]]
    if not _rises_evenly(time_s):
        raise InputError("its time column does not rise in even steps; resample it or split it")
    return float((len(time_s) - 1) / (time_s[-1] - time_s[0]))


def _rises_evenly(values: Floats) -> bool:
    step = (values[-1] - values[0]) / max(1, len(values) - 1)
    return bool((np.abs(np.diff(values) - step) < step / 2).all())


def _columns(
    words: list[str], table: Floats, order: QuaternionOrder | None
) -> tuple[Floats, QuaternionOrder | None]:
    """The 36 columns of qpos: by name as far as the header gives names, else by place."""
    joints = [_matches(f".*{word}(joint)?(dof|pos|rad)*", words) for word in _JOINT_WORDS]
    named = [index for found in joints for index in found]
    unclear = [name for name, found in zip(g1.BODY_JOINTS, joints, strict=True) if len(found) != 1]
    if named and unclear:
        raise InputError(f"its header must name each joint once, and does not name {unclear[0]} so")
    others = ["" if index in named else word for index, word in enumerate(words)]
    found_root = [_matches(pattern, others) for pattern in _ROOT_PATTERNS]
    root = [found[0] for found in found_root] if all(len(f) == 1 for f in found_root) else []
    rest = [index for index in range(table.shape[1]) if index not in root + named]
    missing = QPOS_SIZE - len(root) - len(named)
    if len(rest) == missing + 1 and _rises_evenly(table[:, rest[0]]):
        rest.pop(0)  # a frame counter or a clock
    if missing and len(rest) != missing:
        raise InputError(
            f"it has {table.shape[1]} columns, not the {QPOS_SIZE} of the root position, "
            "the root quaternion and the G1's 29 joints"
        )
    chosen = (root or rest[:7]) + (named or rest[-len(g1.BODY_JOINTS) :])
    return table[:, chosen], "wxyz" if root else order


def _matches(pattern: str, words: list[str]) -> list[int]:
    return [index for index, word in enumerate(words) if re.fullmatch(pattern, word)]
