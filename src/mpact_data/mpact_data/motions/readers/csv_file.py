"""CSV with a frame a line: the root's position and rotation, and the joints."""

import re
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.errors import InputError
from mpact_core.motion import QPOS_SIZE
from mpact_data.csv_text import CsvRow, numbers, split_csv
from mpact_data.motions.readers.stored_motion import KNOWN_JOINT_SETS, QuaternionOrder, StoredMotion
from mpact_data.text_files import lenient_text

_LEAST_COLUMNS = 8
_DEGREE_RAD = np.pi / 180
_UNITS = {"cm": 0.01, "mm": 0.001, "ms": 0.001, "deg": _DEGREE_RAD, "degrees": _DEGREE_RAD}
_UNIT = re.compile(rf"[_ (\[]+({'|'.join(_UNITS)})[)\]]?$")

# Patterns of headings, once these are in lower case and without punctuation.
_TIME = r"t|time(stamp)?(s|sec|seconds)?"
_POSITION = [rf"(?!.*(q|rot|ori|vel)).*{axis}m?" for axis in "xyz"]
_QUATERNION = [rf".*(q|rot|ori).*{axis}" for axis in "wxyz"]
_ROLL_PITCH_YAW = [rf"(root|base|pelvis)?{angle}(rad)?" for angle in ("roll", "pitch", "yaw")]
_JOINTS = {
    name: rf".*{name.removesuffix('_joint').replace('_', '')}(joint)?(dof|pos|rad)*"
    for name in g1.BODY_JOINTS
}
# BONES-SEED's: centimetres, and degrees about the fixed x, y and z.
_SEED_POSITION = [f"roottranslate{axis}" for axis in "xyz"]
_SEED_ROTATION = [f"rootrotate{axis}" for axis in "xyz"]


def read_csv(path: Path) -> StoredMotion:
    """Columns are found by name as far as a header gives names, and otherwise by place."""
    header, values = read_numbers(lenient_text(path.read_bytes()))
    if len(header) == values.shape[1] - 1:  # an index column has no heading
        header.insert(0, "")
    if header and len(header) != values.shape[1]:
        raise InputError(f"its header has {len(header)} columns and its rows {values.shape[1]}")
    words = []
    for column, heading in enumerate(header):
        if unit := _UNIT.search(heading := heading.strip().lower()):
            values[:, column] *= _UNITS[unit[1]]
        words.append(re.sub(r"[^a-z0-9]", "", _UNIT.sub("", heading)))

    joints = _named_joints(words)
    others = ["" if column in joints.values() else word for column, word in enumerate(words)]
    position, fps = _each_once(_POSITION, others), _stated_fps(words, values)
    quaternion = _each_once(_QUATERNION, others)
    order: QuaternionOrder = "wxyz"
    if quaternion and quaternion[0] > quaternion[-1]:  # as they stand, in case the names are wrong
        quaternion, order = [*quaternion[1:], quaternion[0]], "xyzw"
    angles = _each_once(_ROLL_PITCH_YAW, others) or _each_once(_SEED_ROTATION, others)
    root = position + (quaternion or angles) if position and (quaternion or angles) else []

    rest = [column for column in range(values.shape[1]) if column not in (*root, *joints.values())]
    unnamed = (0 if root else 7) + (0 if joints else len(g1.BODY_JOINTS))
    if len(rest) == unnamed + 1 and _rises_evenly(values[:, rest[0]]):
        rest.pop(0)  # a frame counter or a clock
    if unnamed and len(rest) != unnamed:
        raise InputError(
            f"it has {values.shape[1]} columns, not the {QPOS_SIZE} of the root position, "
            "the root quaternion and the G1's 29 joints; a header can name other columns"
        )
    position_m, rotation = np.hsplit(values[:, root or rest[:7]], [3])
    joint_rad = values[:, list(joints.values()) or rest[-len(g1.BODY_JOINTS) :]]
    if root and not quaternion:
        # A pelvis more than 5 m up shows that the file is as published, and not converted.
        if _each_once(_SEED_POSITION, others) and np.median(position_m[:, 2]) > 5:
            position_m = position_m * _UNITS["cm"]
            rotation, joint_rad = np.radians(rotation), np.radians(joint_rad)
        if np.abs(rotation[:, :2]).max() > 2 * np.pi:
            raise InputError("its root's angles must be in radians, or be headed (deg)")
        rotation = Rotation.from_euler("xyz", rotation).as_quat(scalar_first=True)
    names = list(joints) or None
    return StoredMotion(position_m, rotation, joint_rad, fps, names, order if root else None)


