"""A folder of demonstrations: one npz file an episode (docs/formats.md)."""

import io
from collections.abc import Mapping
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any, get_args

import numpy as np
from PIL import Image

from mpact_core import g1
from mpact_core.arrays import Flags, Floats, RgbImage, finite_array
from mpact_core.bodies import BODIES, STOCK_BODY
from mpact_core.bundle import Domain
from mpact_core.camera import CameraFrame, Intrinsics
from mpact_core.errors import InputError, require_choice
from mpact_core.files import NPZ_ERRORS, atomic_path
from mpact_core.hand import STATE_SIZE, HandState

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class MountedCamera:
    """The camera that took an episode's images, at their size."""

    intrinsics: Intrinsics
    torso_from_camera: Floats  # (4, 4): the pose of its optical frame


@dataclass(frozen=True, eq=False)
class BaseMotion:
    """The pelvis at every frame, in the odom frame."""

    position_m: Floats  # (frames, 3)
    quat_wxyz: Floats  # (frames, 4)


@dataclass(frozen=True, eq=False)
class DepthImage:
    """Depth that is aligned to a colour image, and where the camera was."""

    png: bytes  # 16 bits: millimetres along the optical axis, and 0 for none
    odom_from_camera: Floats  # (4, 4)


@dataclass(frozen=True)
class Episode:
    """A demonstration. With an instruction, the task is done at the last frame.

    `measured` and `commanded` are the busier hand in the torso's frame; `joint_rad` has both.
    """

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
    base: BaseMotion | None = None
    depths: Mapping[int, DepthImage] = field(default_factory=dict)  # at some of `image_frames`
    hands: g1.Hands = "dex3"
    body: str = STOCK_BODY

    @property
    def image_frames(self) -> list[int]:
        """The frames that have an image, in order."""
        return sorted(self.pngs)

    def image(self, frame: int) -> RgbImage:
        """The image at one of `image_frames`."""
        return decode_image(self.pngs[frame])

    def camera_frame(self, frame: int) -> CameraFrame:
        """Colour, depth and the camera's pose at one of the frames of `depths`."""
        assert self.camera, "an episode with depth names its camera"
        colour, depth = self.image(frame), self.depths[frame]
        depth_m = _decode_depth(depth.png)
        if depth_m.shape != colour.shape[:2]:
            raise InputError(f"the depth at frame {frame} has another size than the colour")
        return CameraFrame(
            colour,
            depth_m,
            self.camera.intrinsics,
            depth.odom_from_camera,
            round(frame / self.fps * 1e9),
            self.camera.torso_from_camera,
        )

    def save(self, path: Path) -> None:
        """Write the episode atomically."""
        optional: dict[str, Any] = {}
        if self.joint_rad is not None:
            optional["joint_rad"] = self.joint_rad.astype(np.float32)
        if self.camera:
            optional["intrinsics"] = astuple(self.camera.intrinsics)
            optional["torso_from_camera"] = self.camera.torso_from_camera
        if self.base:
            optional["pelvis_position_m"] = self.base.position_m.astype(np.float32)
            optional["pelvis_quat_wxyz"] = self.base.quat_wxyz.astype(np.float32)
        if self.depths:
            optional["depth_frames"] = np.array(list(self.depths), dtype=np.int64)
            optional["odom_from_camera"] = [one.odom_from_camera for one in self.depths.values()]
            optional |= _joined("depth", [one.png for one in self.depths.values()])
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
                hands=self.hands,
                body=self.body,
                **_joined("png", list(self.pngs.values())),
                **optional,
            )

    @classmethod
    def load(cls, path: Path) -> "Episode":
        """Read an episode, or raise an InputError that names the file."""
        try:
            # Of anything but an archive, np.load would advise unpickling it.
            with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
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
                hands: Any = str(stored.get("hands", "dex3"))
                body = str(stored.get("body", STOCK_BODY))
                require_choice("hands", hands, g1.HANDS)
                require_choice("body", body, BODIES)
                return cls(
                    str(stored["instruction"].item()),
                    stored["side"].item(),
                    stored["domain"].item(),
                    float(stored["fps"]),
                    HandState.from_vector(finite_array("measured", stored["measured"], shape)),
                    HandState.from_vector(finite_array("commanded", stored["commanded"], shape)),
                    imitate,
                    dict(zip(image_frames.tolist(), _parted("png", stored), strict=True)),
                    bool(stored.get("declined", False)),
                    joint_rad,
                    _stored_camera(stored),
                    _stored_base(stored, len(imitate)),
                    _stored_depths(stored),
                    hands,
                    body,
                )
        except (InputError, *NPZ_ERRORS) as error:
            raise InputError(f"{path} is not a readable episode: {error}") from error


def _joined(name: str, files: list[bytes]) -> dict[str, Any]:
    sizes = np.array(list(map(len, files)), dtype=np.int64)
    return {f"{name}_sizes": sizes, f"{name}_bytes": np.frombuffer(b"".join(files), np.uint8)}


def _parted(name: str, stored: Mapping[str, Any]) -> list[bytes]:
    parts = np.split(stored[f"{name}_bytes"], stored[f"{name}_sizes"].cumsum())[:-1]
    return [part.tobytes() for part in parts]


def _stored_base(stored: Mapping[str, Any], frames: int) -> BaseMotion | None:
    if "pelvis_position_m" not in stored:
        return None
    position_m = finite_array("pelvis_position_m", stored["pelvis_position_m"], (frames, 3))
    quat_wxyz = finite_array("pelvis_quat_wxyz", stored["pelvis_quat_wxyz"], (frames, 4))
    if not np.allclose(np.linalg.norm(quat_wxyz, axis=1), 1, atol=0.01):
        raise InputError("pelvis_quat_wxyz holds a quaternion that is not of unit length")
    return BaseMotion(position_m, quat_wxyz)


def _stored_depths(stored: Mapping[str, Any]) -> dict[int, DepthImage]:
    if "depth_frames" not in stored:
        return {}
    frames = stored["depth_frames"]
    if "intrinsics" not in stored or not np.isin(frames, stored["image_frames"]).all():
        raise InputError("its depth lacks the colour images or the intrinsics that go with it")
    poses = finite_array("odom_from_camera", stored["odom_from_camera"], (frames.size, 4, 4))
    parts = zip(frames.tolist(), _parted("depth", stored), poses, strict=True)
    return {frame: DepthImage(png, pose) for frame, png, pose in parts}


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


def encode_depth(depth_m: Floats) -> bytes:
    """A PNG file of whole millimetres."""
    file = io.BytesIO()
    depth_mm = np.rint(1000 * np.nan_to_num(depth_m, posinf=0)).clip(0, 65535).astype(np.uint16)
    Image.fromarray(depth_mm).save(file, "PNG", compress_level=1)
    return file.getvalue()


def _decode_depth(file: bytes) -> Floats:
    try:
        return np.asarray(Image.open(io.BytesIO(file)), np.float32) / 1000
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"a depth image is damaged: {error}") from error


def decode_image(file: bytes) -> RgbImage:
    """The picture in a PNG or JPEG file."""
    try:
        return np.asarray(Image.open(io.BytesIO(file)).convert("RGB"))
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"an image is damaged: {error}") from error
