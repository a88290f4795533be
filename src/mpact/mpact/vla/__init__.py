"""Running an outside policy, served by GR00T or openpi, through a stream (docs/streaming.md)."""

from mpact.vla.gr00t import UNITREE_G1, Gr00tClient
from mpact.vla.mapping import KeyMapping
from mpact.vla.openpi import ARMS_AND_HANDS, OpenpiClient
from mpact.vla.running import VlaResult, run

__all__ = [
    "ARMS_AND_HANDS",
    "UNITREE_G1",
    "Gr00tClient",
    "KeyMapping",
    "OpenpiClient",
    "VlaResult",
    "run",
]
