"""Which tab's wishes count, and when none does."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from mpact_tools.teleop.wishes import Wish

SILENCE_S = 0.25
LET_GO = Wish()

_SILENCES_UNTIL_LOST = 4


@dataclass(eq=False)
class Operator:
    """One open copy of the page."""

    heard_s: float = -math.inf
    was_held_up: bool = False  # its last wish
    must_release: bool = True  # its clutches count again only once it has let go of them all
    note: str = ""  # why they do not count


class Clutch:
    """Passes on the wishes of one operator at a time. Any thread may call it.

    A silence of `silence_s` holds the robot for as long as it lasts. After one of `lost_s`, or any
    other break, the operator must let go and take hold anew, so that nothing moves merely because a
    link or a window has come back.
    """

    def __init__(
        self, silence_s: float = SILENCE_S, clock_s: Callable[[], float] = time.monotonic
    ) -> None:
        self.silence_s, self._clock_s = silence_s, clock_s
        self.lost_s = _SILENCES_UNTIL_LOST * silence_s
        self._holder: Operator | None = None
        self.obstacle = "The robot is not ready"
        self._waiting: list[tuple[float, Wish]] = []
        self._lock = threading.RLock()

    def offer(self, wish: Wish, operator: Operator) -> None:
        """Take a wish as it arrives."""
        with self._lock:
            now_s = self._clock_s()
            gap_s, operator.heard_s = now_s - operator.heard_s, now_s
            # A browser adds up motion until it is answered, so the next wish has the whole stall's.
            is_stale = gap_s > self.silence_s or operator.was_held_up
            operator.was_held_up = self.silence_s < gap_s <= self.lost_s
            if gap_s > self.lost_s:
                self.drop(operator, "The link was lost")
            elif not wish.is_attended:
                self.drop(operator, "You were away")
            elif not wish.has_clutch:
                self.drop(operator, "")
                operator.must_release = False
            elif self.obstacle:
                self.drop(operator, self.obstacle)
            elif self._holder not in (None, operator):
                self.drop(operator, "Another tab has the controls")
            elif not operator.must_release:
                self._holder = operator
                self._waiting.append((now_s, LET_GO if is_stale else wish))

    def drop(self, operator: Operator, reason: str) -> None:
        """End an operator's hold on the robot, if it has one."""
        with self._lock:
            operator.must_release, operator.note = True, reason
            if operator is self._holder:
                self._holder = None
                self._waiting.append((self._clock_s(), LET_GO))

    def interrupt(self, reason: str) -> None:
        """End anybody's hold, and forget what has not been carried out."""
        with self._lock:
            self._waiting.clear()
            if self._holder:
                self.drop(self._holder, reason)

    def block(self, obstacle: str) -> None:
        """Let no wish count for as long as there is an obstacle; an empty one ends that."""
        with self._lock:
            self.obstacle = obstacle
            if obstacle:
                self.interrupt(obstacle)

    def take(self) -> list[Wish]:
        """The wishes since the last call, oldest first. `LET_GO` marks the end of a hold."""
        with self._lock:
            oldest_s = self._clock_s() - self.silence_s
            if self._holder and self._holder.heard_s < oldest_s:
                if self._clock_s() - self._holder.heard_s > self.lost_s:
                    self.interrupt("The link was lost")
                self._waiting.clear()
                return [LET_GO]
            waiting, self._waiting = self._waiting, []
        return [wish for heard_s, wish in waiting if heard_s >= oldest_s or wish is LET_GO]
