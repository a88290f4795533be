"""A folder of demonstrations: one npz file an episode (docs/formats.md)."""

import io
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np
from PIL import Image

from mpact_core import g1
from mpact_core.arrays import Flags, Floats, RgbImage, finite_array
from mpact_core.bundle import Domain
from mpact_core.camera import Intrinsics
from mpact_core.errors import InputError, require_choice
from mpact_core.files import NPZ_ERRORS, atomic_path
from mpact_core.hand import STATE_SIZE, HandState

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class MountedCamera:
    """The camera that took an episode's images, at their size."""

    intrinsics: Intrinsics
    torso_from_camera: Floats  # (4, 4): the pose of its optical frame


@dataclass(frozen=True)
class Episode:
    """One hand in the torso's frame. With an instruction, the task is done at the last frame."""

    instruction: str  # empty for play
    side: g1.Side
    domain: Domain
    fps: float
    measured: HandState
    commanded: HandState
    imitate: Flags  # false where the hand was moved off course on purpose
    pngs: Mapping[int, bytes]  # the head camera, at some of the frames; JPEG files do too
    declined: bool = False  # the instruction names something that is not there
    joint_rad: Floats | None = None  # (frames, 2, 43): measured and commanded, where they are known
    camera: MountedCamera | None = None

    @property
    def image_frames(self) -> list[int]:
        """The frames that have an image, in order."""
        return sorted(self.pngs)

    def image(self, frame: int) -> RgbImage:
        """The image at one of `image_frames`."""
        return decode_image(self.pngs[frame])

    def save(self, path: Path) -> None:
        """Write the episode atomically."""
        files = list(self.pngs.values())
        optional: dict[str, Any] = {}
        if self.joint_rad is not None:
            optional["joint_rad"] = self.joint_rad.astype(np.float32)
        if self.camera:
            optional["intrinsics"] = astuple(self.camera.intrinsics)
            optional["torso_from_camera"] = self.camera.torso_from_camera
        with atomic_path(path) as draft:
            np.savez(
                draft,
                format_version=FORMAT_VERSION,
                instruction=self.instruction,
                side=self.side,
                domain=self.domain,
                fps=self.fps,
                measured=self.measured.vector().astype(np.float32),
                commanded=self.commanded.vector().astype(np.float32),
                imitate=self.imitate,
                declined=self.declined,
                image_frames=np.array(list(self.pngs), dtype=np.int64),
                png_sizes=np.array(list(map(len, files)), dtype=np.int64),
                png_bytes=np.frombuffer(b"".join(files), np.uint8),
                **optional,
            )

    @classmethod
    def load(cls, path: Path) -> "Episode":
        """Read an episode, or raise an InputError that names the file."""
        try:
            with np.load(path) as stored:
                require_choice("format version", int(stored["format_version"]), [FORMAT_VERSION])
                require_choice("side", stored["side"].item(), g1.SIDES)
                require_choice("domain", stored["domain"].item(), get_args(Domain))
                imitate, image_frames = stored["imitate"].astype(bool), stored["image_frames"]
                shape, joint_rad = (*imitate.shape, STATE_SIZE), stored.get("joint_rad")
                if joint_rad is not None:
                    joint_rad = finite_array(
                        "joint_rad", joint_rad, (len(imitate), 2, len(g1.JOINTS))
                    )
                if not np.isin(image_frames, np.arange(len(imitate))).all():
                    raise InputError("image_frames names a frame that it does not have")
                pngs = np.split(stored["png_bytes"], stored["png_sizes"].cumsum())[:-1]
                return cls(
                    str(stored["instruction"].item()),
                    stored["side"].item(),
                    stored["domain"].item(),
                    float(stored["fps"]),
                    HandState.from_vector(finite_array("measured", stored["measured"], shape)),
                    HandState.from_vector(finite_array("commanded", stored["commanded"], shape)),
                    imitate,
                    dict(zip(image_frames.tolist(), map(bytes, pngs), strict=True)),
                    bool(stored.get("declined", False)),
                    joint_rad,
                    _stored_camera(stored),
                )
        except (InputError, *NPZ_ERRORS) as error:
            raise InputError(f"{path} is not a readable episode: {error}") from error


def _stored_camera(stored: Mapping[str, Any]) -> MountedCamera | None:
    if "intrinsics" not in stored:
        return None
    intrinsics = Intrinsics(*finite_array("intrinsics", stored["intrinsics"], (4,)).tolist())
    if min(intrinsics.fx, intrinsics.fy) <= 0:
        raise InputError("its focal lengths are not positive")
    pose = finite_array("torso_from_camera", stored["torso_from_camera"], (4, 4))
    return MountedCamera(intrinsics, pose)


def encode_png(image: RgbImage) -> bytes:
    """A PNG file, compressed lightly so that it is quick."""
    file = io.BytesIO()
    Image.fromarray(image).save(file, "PNG", compress_level=3)
    return file.getvalue()


def decode_image(file: bytes) -> RgbImage:
    """The picture in a PNG or JPEG file."""
    try:
        return np.asarray(Image.open(io.BytesIO(file)).convert("RGB"))
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"an image is damaged: {error}") from error
