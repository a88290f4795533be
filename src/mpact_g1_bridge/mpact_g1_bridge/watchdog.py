"""A small process that makes the robot safe if the driver dies or freezes.

The driver passes it every command that it sends, and a bare sign of life while it sends none.
"""

import select
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

from mpact_core import g1
from mpact_core.errors import SetupError
from mpact_core.processes import claim_real_time
from mpact_g1_bridge import dds
from mpact_g1_bridge.detached import read_settings, start_detached
from mpact_g1_bridge.last_will import last_commands
from mpact_g1_bridge.settings import G1Settings

TIMEOUT_S = 0.07

_PRIORITY = 30
_READY, _SILENT, _TRIPPED = b"r", b"s", b"t"
_START_TIMEOUT_S = 60.0
_MAX_BYTES = 2048


class Watchdog:
    """The driver's end."""

    def __init__(self, settings: G1Settings) -> None:
        self._socket, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs:
            self._process = start_detached(
                __spec__.name, settings, stdin=theirs.fileno(), stderr=subprocess.DEVNULL
            )
        self.is_alive, self.has_tripped = True, False

    def await_ready(self) -> None:
        if (
            not select.select([self._socket], [], [], _START_TIMEOUT_S)[0]
            or self._socket.recv(1) != _READY
        ):
            raise SetupError("the watchdog process did not start")
        self._socket.setblocking(False)

    def poll(self) -> None:
        with suppress(BlockingIOError):
            try:
                word = self._socket.recv(1)
            except ConnectionResetError:  # it ended with ours unread; its last word may follow
                word = self._socket.recv(1)
            self.has_tripped |= word == _TRIPPED
            self.is_alive = False

    def feed(self, sent: bytes | None) -> None:
        try:
            self._socket.send(sent or _SILENT)
        except OSError:  # it has ended, or is frozen and its queue is full
            self.is_alive = False

    def close(self) -> None:
        """It ends at once after a sign of life, and otherwise when it has sent the last will."""
        self._socket.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        self._process.kill()


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)  # it must outlive the driver
    settings, driver = read_settings(), socket.socket(fileno=sys.stdin.fileno())
    bus = dds.Bus(settings.interface, settings.dds_domain)
    writer = bus.writer(dds.COMMAND[settings.control], bus.hg.LowCmd_)
    claim_real_time(_PRIORITY)
    driver.send(_READY)

    last = _SILENT
    with suppress(ConnectionError):
        while select.select([driver], [], [], None if last == _SILENT else TIMEOUT_S)[0]:
            if not (newest := driver.recv(_MAX_BYTES)):
                break
            last = newest
        driver.send(_TRIPPED)
    if last != _SILENT:
        for message in last_commands(last, settings.control):
            writer.write_bytes(message)
            time.sleep(g1.TICK_S)


if __name__ == "__main__":
    main()
