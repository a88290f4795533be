"""The head camera's pictures for an operator, each as soon as it exists."""

import threading

from mpact_core.arrays import RgbImage


class CameraFeed:
    """Keeps the newest image only, so a slow link skips pictures and never falls behind."""

    def __init__(self) -> None:
        self._image: RgbImage | None = None
        self._stamp_ns: int | None = None
        self._changed = threading.Condition()

    def add(self, stamp_ns: int, image: RgbImage) -> None:
        """Take an image from the robot. One that is merely sent again is not new."""
        with self._changed:
            if stamp_ns != self._stamp_ns:
                self._image, self._stamp_ns = image, stamp_ns
                self._changed.notify_all()

    def after(self, shown: RgbImage | None, timeout_s: float) -> RgbImage | None:
        """The newest image, once it is another than `shown`; None if that takes too long."""
        with self._changed:
            is_new = self._changed.wait_for(lambda: self._image is not shown, timeout_s)
            return self._image if is_new else None
