"""The recorder node: always on, and never in the way of the others."""

import json
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from mpact_core.bundle import Bundle
from mpact_node import interface
from mpact_node.node import StackNode, run_node
from mpact_tools.recording import RecordingWriter
from mpact_tools.settings import RecorderSettings

_TOPICS = {
    interface.ROBOT_STATE: interface.RECENT,
    interface.JOINT_COMMAND: interface.RECENT,
    interface.REFERENCE: interface.RECENT,
    interface.STATUS: None,
    interface.DECISION: interface.KEPT,  # the first may precede discovery
    interface.HAND_STEP_DECISION: interface.KEPT,
    interface.CONTEXT_IMAGE: None,
    interface.DIAGNOSTICS: None,
}
_RETRY_S = 5.0


class RecorderNode(StackNode):
    """Writes the stack's topics to MCAP files, and says in the diagnostics whether it can."""

    def __init__(self) -> None:
        super().__init__("recorder")
        self._settings = settings = self.declare_settings(RecorderSettings)
        tracker = Bundle.load(Path(settings.tracker), "tracker")
        metadata = {"settings": json.dumps(asdict(settings)), "tracker": tracker.id}
        self._recording = RecordingWriter(
            Path(settings.recordings),
            int(settings.max_recordings_mb * 1e6),
            metadata,
            real_robot=settings.real_robot,
        )
        self._problem, self._retry_s = "", 0.0
        for topic, qos in _TOPICS.items():
            topic.subscribe(self, partial(self._write, topic), qos, raw=True)
        self._diagnostics = interface.DIAGNOSTICS.publisher(self)
        self.every(1.0, self._report)

    def close(self) -> None:
        """Finish the open file first."""
        self._guarded(self._recording.close)
        super().close()

    def _write(self, topic: interface.Topic, data: bytes) -> None:
        if time.monotonic() >= self._retry_s:
            name = "/" + topic.name.removeprefix("/")
            self._guarded(lambda: self._recording.write(name, topic.type, data, time.time_ns()))

    def _guarded(self, write: Callable[[], None]) -> None:
        try:
            write()
            self._problem = ""
        except OSError as error:
            self._recording.abandon()
            self._problem, self._retry_s = f"not recording: {error}", time.monotonic() + _RETRY_S
            print(f"recorder: {self._problem}", flush=True)

    def _report(self) -> None:
        level = DiagnosticStatus.ERROR if self._problem else DiagnosticStatus.OK
        entry = DiagnosticStatus(
            name="recorder", level=level, message=self._problem or self._settings.recordings
        )
        self._diagnostics.publish(DiagnosticArray(status=[entry]))


def main() -> None:
    """Run the node."""
    run_node(RecorderNode)


if __name__ == "__main__":
    main()
