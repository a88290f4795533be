"""Runs a graph's processes where there is no `ros2 launch`, and leaves none behind."""

import atexit
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import IO, Self

from mpact_bringup.graph import Process
from mpact_core.errors import MpactError
from mpact_core.processes import ERROR_PREFIX, end_with_parent

_GRACE_S = 5.0


class ProcessEnded(MpactError):
    """One of a graph's processes has ended, with its own error message if it gave one."""

    def __init__(self, name: str, status: int, message: str) -> None:
        super().__init__(message or f"the {name} process ended with status {status}")
        self.name, self.status = name, status


class Launcher:
    """As a context manager, starts processes and ends them again."""

    def __init__(self, processes: Iterable[Process], environment: Mapping[str, str]) -> None:
        self.running: dict[str, subprocess.Popen[str]] = {}
        self._processes = {process.name: process for process in processes}
        self._environment = environment
        self._relays: dict[str, threading.Thread] = {}
        self._errors: dict[str, str] = {}

    def __enter__(self) -> Self:
        atexit.register(self.stop)  # a Ctrl-C may come while it passes from one owner to the next
        try:
            self.start_all()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        atexit.unregister(self.stop)

    def start_all(self) -> None:
        """Start every process."""
        for name in self._processes:
            self.start(name)

    def restart(self, name: str) -> None:
        """For a process that was killed."""
        self.running.pop(name).wait()
        self.start(name)

    def start(self, name: str) -> None:
        """Start one process, and pass its output on."""
        process = self._processes[name]
        self.running[name] = child = subprocess.Popen(
            process.command,
            env={**os.environ, **self._environment, **process.environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            process_group=0,  # Ctrl-C reaches the launcher alone, which ends them in order
            preexec_fn=end_with_parent,
        )
        self._relays[name] = threading.Thread(
            target=self._relay, args=(name, child.stdout), daemon=True
        )
        self._relays[name].start()

    def check(self) -> None:
        """Raise ProcessEnded, once, for a process that has ended."""
        for name, child in self.running.items():
            if (status := child.poll()) is not None:
                del self.running[name]
                self._relays[name].join(1.0)
                raise ProcessEnded(name, status, self._errors.pop(name, ""))

    def stop(self) -> None:
        """Ask every process to end, and kill those that do not."""
        second_ctrl_c = signal.signal(signal.SIGINT, signal.SIG_IGN)
        for number in (signal.SIGTERM, signal.SIGCONT):
            self._signal_all(number)
        deadline = time.monotonic() + _GRACE_S
        for child in self.running.values():
            with suppress(subprocess.TimeoutExpired):
                child.wait(max(0.0, deadline - time.monotonic()))
        self._signal_all(signal.SIGKILL)
        while self.running:
            name, child = self.running.popitem()
            child.wait()
            self._relays[name].join(1.0)  # for its last words
        signal.signal(signal.SIGINT, second_ctrl_c)

    def _signal_all(self, number: int) -> None:
        for child in self.running.values():
            if child.poll() is None:
                os.killpg(child.pid, number)

    def _relay(self, name: str, output: IO[str]) -> None:
        """Pass output on, but hold errors back: two nodes often fail for one cause."""
        with output:
            for line in output:
                if line.startswith(ERROR_PREFIX):
                    self._errors[name] = line.removeprefix(ERROR_PREFIX).strip()
                else:
                    sys.stderr.write(line)
