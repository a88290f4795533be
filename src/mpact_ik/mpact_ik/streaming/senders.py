"""Who streams: one sender at a time, and one that has lost the body must pause to get it back."""

from collections.abc import Callable

from mpact_core.results import CANCELLED
from mpact_core.targets import TargetChunk
from mpact_ik.planner import ArmPlanner
from mpact_ik.streaming.arms import StreamedArms
from mpact_ik.streaming.detours import Detours
from mpact_ik.streaming.stream import Stream
from mpact_ik.streaming.surroundings import Sight, StreamSurroundings

TAKEN_OVER = "another stream took over"
_REMEMBERED_SENDERS = 16


class Senders:
    """Gives each sender's targets to its stream. `start` must run a new stream's `follow`."""

    def __init__(
        self, planner: ArmPlanner, sight: Sight, start: Callable[[str, Stream], None]
    ) -> None:
        self._planner, kinematics, settings = planner, planner.kinematics, planner.settings
        self._surroundings = StreamSurroundings(kinematics, settings, sight)
        self._arms = StreamedArms(kinematics, settings, self._surroundings.gaps)
        self._start = start
        self.streams: dict[str, Stream] = {}  # each recent sender's last

    def receive(self, sender: str, chunk: TargetChunk, now_s: float) -> Stream:
        """The stream that the targets belong to. If it has lost the body, they are ignored.

        Targets that cannot be followed raise an InputError, and disturb nobody.
        """
        last = self.streams.get(sender)
        if last and not (last.result.is_over or last.interruption):
            last.add(chunk, now_s)
            return last
        # Or else a stream would undo a stop, and take an arm straight back from a newer command.
        if last and not last.result.success and not last.sender.has_paused(now_s):
            last.sender.hear(chunk, now_s)
            return last
        stream = Stream(self._arms, self._surroundings, Detours(self._planner))
        stream.add(chunk, now_s)
        for other in self.streams.values():
            other.interrupt(TAKEN_OVER)
        self.streams.pop(sender, None)
        self.streams = dict([*self.streams.items(), (sender, stream)][-_REMEMBERED_SENDERS:])
        self._start(sender, stream)
        return stream

    def end(self, sender: str, reason: str = CANCELLED) -> None:
        """End a sender's stream. Its next targets begin a new one, without a pause."""
        if stream := self.streams.pop(sender, None):
            stream.interrupt(reason)
