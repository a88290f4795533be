"""Which of a policy's keys holds which of the robot's numbers, in observations and in actions."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from PIL import Image, ImageOps

from mpact.vla.wire import BadReply
from mpact_core import g1
from mpact_core.arrays import Floats, RgbImage
from mpact_core.errors import InputError, require_choice
from mpact_core.hand import HandState
from mpact_core.rotations import matrix_from_rotvec, rotvec_from_matrix
from mpact_core.targets import MAX_CHUNK_ROWS, HandTarget, TargetChunk, Targets
from mpact_core.yaml_file import reading_yaml

Part = str | Annotated[int, msgspec.Meta(ge=1, le=1000)]  # a name, or so many unused numbers
Pixels = Annotated[int, msgspec.Meta(ge=1, le=4096)]

_OPEN_M, _CLOSED_M = 0.11, -0.04  # the aperture of a gripper at 0 and at 1
_STANDING_BELOW = 0.05  # a policy's velocity is never quite zero, and the robot would march
_JOINT_GROUPS = {
    "left_leg": g1.JOINTS[g1.LEGS][:6],
    "right_leg": g1.JOINTS[g1.LEGS][6:],
    "waist": g1.JOINTS[g1.WAIST],
    **{f"{side}_arm": g1.JOINTS[g1.ARM[side]] for side in g1.SIDES},
    **{f"{side}_hand": g1.JOINTS[g1.HAND[side]] for side in g1.SIDES},
    **{f"{side}_hand_index_first": tuple(sorted(g1.JOINTS[g1.HAND[side]])) for side in g1.SIDES},
}
_OF_EACH_HAND = {"position": 3, "rotvec": 3, "aperture": 1, "gripper": 1}
_STATE_SIZES = {
    **dict.fromkeys(g1.JOINTS, 1),
    **{f"{side}_{name}": size for side in g1.SIDES for name, size in _OF_EACH_HAND.items()},
    "height": 1,
}
_ACTION_SIZES = _STATE_SIZES | {"velocity": 3}


@dataclass(frozen=True, eq=False)
class Observation:
    """The robot at one time."""

    time_s: float
    joint_rad: Mapping[str, float]
    hands: Mapping[g1.Side, HandState]
    height_m: float
    image: RgbImage | None


class ImageKey(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How the head camera's image is sent."""

    size: tuple[Pixels, Pixels] | None = None  # width and height; it is fitted in, with black bars
    channels_first: bool = False

    def prepared(self, image: RgbImage) -> RgbImage:
        """The image as the policy wants it."""
        if self.size:
            fitted = ImageOps.pad(Image.fromarray(image), self.size, Image.Resampling.BILINEAR)
            image = np.asarray(fitted)
        return image.transpose(2, 0, 1) if self.channels_first else image


