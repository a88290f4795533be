"""A small process that makes the robot safe if the driver dies or freezes.

The driver passes it every command that it sends, and a bare sign of life while it sends none.
"""

import select
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

from mpact_core import g1
from mpact_core.errors import SetupError
from mpact_core.processes import claim_real_time, run_reporting_errors
from mpact_g1_bridge import dds
from mpact_g1_bridge.detached import log_crashes_only, read_settings, start_detached
from mpact_g1_bridge.patience import waits_s
from mpact_g1_bridge.settings import G1Settings
from mpact_g1_bridge.wire import LOW_COMMAND, MOTORS, WEIGHT_SLOT
from mpact_safety.arms import BLEND_S
from mpact_safety.whole_body import DAMPING

TIMEOUT_S = 0.07

_PRIORITY = 30
_READY, _SILENT, _TRIPPED = b"r", b"s", b"t"
_START_TIMEOUT_S = 60.0
_MAX_BYTES = 2048
_LAST_TICKS = round(BLEND_S / g1.TICK_S) + 5  # the end is repeated, in case a message is lost


class Watchdog:
    """The driver's end."""

    def __init__(self, settings: G1Settings) -> None:
        self._socket, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs:
            self._process = start_detached(__spec__.name, settings, theirs.fileno())
        self.is_alive, self.has_tripped = True, False

    def await_ready(self) -> None:
        """Wait until it could write to the robot."""
        if (
            not select.select([self._socket], [], [], _START_TIMEOUT_S)[0]
            or self._socket.recv(1) != _READY
        ):
            raise SetupError("the watchdog process did not start")
        self._socket.setblocking(False)

    def poll(self) -> None:
        """Bring `is_alive` and `has_tripped` up to date."""
        with suppress(BlockingIOError):
            try:
                word = self._socket.recv(1)
            except ConnectionResetError:  # it ended with ours unread; its last word may follow
                word = self._socket.recv(1)
            self.has_tripped |= word == _TRIPPED
            self.is_alive = False

    def feed(self, sent: bytes | None) -> None:
        """Call every tick, with the LowCmd that was sent, if any."""
        try:
            self._socket.send(sent or _SILENT)
        except OSError:  # it has ended, or is frozen and its queue is full
            self.is_alive = False

    def close(self) -> None:
        """It ends at once after a sign of life, and otherwise after its last commands."""
        self._socket.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        self._process.kill()


def last_commands(last_sent: bytes, control: g1.Control) -> Iterator[bytes]:
    """One message a tick: damping, or the last arm command with its weight fading to zero.

    A Dex3 lets go, and Unitree's controller stops walking, once their commands cease.
    """
    record = LOW_COMMAND.decode(last_sent)
    assert record is not None
    motors = record["motors"]
    if control == "whole-body":
        motors["kp"], motors["tau"], motors["kd"][:MOTORS] = 0, 0, DAMPING.kd_nm_s_rad[:MOTORS]
    for _ in range(_LAST_TICKS):
        motors["q"][WEIGHT_SLOT] = max(0.0, motors["q"][WEIGHT_SLOT] - g1.TICK_S / BLEND_S)
        yield LOW_COMMAND.encode(record)


def _speaks_in_time(driver: socket.socket) -> bool:
    return any(select.select([driver], [], [], wait_s)[0] for wait_s in waits_s(TIMEOUT_S))


def main() -> None:
    """The watchdog's process. Its standard input is the driver's socket."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)  # it must outlive the driver
    settings, driver = read_settings(), socket.socket(fileno=sys.stdin.fileno())
    bus = dds.Bus(settings.interface, settings.dds_domain)
    writer = bus.writer(dds.COMMAND[settings.control], bus.hg.LowCmd_)
    claim_real_time(_PRIORITY)
    log_crashes_only()

    last = _SILENT
    with suppress(ConnectionError):
        driver.send(_READY)
        while last == _SILENT or _speaks_in_time(driver):
            if not (newest := driver.recv(_MAX_BYTES)):
                break
            last = newest
        driver.send(_TRIPPED)
    if last != _SILENT:
        for message in last_commands(last, settings.control):
            writer.write_bytes(message)
            time.sleep(g1.TICK_S)


if __name__ == "__main__":
    run_reporting_errors(main)