def read_numbers(content: str) -> tuple[list[str], Floats]:
    """The header, which may be empty, and the rows.

    Titles, comments, empty rows and columns without any number are left out.
    """
    text = split_csv(content, _is_frame)
    if not text:
        raise InputError("it holds no rows of numbers; save it as UTF-8 text with a frame a line")
    header: list[str] = []
    for row in text.above:
        # A row of units, or of group titles, repeats itself; names do not.
        is_names = len(set(row.cells)) >= max(_LEAST_COLUMNS, len(set(header)))
        if is_names and len(_parsed(row)[0]) < _LEAST_COLUMNS:
            header = row.cells
    first, (first_values, first_words) = text.found, _parsed(text.found)
    frames = [np.array(first_values)]
    for row in text.below:
        if row.is_comment or row.cells == header:
            continue
        values, words = _parsed(row)
        for one, its_words, other, their_words in (
            (row, words, first, first_words),
            (first, first_words, row, words),
        ):
            for column in its_words - their_words:
                if column < len(other.cells):
                    raise InputError(
                        f"line {one.line} has {one.cells[column][:40]!r} in column {column + 1}, "
                        "where a number belongs; mend or remove that line"
                    )
        if len(values) != len(first_values):
            raise InputError(
                f"line {row.line} has {len(values)} numbers and line {first.line} has "
                f"{len(first_values)}; mend or remove one of them"
            )
        frames.append(np.array(values))
    header = [name for column, name in enumerate(header) if column not in first_words]
    return header, np.array(frames)


def _is_frame(row: CsvRow) -> bool:
    values, _ = _parsed(row)
    is_numbering = values == list(range(len(values)))  # the headings that pandas makes up
    return len(values) >= _LEAST_COLUMNS and not row.is_comment and not is_numbering


def _parsed(row: CsvRow) -> tuple[list[float], set[int]]:
    """The numbers of a row, and the columns that hold something else."""
    try:
        return numbers(row.cells), set()
    except ValueError:
        values, words = [], set()
        for column, cell in enumerate(row.cells):
            try:
                values += numbers([cell])
            except ValueError:
                words.add(column)
        return values, words


def _named_joints(words: list[str]) -> dict[str, int]:
    """The column of each joint; empty if the header names none."""
    found = {name: _matches(pattern, words) for name, pattern in _JOINTS.items()}
    columns = {name: matches[0] for name, matches in found.items() if len(matches) == 1}
    if any(found.values()) and set(columns) not in KNOWN_JOINT_SETS:
        unclear = next(name for name in found if name not in columns)
        raise InputError(f"its header must name each joint once, and does not name {unclear} so")
    return columns


def _stated_fps(words: list[str], values: Floats) -> float | None:
    times = _matches(_TIME, words)
    if not times or len(values) < 2:
        return None
    time_s = values[:, times[0]]
    if not _rises_evenly(time_s):
        raise InputError("its time column does not rise in even steps; resample it or split it")
    return float((len(time_s) - 1) / (time_s[-1] - time_s[0]))


def _rises_evenly(values: Floats) -> bool:
    step = (values[-1] - values[0]) / max(1, len(values) - 1)
    return bool((np.abs(np.diff(values) - step) < step / 2).all())


def _each_once(patterns: list[str], words: list[str]) -> list[int]:
    """The column of each pattern; empty unless every one has exactly one."""
    found = [_matches(pattern, words) for pattern in patterns]
    return [columns[0] for columns in found] if all(len(one) == 1 for one in found) else []


def _matches(pattern: str, words: list[str]) -> list[int]:
    return [column for column, word in enumerate(words) if re.fullmatch(pattern, word)]
