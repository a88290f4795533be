"""This program's stream of targets to a running stack."""

from mpact_msgs import msg

from mpact_core.results import CANCELLED, StreamResult
from mpact_core.targets import PauseWatch, TargetChunk
from mpact_node import interface
from mpact_node.client import StackClient
from mpact_node.target_messages import NO_STREAM, to_targets_message

_NODE_GONE = "the node that follows streams has gone; see why with: mpact status"


class RosStream:
    """Publishes targets, and keeps a result up to date with what the IK node says of them."""

    def __init__(self, client: StackClient, name: str) -> None:
        self._client, self._name, self._ends = client, name, 0
        self._serial = 0  # of the last targets sent
        self._result: StreamResult | None = None
        self._sending = PauseWatch()
        self._has_lost_the_body = False
        self._targets = interface.TARGETS.publisher(client)
        interface.STREAM_STATUS.subscribe(client, self._on_status)
        client.wait(self._targets.get_subscription_count, "the IK node")

    def send(self, chunk: TargetChunk, now_s: float) -> StreamResult:
        """Publish targets, unless the stream has lost the body and has not paused since."""
        may_begin = self._sending.has_paused(now_s) or not self._has_lost_the_body
        self._sending.hear(chunk, now_s)
        result = self._result
        if not result or (result.is_over and may_begin):
            self.end()
            result = self._result = StreamResult("stream")
        if not result.is_over:
            self._serial += 1
            self._targets.publish(to_targets_message(chunk, self._sender, self._serial))
        self.check()
        return result

    def end(self) -> None:
        """End the stream, if there is one."""
        if self._result:
            self._targets.publish(msg.Targets(sender=self._sender, end=True))
            if not self._result.is_over:
                self._result.end(CANCELLED, success=False)
            self._result, self._ends = None, self._ends + 1
            self._has_lost_the_body = False

    @property
    def is_open(self) -> bool:
        """Whether a stream has begun, and is not known to be over."""
        return bool(self._result and not self._result.is_over)

    def check(self) -> None:
        """End the result if nobody is left to tell how the stream ends."""
        result = self._result
        if result and not (result.is_over or self._targets.get_subscription_count()):
            self._has_lost_the_body = True
            result.end(_NODE_GONE, success=False)

    @property
    def _sender(self) -> str:
        """Each stream has a name of its own, so news of an earlier one is never taken for its."""
        return f"{self._name}/{self._ends}"

    def _on_status(self, status: msg.StreamStatus) -> None:
        result = self._result
        if result and not result.is_over and status.sender == self._sender:
            result.hindrances = dict(zip(status.hindered, status.hindrances, strict=False))
            # Targets that crossed the news of a quiet end begin a stream again, which moves on.
            is_outdated = status.success and status.serial != self._serial
            if status.is_over and not is_outdated:
                self._has_lost_the_body = not status.success and status.number != NO_STREAM
                result.end(status.reason, success=status.success)
