"""What a name says: a kind of thing, its colour, and which of several it means."""

import re
from dataclasses import dataclass

import cv2
import numpy as np

from mpact_core.arrays import RgbImage
from mpact_core.errors import InputError

MAX_NAME_CHARACTERS = 100
COLOURS = (
    "red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "grey", "white",
)  # fmt: skip
_OTHER_COLOUR_WORDS = {
    "gray": "grey", "silver": "grey", "violet": "purple", "magenta": "pink", "navy": "blue",
    "cyan": "blue", "turquoise": "blue", "teal": "green", "golden": "yellow", "beige": "brown",
}  # fmt: skip
# Hues in degrees. They overlap, since light shifts them and people disagree on the borders.
_HUES = {
    "red": (338, 18), "orange": (12, 44), "yellow": (39, 72), "green": (66, 195),
    "blue": (172, 258), "purple": (250, 320), "pink": (295, 352), "brown": (8, 43),
}  # fmt: skip
_CHOOSER_WORDS = {
    "left": "left|leftmost|left-most|left-hand",
    "right": "right|rightmost|right-most|right-hand",
    "middle": "middle|centre|center|central",
    "nearest": "nearest|nearer|near|closest|closer|front",
    "farthest": "farthest|farther|furthest|further|far|back|rear",
    "biggest": "biggest|bigger|big|largest|larger|large",
    "smallest": "smallest|smaller|small|little|tiny",
    "tallest": "tallest|taller|tall",
    "shortest": "shortest|shorter|short",
}
_RELATION_WORDS = {
    "left": "(?:on |to )?(?:the )?left of",
    "right": "(?:on |to )?(?:the )?right of",
    "nearest": "in front of",
    "farthest": "behind",
    "beside": "next to|beside|near|by|(?:nearest|closest)(?: to)?",
    "on": "inside(?: of)?|in|on top of|on|from",
}
# After an article, but not "the left" as in "on the left".
_SIDE = "(?:far )?(?:left|right|front|back|middle|centre|center)(?: side)?"
_LANDMARK = rf"(?:the|an?|my) (?!{_SIDE}(?:$| (?:in|on|of|next)\b))\w.*"
_ANY_THING = ("one", "thing", "object", "item", "")
_TABLES = ("table", "tabletop", "table top", "desk", "counter", "countertop", "bench", "workbench")
_FLOORS = ("floor", "ground")


@dataclass(frozen=True)
class Phrase:
    """A name taken apart, as in "left red cup" or "cup next to the bowl"."""

    text: str  # as it was given
    kind: str  # empty where any thing will do, as in "the left one"
    colour: str = ""  # one of COLOURS
    is_dark: bool = False
    chooser: str = ""
    relation: str = ""  # to the landmark
    landmark: "Phrase | None" = None

    @classmethod
    def parse(cls, text: str) -> "Phrase":
        """Raises an InputError for a name that is empty or too long."""
        if len(text) > MAX_NAME_CHARACTERS:
            raise InputError(f"a name has at most {MAX_NAME_CHARACTERS} characters")
        words = " ".join(text.lower().replace("_", " ").split()).strip(" .,!?\"'")
        if not any(letter.isalnum() for letter in words) or not words.isprintable():
            raise InputError(f'{text!r} is not a name; give one such as "red cup"')
        words = re.sub(r"^(?:the|an?|my|that|this) | (?:that|which) is(?= )", "", words)
        relation, landmark = "", None
        for meaning, pattern in _RELATION_WORDS.items():
            if match := re.fullmatch(rf"(.+?) (?:{pattern}) ({_LANDMARK})", words):
                words, relation, landmark = match[1], meaning, cls.parse(match[2])
                break
        words, chooser = _without_chooser(words)
        coloured = re.fullmatch(
            r"(?:(?:dark|light|pale|bright) )?(\w+) (?!juice|pepper$)(.+)", words
        )
        colour = _OTHER_COLOUR_WORDS.get(coloured[1], coloured[1]) if coloured else ""
        colour, kind = (colour, coloured[2]) if coloured and colour in COLOURS else ("", words)
        kind, is_dark = "" if kind in _ANY_THING else kind, words.startswith(("dark ", "navy "))
        return cls(text, kind, colour, is_dark, chooser, relation, landmark)

    @property
    def means_table(self) -> bool:
        """Whether it names a table or the like, as "kitchen table" does."""
        return any(f" {self.kind}".endswith(f" {word}") for word in _TABLES)

    @property
    def means_floor(self) -> bool:
        """Whether it names the floor."""
        return self.kind in _FLOORS


def _without_chooser(words: str) -> tuple[str, str]:
    for chooser, pattern in _CHOOSER_WORDS.items():
        after = rf"(.+?) (?:(?:on|to|at|in) (?:the |your )?(?:far )?)?(?:{pattern})"
        for form in (rf"(?:far )?(?:{pattern}) (.+)", rf"{after}(?: side| (?:to )?(?:you|me))?"):
            if match := re.fullmatch(form, words):
                return match[1], chooser
    return words, ""


def colour_shares(pixels: RgbImage, brightest: float = 255.0) -> dict[str, float]:
    """How much of (pixels, 3) could be called by each colour. A pixel may count for several.

    In dim light, white is what comes near to the `brightest` value of the whole frame.
    """
    hue, saturation, value = cv2.cvtColor(pixels[None] / np.float32(255), cv2.COLOR_RGB2HSV)[0].T
    is_coloured = (saturation > 0.15 + 0.12 * value) & (saturation * value > 0.05)
    is_plain = (saturation < 0.3) | (saturation * value < 0.08)
    has = {
        colour: is_coloured & ((hue - first) % 360 <= (last - first) % 360)
        for colour, (first, last) in _HUES.items()
    }
    has["pink"] |= has["red"] & (saturation < 0.55) & (value > 0.45)
    has["red"] &= saturation > 0.4
    has["orange"] &= (saturation > 0.45) & (value > 0.3)
    has["brown"] &= (value < 0.65) | (saturation < 0.6)
    has["black"] = (value < 0.15) | (is_plain & (value < 0.33))
    has["grey"] = is_plain & (value > 0.2) & (value < 0.8)
    has["white"] = is_plain & (value > np.clip(0.5 * brightest / 255, 0.27, 0.45))
    has["dark"] = value < 0.55
    return {colour: float(is_so.mean()) for colour, is_so in has.items()}
