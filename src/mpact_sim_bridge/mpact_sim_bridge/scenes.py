"""The scenes that have names, and how the robot stands in them at the start."""

import os
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np
from msgspec.structs import replace

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bodies import STOCK_BODY, STOCK_CAMERA_MOUNT
from mpact_core.errors import InputError
from mpact_planner.navigation.places import Places
from mpact_sim_bridge.errand_scenes import at_spot
from mpact_sim_bridge.objects.catalogue import ScannedObjects
from mpact_sim_bridge.random_scenes import random_scene, scene_rng
from mpact_sim_bridge.scene_description import SceneDescription, SceneObject, Table
from mpact_sim_bridge.scene_file import read_scene_file, scene_from_json
from mpact_sim_bridge.scene_model import describe_to_mujoco
from mpact_sim_bridge.scene_variation import varied
from mpact_sim_bridge.settings import ERRAND_PLACES, SCENES

BLOCK_COLOURS = ("red", "green", "blue")
BLOCK_SIZE_M = 0.05
TABLE_TOP_M = Table().height_m
_BLOCK_AREA_M = ((0.28, -0.24), (0.38, -0.04))  # what the right hand reaches without leaning
_BLOCK_SPACING_M = 0.10  # any nearer, and the open fingers land on a neighbour
_OUT_OF_SIGHT_M = -20.0
TRAY_CENTRE_M = (0.30, 0.07)
_TRAY_FLOOR_M = 0.002

_STANDING_HEIGHT_M, _HALF_STANCE_M = 0.757, 0.12
_STANDING_LEG_RAD = (-0.312, 0.0, 0.0, 0.669, -0.363, 0.0)
# Palm down above the table's right side, clear of the blocks.
_RAISED_RIGHT_ARM_RAD = (-0.664, -1.273, 0.188, 0.691, -0.226, -0.76, 0.744)


@dataclass(frozen=True)
class Layout:
    """Where one episode's blocks lie: the x, y, z and yaw of each one's base, by colour."""

    blocks: dict[str, Floats]

    @classmethod
    def random(cls, seed: int, *, for_training: bool = False) -> "Layout":
        """Anywhere in the right hand's reach, with room for the fingers between them."""
        rng = scene_rng(seed, for_training=for_training)
        count = len(BLOCK_COLOURS)
        while True:
            centres_m = rng.uniform(*_BLOCK_AREA_M, size=(count, 2))
            gaps_m = np.linalg.norm(centres_m[:, None] - centres_m, axis=-1)
            if gaps_m[np.triu_indices(count, 1)].min() >= _BLOCK_SPACING_M:
                yaws_rad = rng.uniform(-np.pi, np.pi, count)
                poses = np.column_stack([centres_m, np.full(count, TABLE_TOP_M), yaws_rad])
                return cls(dict(zip(BLOCK_COLOURS, poses, strict=True)))

    def without(self, colour: str) -> "Layout":
        """With one block far out of sight."""
        return self._moved(colour, _OUT_OF_SIGHT_M, BLOCK_COLOURS.index(colour), 0.0)

    def with_in_tray(self, colour: str, offset_m: Floats) -> "Layout":
        """With one block in the tray, so far from its middle."""
        return self._moved(colour, *(TRAY_CENTRE_M + offset_m), TABLE_TOP_M + _TRAY_FLOOR_M)

    def scene(self) -> SceneDescription:
        """The scene `tabletop`, with its blocks lying so."""
        blocks = [
            SceneObject(
                colour,
                tuple(pose[:3].tolist()),
                "block",
                yaw_deg=float(np.degrees(pose[3])),
                colour=colour,
            )
            for colour, pose in self.blocks.items()
        ]
        tray = SceneObject("tray", TRAY_CENTRE_M, "tray", colour=(0.3, 0.3, 0.32), fixed=True)
        return SceneDescription((Table(),), (*blocks, tray), right_arm="raised")

    def _moved(self, colour: str, *base_m: float) -> "Layout":
        return Layout(self.blocks | {colour: np.array([*base_m, self.blocks[colour][3]])})


