"""The scenes. Metres; x forward and y left from the floor under the pelvis."""

from dataclasses import dataclass

import mujoco
import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bodies import STOCK_BODY, STOCK_CAMERA_MOUNT
from mpact_core.table import TABLETOP_TABLE_M
from mpact_sim_bridge.robot import robot_spec
from mpact_sim_bridge.settings import SceneName

BLOCK_COLOURS = {
    "red": (0.85, 0.1, 0.1, 1.0),
    "green": (0.1, 0.7, 0.15, 1.0),
    "blue": (0.1, 0.2, 0.85, 1.0),
}
BLOCK_SIZE_M = 0.05
TABLE_TOP_M = TABLETOP_TABLE_M[5]
_BLOCK_MASS_KG = 0.08
_BLOCK_AREA_M = ((0.28, -0.24), (0.38, -0.04))  # what the right hand reaches without leaning
_BLOCK_SPACING_M = 0.10  # any nearer, and the open fingers land on a neighbour
_OUT_OF_SIGHT_M = -20.0
TRAY_CENTRE_M = (0.30, 0.07)
TRAY_INSIDE_M, _TRAY_FLOOR_M = 0.13, 0.002

_STANDING_HEIGHT_M = 0.757
_STANDING_LEG_RAD = (-0.312, 0.0, 0.0, 0.669, -0.363, 0.0)
# Palm down above the table's right side, clear of the blocks.
_READY_RIGHT_ARM_RAD = (-0.664, -1.273, 0.188, 0.691, -0.226, -0.76, 0.744)


@dataclass(frozen=True)
class Layout:
    """Where one episode's blocks lie: the x, y, z and yaw of each one's base, by colour."""

    blocks: dict[str, Floats]

    @classmethod
    def random(cls, seed: int, *, for_training: bool = False) -> "Layout":
        """Training draws from a stream of its own, so no seed ever evaluates on what it saw."""
        rng = np.random.default_rng([int(for_training), seed])
        count = len(BLOCK_COLOURS)
        while True:
            centres_m = rng.uniform(*_BLOCK_AREA_M, size=(count, 2))
            gaps_m = np.linalg.norm(centres_m[:, None] - centres_m, axis=-1)
            if gaps_m[np.triu_indices(count, 1)].min() >= _BLOCK_SPACING_M:
                yaws_rad = rng.uniform(-np.pi, np.pi, count)
                poses = np.column_stack([centres_m, np.full(count, TABLE_TOP_M), yaws_rad])
                return cls(dict(zip(BLOCK_COLOURS, poses, strict=True)))

    def without(self, colour: str) -> "Layout":
        return self._moved(colour, _OUT_OF_SIGHT_M, list(BLOCK_COLOURS).index(colour), 0.0)

    def with_in_tray(self, colour: str, offset_m: Floats) -> "Layout":
        return self._moved(colour, *(TRAY_CENTRE_M + offset_m), TABLE_TOP_M + _TRAY_FLOOR_M)

    def qpos(self, colour: str) -> Floats:
        x, y, z, yaw = self.blocks[colour]
        return np.array([x, y, z + BLOCK_SIZE_M / 2, np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)])

    def _moved(self, colour: str, *base_m: float) -> "Layout":
        return Layout(self.blocks | {colour: np.array([*base_m, self.blocks[colour][3]])})


def standing_qpos(scene: SceneName) -> Floats:
    """Pelvis position, wxyz and all of g1.JOINTS at the start of an episode."""
    joint_rad = np.zeros(len(g1.JOINTS))
    joint_rad[g1.LEGS] = _STANDING_LEG_RAD * 2
    for side in g1.SIDES:
        joint_rad[g1.ARM[side]] = g1.HANGING_ARM_RAD[side]
    if scene == "tabletop":
        joint_rad[g1.limb_indices("right")] = _READY_RIGHT_ARM_RAD + g1.OPEN_PINCH_RAD
    return np.concatenate([[0, 0, _STANDING_HEIGHT_M, 1, 0, 0, 0], joint_rad])


