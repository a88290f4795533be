"""MCAP recordings in rosbag2's form: a bounded folder of files that survive a kill."""

import fcntl
import os
import re
import struct
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import zstandard
from mcap import records
from mcap.exceptions import EndOfFile
from mcap.stream_reader import StreamReader
from mcap.writer import MCAP0_MAGIC, Writer

from mpact_core.errors import InputError
from mpact_core.files import atomic_path

FORMAT_VERSION = 1
METADATA = "mpact"

# Each kind has its own share of the folder, so that no simulation deletes a robot's recordings.
_OF_A_ROBOT, _OF_A_SIMULATION = "mpact_*Z.mcap", "mpact_*Z_sim.mcap"
_CHUNK_BYTES = 128 * 1024  # about half a second, which is what a kill can lose
_FILES = 16


class RecordingWriter:
    """Writes one run's messages to a series of files, and deletes the oldest of their kind.

    Writes may raise OSError. After one, `abandon` the file; the next write starts another.
    """

    def __init__(
        self, folder: Path, max_bytes: int, metadata: Mapping[str, str], *, real_robot: bool
    ) -> None:
        self._pattern = _OF_A_ROBOT if real_robot else _OF_A_SIMULATION
        self._folder, self._max_bytes = folder, max_bytes
        self._metadata = {**metadata, "format_version": str(FORMAT_VERSION)}
        self._file: IO[bytes] | None = None

    def write(self, topic: str, kind: type, data: bytes, time_ns: int) -> None:
        """Add one serialised message of the type `kind`."""
        file = self._file or self._open()
        if topic not in self._channels:
            name = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
            schema = self._writer.register_schema(name, "ros2msg", _definition(name).encode())
            qos = {"offered_qos_profiles": ""}
            self._channels[topic] = self._writer.register_channel(topic, "cdr", schema, qos)
        self._writer.add_message(self._channels[topic], time_ns, data, time_ns)
        file.flush()
        if file.tell() > self._max_bytes / _FILES:
            self.close()

    def close(self) -> None:
        """Give the open file its index, and end it."""
        if self._file:
            self._writer.finish()
        self.abandon()

    def abandon(self) -> None:
        """End the open file as it is."""
        file, self._file = self._file, None
        if file:
            with suppress(OSError):
                file.close()

    def _open(self) -> IO[bytes]:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._tidy()
        path = self._folder / self._pattern.replace("*", f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}")
        self._file = path.open("xb")
        fcntl.flock(self._file, fcntl.LOCK_EX)  # tells other recorders that it is in use
        self._channels: dict[str, int] = {}
        self._writer = Writer(self._file, chunk_size=_CHUNK_BYTES)
        self._writer.start("ros2")
        self._writer.add_metadata(METADATA, self._metadata)
        return self._file

    def _tidy(self) -> None:
        """Delete the oldest files to make room for one more; index those that were cut short."""
        room = self._max_bytes * (1 - 1 / _FILES) - 2 * _CHUNK_BYTES
        for path in sorted(self._folder.glob(self._pattern), reverse=True):
            with suppress(BlockingIOError, FileNotFoundError), path.open("rb") as file:
                room -= (size := path.stat().st_size)
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if room < 0 or not size:
                    path.unlink()
                elif (
                    os.pread(file.fileno(), len(MCAP0_MAGIC), max(0, size - len(MCAP0_MAGIC)))
                    != MCAP0_MAGIC
                ):
                    _finish(path)


def newest_recording(folder: Path) -> Path:
    """The last that was begun in a folder, of a robot or a simulation."""
    if not (paths := list(folder.glob("mpact_*.mcap"))):
        raise InputError(f"there is no recording in {folder}")
    return max(paths)


def read_records(path: Path) -> Iterator[records.McapRecord]:
    """Every whole record, also of a file that was cut short."""
    with path.open("rb") as file, suppress(EndOfFile, struct.error, zstandard.ZstdError):
        yield from StreamReader(file).records


def _finish(path: Path) -> None:
    with atomic_path(path) as draft, draft.open("wb") as file:
        writer = Writer(file, chunk_size=_CHUNK_BYTES)
        writer.start("ros2")
        schemas: dict[int, int] = {}
        channels: dict[int, int] = {}
        for record in read_records(path):
            if isinstance(record, records.Metadata):
                writer.add_metadata(record.name, record.metadata)
            elif isinstance(record, records.Schema):
                schemas[record.id] = writer.register_schema(
                    record.name, record.encoding, record.data
                )
            elif isinstance(record, records.Channel):
                schema = schemas[record.schema_id]
                channels[record.id] = writer.register_channel(
                    record.topic, "cdr", schema, record.metadata
                )
            elif isinstance(record, records.Message):
                writer.add_message(
                    channels[record.channel_id], record.log_time, record.data, record.publish_time
                )
        writer.finish()


@cache
def _definition(name: str) -> str:
    """A message's .msg text, followed by that of every type inside it."""
    prefixes = [sys.prefix, *os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)]
    pending, texts = [name.replace("/msg/", "/")], list[str]()
    for short_name in pending:  # grows on the way
        package, kind = short_name.split("/")
        candidates = (Path(prefix, "share", package, "msg", f"{kind}.msg") for prefix in prefixes)
        text = next(filter(Path.exists, candidates)).read_text()
        texts.append(f"{'=' * 80}\nMSG: {short_name}\n{text}" if texts else text)
        fields: Any = getattr(import_module(f"{package}.msg"), kind).get_fields_and_field_types()
        inner = dict.fromkeys(re.findall(r"\w+/\w+", " ".join(fields.values())))
        pending += [other for other in inner if other not in pending]
    return "\n".join(texts)
