"""JSON messages between local processes that share no middleware. Sending never blocks."""

import json
import select
import socket
from contextlib import suppress
from typing import Any

from mpact_core.processes import runtime_folder

Message = dict[str, Any]

_MAX_BYTES = 65536


class Channel:
    """One end of a connection."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self.socket = connection
        self.is_open = True

    @classmethod
    def connect(cls, name: str) -> "Channel | None":
        """Reach the listener of that name; None if there is none."""
        connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        if connection.connect_ex(str(runtime_folder() / f"{name}.socket")):
            connection.close()
            return None
        return cls(connection)

    def send(self, message: Message) -> None:
        """Drops the message if the other side has stopped reading. Arrays arrive as lists."""
        with suppress(OSError):
            self.socket.send(json.dumps(message, default=lambda array: array.tolist()).encode())

    def receive(self, timeout_s: float = 0.0) -> list[Message]:
        """Everything that has arrived, after waiting up to `timeout_s` for the first."""
        messages: list[Message] = []
        if self.is_open and select.select([self.socket], [], [], max(0.0, timeout_s))[0]:
            try:
                while data := self.socket.recv(_MAX_BYTES):
                    messages.append(json.loads(data))
            except BlockingIOError:
                return messages
            except ConnectionError:
                pass
            self.close()
        return messages

    def close(self) -> None:
        """End the connection."""
        self.is_open = False
        self.socket.close()


class ChannelServer:
    """Take the name's lock (`processes.claim`) first: this replaces any socket of that name."""

    def __init__(self, name: str) -> None:
        path = runtime_folder() / f"{name}.socket"
        path.unlink(missing_ok=True)
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._socket.bind(str(path))
        self._socket.listen()
        self._socket.setblocking(False)

    def accept(self) -> Channel | None:
        """The next connection that is waiting, if any."""
        try:
            return Channel(self._socket.accept()[0])
        except BlockingIOError:
            return None
