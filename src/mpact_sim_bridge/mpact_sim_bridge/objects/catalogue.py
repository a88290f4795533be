"""What random scenes are made of: generated objects, or a folder of scans."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Protocol

import msgspec
import numpy as np

from mpact_core.errors import InputError, require_choice
from mpact_data.csv_text import CsvRow, split_csv
from mpact_data.text_files import read_text
from mpact_sim_bridge.objects.generated import KINDS, Role
from mpact_sim_bridge.objects.mesh_files import mesh_shape
from mpact_sim_bridge.objects.shape import Mesh, Shape, rgb_of
from mpact_sim_bridge.scene_description import SceneObject

BUILTIN = "builtin"
_DENSITY_KG_M3 = 300.0  # of the box round a mesh whose mass is not given
_SIZE_RANGE_M = (0.002, 10.0)
_MAX_INDEX_BYTES = 1_000_000


@lru_cache(maxsize=256)
def _shape(unplaced: SceneObject, usual: Shape | None) -> Shape:
    if usual is None:
        kind = KINDS[str(unplaced.shape)]
        usual = kind.build(rgb_of(unplaced.colour or kind.colours[0]))
    elif unplaced.colour is not None:
        paint = rgb_of(unplaced.colour)
        plain = [Mesh(mesh.vertices_m, mesh.faces, paint) for mesh in usual.meshes]
        usual = Shape(plain, usual.hulls_m)
    size_m = np.array(unplaced.size_m or usual.size_m) * unplaced.scale
    if not _SIZE_RANGE_M[0] <= size_m.min() <= size_m.max() <= _SIZE_RANGE_M[1]:
        sides = " x ".join(f"{side_m:.3g}" for side_m in size_m)
        raise InputError(
            f"{unplaced.name} measures {sides} m, and each side must be from 2 mm to 10 m; "
            "a mesh in millimetres needs `scale: 0.001`"
        )
    return usual.fitted(size_m)


def shape_of(thing: SceneObject) -> Shape:
    """An object's shape about the middle of the box round it, before its yaw."""
    unplaced = msgspec.structs.replace(thing, position_m=(0.0, 0.0), yaw_deg=0.0)
    if thing.mesh is not None:
        return _shape(unplaced, mesh_shape(Path(thing.mesh), hollow=thing.hollow))
    require_choice("shape", thing.shape, KINDS)
    return _shape(unplaced, None)


def mass_of(thing: SceneObject) -> float:
    """In kilograms: as given, or else as is usual for its kind and size."""
    if thing.mass_kg is not None:
        return thing.mass_kg
    volume_m3 = float(shape_of(thing).size_m.prod())
    if thing.shape is None:
        return _DENSITY_KG_M3 * volume_m3
    usual = SceneObject(thing.shape, (0.0, 0.0), thing.shape)
    return KINDS[thing.shape].mass_kg * volume_m3 / float(shape_of(usual).size_m.prod())


class Catalogue(Protocol):
    """A source of random objects."""

    def draw(self, role: Role, rng: np.random.Generator) -> SceneObject:
        """Any object that can play this role, standing at the origin."""


class GeneratedObjects:
    """The project's own objects, each time in another size and shade."""

    def draw(self, role: Role, rng: np.random.Generator) -> SceneObject:
        """Any object that can play this role, standing at the origin."""
        shape = str(rng.choice([name for name, kind in KINDS.items() if kind.role == role]))
        colours = KINDS[shape].colours
        colour = str(rng.choice(colours))
        shade = np.clip(np.multiply(rgb_of(colour), rng.uniform(0.85, 1.05, 3)), 0, 1)
        width, height = rng.uniform(0.85, 1.1) * np.array([1, rng.uniform(0.92, 1.08)])
        if role == "container":
            width *= 1.15
        usual_m = shape_of(SceneObject(shape, (0.0, 0.0), shape)).size_m
        return SceneObject(
            name=f"{colour} {shape}" if len(colours) > 1 else shape,
            position_m=(0.0, 0.0),
            shape=shape,
            size_m=tuple((usual_m * [width, width, height]).round(4).tolist()),
            colour=tuple(shade.round(3).tolist()),
        )


class _IndexRow(msgspec.Struct):
    folder: Annotated[str, msgspec.Meta(min_length=1)]
    name: Annotated[str, msgspec.Meta(min_length=1, max_length=60)]
    role: Role
    mass_kg: Annotated[float, msgspec.Meta(ge=0.001, le=1000)]


class ScannedObjects:
    """A folder with an `index.csv`, and a `model.obj` in a folder for each of its rows."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._rows = _read_index(self._folder / "index.csv")

    def draw(self, role: Role, rng: np.random.Generator) -> SceneObject:
        """Any object that can play this role, standing at the origin."""
        rows = [row for row in self._rows if row.role == role]
        if not rows and role == "distractor":
            rows = self._rows
        if not rows:
            raise InputError(f"{self._folder / 'index.csv'} lists no {role}")
        row = rows[rng.integers(len(rows))]
        return SceneObject(
            name=row.name,
            position_m=(0.0, 0.0),
            mesh=str(self._folder / row.folder / "model.obj"),
            mass_kg=row.mass_kg,
            hollow=row.role == "container",
        )


def open_catalogue(objects: str | Path) -> Catalogue:
    """`builtin`, or a folder of scans."""
    return GeneratedObjects() if objects == BUILTIN else ScannedObjects(Path(objects))


def _read_index(path: Path) -> list[_IndexRow]:
    """The rows under the header, however a spreadsheet saved them."""
    if not path.is_file() or path.stat().st_size > _MAX_INDEX_BYTES:
        raise InputError(f"objects must be {BUILTIN}, or a folder with an index.csv of under 1 MB")
    columns = _IndexRow.__struct_fields__
    try:
        table = split_csv(read_text(path), lambda row: set(columns) <= set(_headings(row)))
        if table and (rows := [_index_row(_headings(table.found), row) for row in table.below]):
            return rows
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    raise InputError(f"{path} needs the columns {', '.join(columns)}, and a row under them")


def _headings(header: CsvRow) -> list[str]:
    return [cell.strip().lower() for cell in header.cells]


def _index_row(headings: list[str], row: CsvRow) -> _IndexRow:
    cells = [" ".join(cell.split()) for cell in row.padded(len(headings))]
    values = dict(zip(headings, cells, strict=True))
    values |= {"role": values["role"].lower(), "mass_kg": values["mass_kg"].replace(",", ".")}
    try:
        return msgspec.convert(values, _IndexRow, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"line {row.line}: {error}") from error
