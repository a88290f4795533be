"""Reading the messages and the settings back out of a recording."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mcap import records
from mcap.exceptions import McapError
from rclpy.serialization import deserialize_message

from mpact_core.errors import InputError, require_choice
from mpact_node import interface, messages
from mpact_tools.recording import FORMAT_VERSION, METADATA, read_records


def read_metadata(path: Path) -> dict[str, str]:
    """The format's version, the tracker's id, and the `settings` as JSON."""
    for record in _records(path):
        if isinstance(record, records.Metadata) and record.name == METADATA:
            version = record.metadata.get("format_version")
            require_choice("recording format", str(version), [str(FORMAT_VERSION)])
            return record.metadata
    raise InputError(f"{path} is not a recording of mpact's")


def read_messages(
    path: Path, *topics: interface.Topic
) -> Iterator[tuple[interface.Topic, int, Any]]:
    """The topic, stamp in ns and message of all that was recorded on these topics, in order."""
    by_name = {f"/{topic.name}": topic for topic in topics}
    by_channel: dict[int, interface.Topic | None] = {}
    for record in _records(path):
        if isinstance(record, records.Channel):
            by_channel[record.id] = by_name.get(record.topic)
        elif isinstance(record, records.Message) and (topic := by_channel.get(record.channel_id)):
            try:
                message = deserialize_message(record.data, topic.type)
            except RuntimeError as error:
                raise InputError(f"{path} holds a damaged message on {topic.name}") from error
            yield topic, messages.to_ns(getattr(message, "header", message).stamp), message


def _records(path: Path) -> Iterator[records.McapRecord]:
    try:
        yield from read_records(path)
    except (McapError, ValueError, MemoryError, OverflowError) as error:
        raise InputError(f"{path} is not a readable MCAP file: {error}") from error
