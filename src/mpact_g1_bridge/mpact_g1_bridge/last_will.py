"""What the watchdog sends when the supervisor can no longer speak for itself."""

from collections.abc import Iterator

from mpact_core import g1
from mpact_g1_bridge.wire import LOW_COMMAND, MOTORS, WEIGHT_SLOT
from mpact_safety.arms import BLEND_S
from mpact_safety.whole_body import DAMPING

_TICKS = round(BLEND_S / g1.TICK_S) + 5  # the end is repeated, in case a message is lost


def last_commands(last_sent: bytes, control: g1.Control) -> Iterator[bytes]:
    """One message a tick: damping, or the last arm command with its weight fading to zero."""
    record = LOW_COMMAND.decode(last_sent)
    assert record is not None
    motors = record["motors"]
    if control == "whole-body":
        motors["kp"], motors["tau"], motors["kd"][:MOTORS] = 0, 0, DAMPING.kd_nm_s_rad[:MOTORS]
    for _ in range(_TICKS):
        motors["q"][WEIGHT_SLOT] = max(0.0, motors["q"][WEIGHT_SLOT] - g1.TICK_S / BLEND_S)
        yield LOW_COMMAND.encode(record)
