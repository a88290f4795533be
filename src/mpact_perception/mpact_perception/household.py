"""What everyday things are called, and what size and shape each usually has.

CLIP cannot tell a yellow plate from a lemon in a tight crop, but depth can. `household.csv` is
model-written. A row has a name, the wider kinds that it is of, its usual sides, its form, how much
such things vary in size, and their colours if they have few. A name that is not listed is
found too, by its picture alone.
"""

import csv
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from mpact_core.arrays import Flags, Floats
from mpact_perception.cloud import area_m2, sides_m
from mpact_perception.segments import Segment

_LIST = Path(__file__).with_name("household.csv")
_OTHER_WORDS = {"tin": "can", "donut": "doughnut", "aeroplane": "airplane", "plane": "airplane"}
_BLUR_M = 0.015  # added to each side, so that depth's noise does not weigh on thin things
_SIZE_SPREAD, _PROPORTION_SPREAD = 0.22, 0.16  # of the logarithms
_WORST_SIZE_FIT = -5.0  # toys and parts of things come in any size
_WRONG_FORM = -3.0


@dataclass(frozen=True, eq=False)
class MeasuredShape:
    """What depth says of a thing."""

    sides_m: Floats  # longest first
    is_whole: bool  # or else it may be larger, and of another form
    is_open: bool
    squareness: float  # from above: 0.79 for a disc, 1 for a rectangle
    flatness: float  # the share of its outline that its top covers

    @classmethod
    def of(cls, segment: Segment, base_m: float, *, is_whole: bool) -> "MeasuredShape":
        """The shape of a segment that stands at the height `base_m`."""
        width_m, length_m = sides_m(segment.outline_m)
        top_m = segment.base_m + segment.heights_m[1]
        return cls(
            np.sort([width_m, length_m, max(top_m - base_m, 0.0)])[::-1],
            is_whole and segment.is_measured,
            segment.hollow is not None,
            area_m2(segment.outline_m) / max(width_m * length_m, 1e-6),
            segment.flatness,
        )


@dataclass(frozen=True, eq=False)
class Kin:
    """How each household name stands to some noun."""

    meant: Flags  # such a thing may be called by the noun
    nearly: Flags  # it is the noun, less some detail
    wider: Flags  # what the noun names may be called so
    siblings: Flags  # it is of the same kind as a noun that is not listed


class Household:
    """The list of everyday things."""

    def __init__(self) -> None:
        rows = list(csv.DictReader(_LIST.read_text().splitlines()))
        self.names = [row["name"] for row in rows]
        self._kinds = [set(row["kinds"].split()) for row in rows]
        self._colours = [row["colours"].split() for row in rows]
        self._forms = np.array([row["form"] for row in rows])
        self._varieties = np.array([float(row["variety"]) for row in rows])
        sides_cm = [[float(row[f"{s}_cm"]) for s in ("long", "middle", "short")] for row in rows]
        self._log_sides = np.log(np.array(sides_cm) / 100 + _BLUR_M)
        self.kin_of = lru_cache(maxsize=256)(self._kin_of)

    def shape_fits(self, shape: MeasuredShape) -> Floats:
        """For each name, the log of how likely such a thing is to have this shape; at most 0."""
        excess = np.log(shape.sides_m + _BLUR_M) - self._log_sides
        if not shape.is_whole:
            excess = np.where(excess < 0, 0.4 * excess, excess)
        size = excess.mean(axis=1)
        surprise = (size / _SIZE_SPREAD) ** 2 + 2 * excess.var(axis=1) / _PROPORTION_SPREAD**2
        size_fits = np.maximum(-0.5 * surprise / self._varieties**2, _WORST_SIZE_FIT)

        def has_form(*forms: str) -> Flags:
            return np.isin(self._forms, forms)

        wrongness = 1.5 * has_form("solid", "box", "ball") * shape.is_open
        if shape.is_whole:
            wrongness += has_form("open", "dish", "crate") * (not shape.is_open)
            wrongness += has_form("box", "crate") * np.interp(shape.squareness, (0.8, 0.88), (1, 0))
            wrongness += has_form("ball", "dish") * np.interp(
                shape.squareness, (0.85, 0.93), (0, 1)
            )
            wrongness += has_form("ball") * np.interp(shape.flatness, (0.55, 0.75), (0, 1))
        fits: Floats = size_fits - np.log(self._varieties) + _WRONG_FORM * wrongness
        return fits

    def colour_fits(self, shares: Mapping[str, float]) -> Floats:
        """For each name, the log odds that its usual colours add to it."""
        return np.array(
            [
                np.interp(sum(shares[c] for c in colours), (0.15, 0.6), (-4, 1)) if colours else 0
                for colours in self._colours
            ]
        )

    def _kin_of(self, noun: str) -> Kin:
        noun = " ".join(_OTHER_WORDS.get(word, word) for word in noun.split())
        words, head = _words(noun), _head(noun)
        rows = list(zip(self.names, self._kinds, strict=True))
        # "mug" and "paper cup" are cups, and a "jam jar" is a "jar of jam".
        meant = np.array(
            [
                noun in kinds or (words <= _words(name) and _head(name) in words)
                for name, kinds in rows
            ]
        )
        # A "tomato soup can" is also a "soup can" and a "can".
        shorter = [
            (name, kinds) for name, kinds in rows if _words(name) <= words and _head(name) == head
        ]
        wider = {word for name, kinds in shorter for word in (name, *kinds)}
        # One that is not listed may well be a "soup can" too, under another name.
        siblings = np.array([head in (name, *kinds) for name, kinds in rows]) & (not meant.any())
        nearly = np.isin(self.names, [name for name, _ in shorter if " " in name])
        return Kin(meant, nearly, np.isin(self.names, list(wider)), siblings)


def _words(noun: str) -> set[str]:
    return set(noun.split()) - {"of"}


def _head(noun: str) -> str:
    """The word that says what a thing is: "can" in "soup can" and in "can of soup"."""
    return noun.split(" of ")[0].split()[-1]
