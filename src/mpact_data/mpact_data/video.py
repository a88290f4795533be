"""MP4 files from rendered frames."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path

import imageio_ffmpeg

from mpact_core.arrays import RgbImage
from mpact_core.errors import InputError
from mpact_core.files import atomic_path


def require_video_path(path: Path) -> None:
    """Refuse a destination that is no MP4 file."""
    if path.suffix.lower() != ".mp4" or path.is_dir():
        raise InputError(f"a video is written to an .mp4 file, which {path} is not")


def write_video(
    path: Path, frames: Iterable[RgbImage], fps: float, encoder_options: Sequence[str] = ()
) -> None:
    """Encode the frames as H.264, and write the file atomically."""
    require_video_path(path)
    remaining = iter(frames)
    first = next(remaining)
    with atomic_path(path) as draft:
        writer = imageio_ffmpeg.write_frames(
            str(draft),
            first.shape[1::-1],
            fps=fps,
            quality=7,
            macro_block_size=2,
            output_params=list(encoder_options),
        )
        with closing(writer):
            writer.send(None)
            for frame in chain([first], remaining):
                writer.send(frame.tobytes())
