"""Named places: where the robot stands, in the map frame, when it is "at the desk"."""

from pathlib import Path
from typing import Annotated

import msgspec
import yaml

from mpact_core.errors import InputError
from mpact_core.files import atomic_path
from mpact_core.floor_pose import FloorPose
from mpact_core.yaml_file import reading_yaml

HOME = "home"  # the map's origin, unless the user has a place of this name
MAX_PLACES, MAX_NAME_CHARACTERS = 500, 60

_Metres = Annotated[float, msgspec.Meta(ge=-1e4, le=1e4)]


class _SavedPlace(msgspec.Struct, forbid_unknown_fields=True):
    x_m: _Metres
    y_m: _Metres
    yaw_deg: Annotated[float, msgspec.Meta(ge=-360, le=360)]


class Places:
    """The places of a file, which is read afresh at every use; or, without one, of this run."""

    def __init__(self, file: str = "") -> None:
        self._path = Path(file) if file else None
        self._unsaved: dict[str, FloorPose] = {}
        self.all()

    def all(self) -> dict[str, FloorPose]:
        """Every place, by its name."""
        return {HOME: FloorPose()} | self._own()

    def find(self, name: str) -> FloorPose:
        """The place of a name, in any letter case and with or without "the"."""
        places = self.all()
        if (pose := places.get(plain_name(name))) is None:
            raise InputError(
                f"there is no place called {name!r}; the places are: {', '.join(places)}. "
                "Stand there and teach it with: mpact places --teach NAME"
            )
        return pose

    def teach(self, name: str, pose: FloorPose) -> None:
        """Add a place, or move one."""
        self._keep(self._own() | {plain_name(name): pose})

    def forget(self, name: str) -> None:
        """Remove a place."""
        self.find(name)
        self._keep({own: pose for own, pose in self._own().items() if own != plain_name(name)})

    def _own(self) -> dict[str, FloorPose]:
        if self._path is None:
            return self._unsaved
        if not self._path.exists() and self._path.parent.is_dir():
            return {}  # teaching creates it
        with reading_yaml(self._path, may_be_empty=True) as document:
            return _places_in(document)

    def _keep(self, places: dict[str, FloorPose]) -> None:
        saved = {
            name: dict(zip(_SavedPlace.__struct_fields__, map(float, pose.in_degrees), strict=True))
            for name, pose in places.items()
        }
        checked = _places_in(saved)
        if self._path is None:
            self._unsaved = checked
            return
        try:
            with atomic_path(self._path.resolve()) as draft:
                text = yaml.safe_dump(saved, default_flow_style=None, allow_unicode=True)
                draft.write_text(text, "utf-8")
        except OSError as error:
            raise InputError(f"cannot write the places to {self._path}: {error}") from error


def plain_name(name: str) -> str:
    """In lower case, with single spaces, and without the article."""
    plain = " ".join(name.replace("_", " ").lower().split()).removeprefix("the ")
    if not (plain and plain.isprintable() and len(plain) <= MAX_NAME_CHARACTERS):
        raise InputError(f"a place's name has from 1 to {MAX_NAME_CHARACTERS} printable characters")
    return plain


def _places_in(document: object) -> dict[str, FloorPose]:
    if not isinstance(document, dict):
        raise InputError("write each place as `desk: {x_m: 2, y_m: 0.5, yaw_deg: 90}`")
    if len(document) > MAX_PLACES:
        raise InputError(f"there may be at most {MAX_PLACES} places")
    places: dict[str, FloorPose] = {}
    for key, fields in document.items():
        if not isinstance(key, str | int) or isinstance(key, bool):
            raise InputError(f"YAML reads the name of one place as {key}; put it in quotes")
        if (name := plain_name(str(key))) in places:
            raise InputError(f"{name} is given twice")
        try:
            place = msgspec.convert(fields, _SavedPlace, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"{name} needs x_m, y_m and yaw_deg: {error}") from error
        places[name] = FloorPose.from_degrees(place.x_m, place.y_m, place.yaw_deg)
    return places
