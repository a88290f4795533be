"""What the stack's processes ask of Linux."""

import ctypes
import fcntl
import os
import signal
import struct
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from mpact_core.errors import MpactError, SetupError

ERROR_PREFIX = "mpact: error: "
USER_ERROR_STATUS = 2
ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM)

_PR_SET_PDEATHSIG = 1
_MCL_CURRENT, _MCL_ONFAULT = 1, 4
_WHOLE_FILE_LOCK = struct.pack("hhqqq", fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0)  # a `struct flock`
_LIBC = ctypes.CDLL(None)


def run_reporting_errors(program: Callable[[], None]) -> None:
    """Run a process's main function; a problem of the user's ends it with one line."""
    try:
        program()
    except MpactError as error:
        print(f"{ERROR_PREFIX}{error}", file=sys.stderr, flush=True)
        raise SystemExit(USER_ERROR_STATUS) from None


def interrupt_on_signals() -> None:
    """SIGINT and SIGTERM raise KeyboardInterrupt, though a script's `&` leaves SIGINT ignored."""
    for number in ENDING_SIGNALS:
        signal.signal(number, signal.default_int_handler)


@contextmanager
def interrupt_held_back() -> Iterator[None]:
    """A Ctrl-C within the block is raised at its end. A second one is raised at once."""
    is_main = threading.current_thread() is threading.main_thread()  # no other is interrupted
    held = [
        number
        for number in ENDING_SIGNALS
        if is_main and signal.getsignal(number) is signal.default_int_handler
    ]
    was_interrupted = False

    def note(*_: object) -> None:
        nonlocal was_interrupted
        if was_interrupted:
            raise KeyboardInterrupt
        was_interrupted = True

    try:
        for number in held:
            signal.signal(number, note)
        yield
    finally:
        for number in held:
            signal.signal(number, signal.default_int_handler)
        if was_interrupted:
            raise KeyboardInterrupt


def claim_real_time(priority: int, thread: int | None = None) -> None:
    """Put one thread, or all, ahead of ordinary work, and keep this process's pages off the disk.

    Each takes a permission, and is done without where the user lacks it.
    """
    _LIBC.mlockall(_MCL_CURRENT | _MCL_ONFAULT)
    with suppress(OSError):
        every_thread = [int(task.name) for task in Path("/proc/self/task").iterdir()]
        for thread_id in [thread] if thread else every_thread:
            os.sched_setscheduler(thread_id, os.SCHED_FIFO, os.sched_param(priority))


def end_with_parent() -> None:
    """For a child's `preexec_fn`: even a parent that is killed then leaves no process behind."""
    _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def runtime_folder() -> Path:
    """A folder for locks and sockets that only this user can enter."""
    folder = Path(tempfile.gettempdir()) / f"mpact-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise SetupError(f"{folder} belongs to another user; remove it")
    return folder


def claim(name: str) -> IO[str] | None:
    """A lock that lasts until it is closed or this process ends; None if another holds it."""
    lock = (runtime_folder() / f"{name}.lock").open("a")
    try:
        fcntl.fcntl(lock, fcntl.F_OFD_SETLK, _WHOLE_FILE_LOCK)
    except BlockingIOError:
        lock.close()
        return None
    lock.truncate(0)
    print(os.getpid(), file=lock, flush=True)
    return lock


def holder_of(name: str) -> int:
    """The process that last claimed a lock."""
    return int((runtime_folder() / f"{name}.lock").read_text())


def is_claimed(name: str) -> bool:
    """Whether a lock is held. Asking does not take it, and so cannot make a `claim` fail."""
    with (runtime_folder() / f"{name}.lock").open("a") as lock:
        rival = fcntl.fcntl(lock, fcntl.F_OFD_GETLK, _WHOLE_FILE_LOCK)
    return bool(struct.unpack_from("h", rival)[0] != fcntl.F_UNLCK)


@contextmanager
def temporary_environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Set variables for a block. Afterwards all are as they were, whatever the block did."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