def _everyday(seed: int) -> SceneDescription:
    """The same few things for every seed, each a little to one side or another."""
    rng = scene_rng(seed, for_training=False)
    things = (
        SceneObject("bowl", (0.35, 0.02), "bowl", colour="white"),
        SceneObject("apple", (0.34, -0.16), "apple"),
        SceneObject("lemon", (0.33, 0.19), "lemon"),
        SceneObject("blue cup", (0.36, -0.29), "cup", colour="blue"),
        SceneObject("banana", (0.54, -0.1), "banana"),
        SceneObject("green can", (0.48, 0.22), "can", colour="green"),
    )
    shifted = [
        replace(
            thing,
            position_m=tuple((rng.uniform(-0.012, 0.012, 2) + thing.position_m).tolist()),
            yaw_deg=rng.uniform(-180, 180),
        )
        for thing in things
    ]
    return SceneDescription((Table(height_m=0.76, grain=0.2),), tuple(shifted))


def _errand(seed: int) -> SceneDescription:
    """The everyday things on a desk, and their bowl on a shelf, at the places of ERRAND_PLACES."""
    everyday, places = _everyday(seed), Places(str(ERRAND_PLACES))
    desk, shelf = places.find("desk"), places.find("shelf")
    objects = [
        at_spot(thing, shelf if thing.name == "bowl" else desk) for thing in everyday.objects
    ]
    shelf_table = Table((0.43, 0.0), (0.45, 1.0), height_m=0.82, colour="#5a6e8c")
    tables = at_spot(everyday.tables[0], desk), at_spot(shelf_table, shelf)
    return SceneDescription(tables, tuple(objects))


def open_scene(scene: str, seed: int = 0) -> SceneDescription:
    """A scene by its name, from a file or JSON, or at random from a folder of scans."""
    if scene == "tabletop":
        return Layout.random(seed).scene()
    if scene == "everyday":
        return _everyday(seed)
    if scene == "errand":
        return _errand(seed)
    if scene == "random":
        return random_scene(seed).scene
    if scene == "flat":
        return SceneDescription()
    if scene.startswith("{"):
        return varied(scene_from_json(scene), seed)
    if scene and os.path.isdir(scene):  # noqa: PTH112  Path raises on a name that is too long
        return random_scene(seed, ScannedObjects(Path(scene))).scene
    if not os.path.isfile(scene):  # noqa: PTH113
        raise InputError(
            f"unknown scene {scene[:300]!r}; give a file, or one of: {', '.join(SCENES)}"
        )
    return varied(read_scene_file(Path(scene)), seed)


def standing_qpos(scene: str | SceneDescription) -> Floats:
    """Pelvis position, wxyz and all of g1.JOINTS at the start of an episode."""
    scene = open_scene(scene) if isinstance(scene, str) else scene
    joint_rad = np.zeros(len(g1.JOINTS))
    joint_rad[g1.LEGS] = _STANDING_LEG_RAD * 2
    for side in g1.SIDES:
        joint_rad[g1.ARM[side]] = g1.HANGING_ARM_RAD[side]
    if scene.right_arm == "raised":
        joint_rad[g1.limb_indices("right")] = _RAISED_RIGHT_ARM_RAD + g1.OPEN_PINCH_RAD
    # The soles lie flat on a slope, and the uphill foot starts on it.
    ahead_rad, left_rad = np.radians(scene.floor.slope_deg)
    joint_rad[g1.LEGS] += (0.0, 0.0, 0.0, 0.0, -ahead_rad, left_rad) * 2
    height_m = _STANDING_HEIGHT_M + _HALF_STANCE_M * abs(np.tan(left_rad))
    return np.concatenate([[0, 0, height_m, 1, 0, 0, 0], joint_rad])


def scene_spec(
    scene: str,
    hands: g1.Hands,
    body: str = STOCK_BODY,
    camera_mount: tuple[float, ...] = STOCK_CAMERA_MOUNT,
) -> mujoco.MjSpec:
    """The robot, with all its triangles, in the scene of this name."""
    return describe_to_mujoco(open_scene(scene), hands, body, camera_mount, detailed=True)
