"""A recording's images, by frame. Nothing is read or decoded until it is asked for."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import imageio_ffmpeg
import numpy as np

from mpact_core.errors import InputError
from mpact_data.episodes import encode_png
from mpact_data.hands.options import OptionError

_SEEK_BEYOND_FRAMES = 60  # nearer frames are reached sooner by decoding on


class LazyImages(Mapping[int, bytes]):
    """`read` turns a frame's entry in `places` into the bytes of an image file."""

    def __init__(self, places: Mapping[int, Any], read: Callable[[Any], bytes]) -> None:
        self._places, self._read = places, read

    def __getitem__(self, frame: int) -> bytes:
        return self._read(self._places[frame])

    def __contains__(self, frame: object) -> bool:
        return frame in self._places

    def __iter__(self) -> Iterator[int]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


def chosen_camera(cameras: Sequence[str], wanted: str | None) -> str | None:
    """The one that the user names; otherwise the first that is not on a wrist."""
    if wanted is None or not cameras:
        return min(cameras, key=lambda name: "wrist" in name.lower(), default=None)
    for name in cameras:
        if wanted in (name, name.rpartition(".")[2]):
            return name
    raise OptionError(f"there is no camera {wanted!r}; the choices are: {', '.join(cameras)}")


def image_files(folder: Path, names: Iterable[str | None]) -> LazyImages:
    """Data sets are often copied without their images, so those that are absent are left out."""
    paths = {frame: folder / name.replace("\\", "/") for frame, name in enumerate(names) if name}
    present = {frame: path for frame, path in paths.items() if path.is_file()}
    return LazyImages(present, Path.read_bytes)


def video_frames(path: Path, times_s: Mapping[int, float]) -> LazyImages:
    """The frames of a video at these times into it; none if the file is absent."""
    return LazyImages(times_s if path.is_file() else {}, _Video(path).png_at)


class _Video:
    """Keeps ffmpeg running between frames, since most callers walk forwards."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._frames: Iterator[Any] = iter(())
        self._header: dict[str, Any] = {}
        self._frame, self._pixels = -1, b""

    def png_at(self, time_s: float) -> bytes:
        try:
            if not self._header:
                self._start(0)
            wanted = round(time_s * self._header["fps"])
            if not 0 <= wanted - self._frame <= _SEEK_BEYOND_FRAMES:
                self._start(wanted)
            while self._frame < wanted:
                self._pixels = next(self._frames)
                self._frame += 1
        except (OSError, RuntimeError, StopIteration) as error:
            self._header = {}
            raise InputError(f"{self._path} has no readable frame at {time_s:.2f} s") from error
        width, height = self._header["size"]
        return encode_png(np.frombuffer(self._pixels, np.uint8).reshape(height, width, 3))

    def _start(self, frame: int) -> None:
        seek = ["-ss", f"{(frame - 0.25) / self._header['fps']:.6f}"] if frame else []
        self._frames = imageio_ffmpeg.read_frames(str(self._path.absolute()), input_params=seek)
        self._header = next(self._frames)
        self._frame = frame - 1
