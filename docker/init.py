"""The container's first process, which stays for as long as any other does.

When the first process ends, Linux kills the rest. Were that the driver and the watchdog, nothing
would be left to balance the robot or to make it safe.
"""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

_UNSAFE_START = (
    "mpact: error: start the robot with docker/run.sh. Under Docker's defaults, `docker stop` "
    "kills the driver and the watchdog after 10 s, and the robot falls"
)


def drives_a_robot(command: list[str]) -> bool:
    """Whether this is `mpact robot` or the robot's launch file, even inside a shell's command."""
    line = " ".join(command)
    return ("mpact robot" in line or "robot.launch.py" in line) and "--help" not in command


def signal_children(number: int, *_: object) -> None:
    """Pass a signal on. The children of the first process include every orphan."""
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):  # it has just ended
            if f"\nPPid:\t{os.getpid()}\n" in status.read_text():
                os.kill(int(status.parent.name), number)


def main(command: list[str]) -> int:
    """Run the command, and return its status once everything that it left behind has ended."""
    if drives_a_robot(command) and not os.environ.get("MPACT_STOP_WAITS"):
        print(_UNSAFE_START, file=sys.stderr)
        return 2
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal_children)
    first, status = os.posix_spawnp(command[0], command, os.environ), 0
    with suppress(ChildProcessError):
        while True:
            ended, wait_status = os.wait()
            if ended == first:
                status = os.waitstatus_to_exitcode(wait_status)
                signal_children(signal.SIGTERM)  # the driver then ends as soon as that is safe
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