class KeyMapping(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """For each key of a policy, the parts that its vector is made of, in order."""

    rate_hz: Annotated[float, msgspec.Meta(ge=1, le=200)]  # of a chunk's actions
    actions: dict[str, list[Part]]
    state: dict[str, list[Part]] = {}
    images: dict[str, ImageKey] = {}
    instruction: str = "prompt"

    def __post_init__(self) -> None:
        for parts in self.state.values():
            _sized(parts, _STATE_SIZES)
        named = [
            name
            for parts in self.actions.values()
            for name, _ in _sized(parts, _ACTION_SIZES)
            if name
        ]
        if len(set(named)) != len(named):
            raise InputError("the actions name a part twice")
        for group in (f"{side}_{limb}" for side in g1.SIDES for limb in ("arm", "hand")):
            if 0 < len(set(named) & set(_JOINT_GROUPS[group])) < len(_JOINT_GROUPS[group]):
                raise InputError(f"the actions must have all joints of the {group}, or none")
        chunk = _targets({name: np.zeros((1, _ACTION_SIZES[name])) for name in named}, 1)
        if not TargetChunk.of(chunk).rows:
            raise InputError("the actions name nothing that can be streamed")

    @classmethod
    def load(cls, path: Path) -> "KeyMapping":
        """Read a YAML file."""
        with reading_yaml(path) as document:
            try:
                return msgspec.convert(document, cls)
            except msgspec.ValidationError as error:
                raise InputError(str(error)) from None

    def state_vector(self, key: str, observation: Observation) -> Floats:
        """What one of the state's keys holds."""
        known: dict[str, object] = {**observation.joint_rad, "height": observation.height_m}
        for side, hand in observation.hands.items():
            known[f"{side}_position"] = hand.position_m
            known[f"{side}_rotvec"] = rotvec_from_matrix(hand.rotation)
            known[f"{side}_aperture"] = aperture_m = np.nan_to_num(hand.aperture_m)
            known[f"{side}_gripper"] = np.interp(aperture_m, [_CLOSED_M, _OPEN_M], [1, 0])
        parts = _sized(self.state[key], _STATE_SIZES)
        values = [np.ravel(np.array(known[name] if name else [0] * size)) for name, size in parts]
        return np.concatenate(values).astype(np.float32)

    def targets(self, actions: Mapping[str, Floats]) -> list[Targets]:
        """A chunk from (steps, numbers) for each key, or a BadReply that says why there is none."""
        columns: dict[str, Floats] = {}
        for key, rows in actions.items():
            parts = _sized(self.actions[key], _ACTION_SIZES)
            sizes = [size for _, size in parts]
            if not rows.size:
                raise BadReply(f"the reply's {key} is empty")
            if rows.ndim != 2 or rows.shape[1] != sum(sizes) or len(rows) > MAX_CHUNK_ROWS:
                raise BadReply(
                    f"the reply's {key} has shape {rows.shape}, not (steps, {sum(sizes)}); "
                    "a mapping file says what its numbers are"
                )
            for (name, _), values in zip(parts, np.hsplit(rows, np.cumsum(sizes)), strict=False):
                columns[name] = values
        steps = {len(rows) for rows in actions.values()}
        if len(steps) != 1:
            raise BadReply("the reply's actions differ in length")
        return _targets(columns, steps.pop())


def _sized(parts: list[Part], sizes: Mapping[str, int]) -> list[tuple[str, int]]:
    """Each part's name and size, with groups as their joints. Unused numbers have no name."""
    sized: list[tuple[str, int]] = []
    for part in parts:
        if isinstance(part, int):
            sized.append(("", part))
        elif part in _JOINT_GROUPS:
            sized += [(joint, 1) for joint in _JOINT_GROUPS[part]]
        else:
            if part not in g1.JOINTS:
                others = (name for name in sizes if name not in g1.JOINTS)
                require_choice("part", part, [*_JOINT_GROUPS, *others])
            sized.append((part, sizes[part]))
    if not sized:
        raise InputError("a key needs one part or more")
    return sized


def _targets(columns: Mapping[str, Floats], steps: int) -> list[Targets]:
    """The legs and the waist are left out: they keep the balance."""

    def at(step: int) -> Targets:
        row = {name: values[step] for name, values in columns.items()}
        velocity = row.get("velocity")
        if velocity is not None and np.abs(velocity).max() < _STANDING_BELOW:
            velocity = np.zeros(3)
        return Targets(
            left=_hand(row, "left"),
            right=_hand(row, "right"),
            left_joints_rad=_joints_rad(row, "left_arm"),
            right_joints_rad=_joints_rad(row, "right_arm"),
            left_fingers_rad=_joints_rad(row, "left_hand"),
            right_fingers_rad=_joints_rad(row, "right_hand"),
            velocity=velocity,
            height_m=float(row["height"][0]) if "height" in row else None,
        )

    return [at(step) for step in range(steps)]


def _hand(row: Mapping[str, Floats], side: g1.Side) -> HandTarget:
    rotvec_rad, aperture_m = row.get(f"{side}_rotvec"), row.get(f"{side}_aperture")
    if (gripper := row.get(f"{side}_gripper")) is not None:
        aperture_m = np.interp(gripper, [0, 1], [_OPEN_M, _CLOSED_M])
    return HandTarget(
        row.get(f"{side}_position"),
        None if rotvec_rad is None else matrix_from_rotvec(rotvec_rad),
        None if aperture_m is None else float(aperture_m[0]),
    )


def _joints_rad(row: Mapping[str, Floats], group: str) -> Floats | None:
    joints = _JOINT_GROUPS[group]
    return np.concatenate([row[joint] for joint in joints]) if joints[0] in row else None
