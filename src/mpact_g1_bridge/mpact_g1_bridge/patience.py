"""Timeouts that do not blame another process for a pause of the whole computer."""

import time
from collections.abc import Iterator

_SLICE_S = 0.004


def waits_s(seconds: float) -> Iterator[float]:
    """Short waits, until so much time has passed in which this process could run.

    A virtual machine's host, or the firmware, can pause every process for tens of milliseconds.
    The one that is waited for has then had no time either, so a pause counts as one short wait.
    """
    while seconds > 0:
        started_s = time.monotonic()
        yield min(seconds, _SLICE_S)
        seconds -= min(time.monotonic() - started_s, 1.5 * _SLICE_S)
