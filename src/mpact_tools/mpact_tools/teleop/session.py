"""A run of teleoperation: what the page's server needs of it."""

import threading
from typing import Any

import msgspec

from mpact import MpactError, Robot
from mpact_tools.page.wording import plain_reason
from mpact_tools.teleop.camera_feed import CameraFeed
from mpact_tools.teleop.clutch import SILENCE_S, Clutch, Operator
from mpact_tools.teleop.episodes import EpisodeSeries
from mpact_tools.teleop.pilot import Pilot
from mpact_tools.teleop.wishes import Wish

_WISH_READER = msgspec.json.Decoder(Wish)


class Teleoperation:
    """Sockets' threads call `answer`, and never wait for the robot. Its own thread calls `step`."""

    def __init__(self, episodes: EpisodeSeries | None = None, silence_s: float = SILENCE_S) -> None:
        """A browser that sends nothing for `silence_s` leaves the robot held."""
        self.episodes = episodes
        self.clutch = Clutch(silence_s)
        self.camera = CameraFeed()
        self.has_news = threading.Event()  # a wish has come since the last step
        self._pilot: Pilot | None = None
        self._shown: dict[str, Any] = {"openings": {}, "height_m": None, "note": ""}

    def answer(self, message: str | bytes, operator: Operator) -> bytes:
        """Take a browser's wish, and return as JSON what it should show."""
        try:
            wish = _WISH_READER.decode(message)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            self.clutch.drop(operator, f"That is not a wish: {error}")
        else:
            self.clutch.offer(wish, operator)
            if wish.episode and self.episodes:
                self.episodes.ask(wish.episode)
        self.has_news.set()
        shown = self._shown | {
            "episode": self.episodes and self.episodes.as_json(),
            "blind_after_s": self.clutch.lost_s,
        }
        if operator.note:
            shown["note"] = f"{operator.note}. Let go, and take hold again."
        return msgspec.json.encode(shown)

    def disconnect(self) -> None:
        """Forget the robot. The next `step` may be given another."""
        self._pilot = None

    def step(self, robot: Robot, obstacle: str) -> None:
        """Stream what has been wished for. `obstacle` says why nothing may move, if that is so."""
        self.has_news.clear()
        try:
            self._pilot = self._pilot or Pilot(robot, self.clutch)
            self._shown = self._pilot.step(obstacle)
        except MpactError as error:
            self.clutch.block(plain_reason(str(error)))
            if self._pilot:
                self._pilot.give_up("")