def scene_spec(
    scene: SceneName,
    hands: g1.Hands,
    body: str = STOCK_BODY,
    camera_mount: tuple[float, ...] = STOCK_CAMERA_MOUNT,
) -> mujoco.MjSpec:
    spec = robot_spec(hands, body, camera_mount)
    _add_room(spec)
    if scene == "tabletop":
        _add_table(spec)
        _add_tray(spec)
        _add_blocks(spec)
    return spec


def _add_room(spec: mujoco.MjSpec) -> None:
    spec.add_texture(
        name="sky",
        type=mujoco.mjtTexture.mjTEXTURE_SKYBOX,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_GRADIENT,
        rgb1=[0.75, 0.82, 0.9],
        rgb2=[0.95, 0.95, 0.95],
        width=32,
        height=192,
    )
    spec.add_texture(
        name="tiles",
        type=mujoco.mjtTexture.mjTEXTURE_2D,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_CHECKER,
        rgb1=[0.42, 0.45, 0.5],
        rgb2=[0.5, 0.53, 0.58],
        width=64,
        height=64,
    )
    floor = spec.add_material(name="floor", texuniform=True, texrepeat=[2, 2])
    floor.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = "tiles"
    world = spec.worldbody
    world.add_geom(
        name="floor", type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], material="floor", group=2
    )
    light = world.add_light(
        dir=[-0.3, 0.2, -1], pos=[0, 0, 3], diffuse=[0.45] * 3, specular=[0] * 3
    )
    light.type = mujoco.mjtLightType.mjLIGHT_DIRECTIONAL
    spec.visual.headlight.ambient = [0.3] * 3
    spec.visual.headlight.diffuse = [0.35] * 3
    spec.visual.headlight.specular = [0] * 3
    # The near plane is a share of the extent, which would otherwise grow with the scene.
    spec.stat.extent = 2.0


def _add_box(spec: mujoco.MjSpec, low_m: Floats, high_m: Floats, rgba: list[float]) -> None:
    centre_m, half_size_m = (low_m + high_m) / 2, (high_m - low_m) / 2
    spec.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_BOX, pos=centre_m, size=half_size_m, rgba=rgba, group=2
    )


def _add_table(spec: mujoco.MjSpec) -> None:
    low_m, high_m = np.reshape(TABLETOP_TABLE_M, (2, 3))
    wood = [0.76, 0.66, 0.52, 1.0]
    _add_box(spec, low_m, high_m, wood)
    for y_m in (low_m[1] + 0.02, high_m[1] - 0.06):
        for x_m in (low_m[0] + 0.1, high_m[0] - 0.06):
            foot_m = np.array([x_m, y_m, 0.0])
            _add_box(spec, foot_m, foot_m + np.array([0.04, 0.04, low_m[2]]), wood)


def _add_tray(spec: mujoco.MjSpec) -> None:
    centre_m = np.array([*TRAY_CENTRE_M, TABLE_TOP_M])
    inner, outer = TRAY_INSIDE_M / 2, TRAY_INSIDE_M / 2 + 0.004
    for low_m, high_m in (
        ((-outer, -outer, 0), (outer, outer, _TRAY_FLOOR_M)),
        ((-outer, -outer, 0), (-inner, outer, 0.02)),
        ((inner, -outer, 0), (outer, outer, 0.02)),
        ((-outer, -outer, 0), (outer, -inner, 0.02)),
        ((-outer, inner, 0), (outer, outer, 0.02)),
    ):
        _add_box(spec, centre_m + low_m, centre_m + high_m, [0.3, 0.3, 0.32, 1.0])


def _add_blocks(spec: mujoco.MjSpec) -> None:
    for colour, rgba in BLOCK_COLOURS.items():
        block = spec.worldbody.add_body(name=colour)
        block.add_freejoint(name=colour)
        block.add_geom(
            name=colour,
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=[BLOCK_SIZE_M / 2] * 3,
            mass=_BLOCK_MASS_KG,
            rgba=rgba,
            condim=4,
            group=2,
        )
