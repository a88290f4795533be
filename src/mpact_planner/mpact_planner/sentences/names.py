"""Reading names: the user's own, which are exact, and those of objects and places, which are open.

Any words may name an object, so the work here is to keep a verb, a condition or a quantity from
passing as part of a name.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import takewhile

from mpact_planner.sentences.quantities import METRES, NUMBER_WORDS, SECONDS
from mpact_planner.sentences.words import Sentence, Words, listed

MAX_NAME_WORDS = 5

CONTAINERS, DISHES, FURNITURE = listed("containers"), listed("dishes"), listed("furniture")
ROOMS, TOO_BIG, COLOURS = listed("rooms"), listed("too_big"), listed("colours")
THINGS = CONTAINERS | DISHES | listed("things")
NOUNS = THINGS | FURNITURE | ROOMS | TOO_BIG

_CHOOSERS = listed("choosers")
_QUALITIES = COLOURS | _CHOOSERS | listed("qualities")
_NOT_THINGS = listed("living", "body", "abstract", "hazards") - NOUNS
_VERBS, _LIKENESSES = listed("verbs"), listed("likenesses")
_GRAMMAR_WORDS = listed("grammar_words")
_RESERVED = (_GRAMMAR_WORDS | listed("adverbs") | NUMBER_WORDS | {*METRES, *SECONDS}) - NOUNS
_LETTERS = re.compile(r"[^\W\d_]{2,}(?:'s)?")
_LABEL = re.compile(r"[0-9]{1,4}|[b-z]")
_INFLECTED = re.compile(r".{3,}(?:ly|ing|ed|wards?|wise|est)")


@dataclass(frozen=True)
class Name:
    """What the user called something. `is_own` marks one of their skills, tasks or places."""

    text: str
    words: Words
    is_own: bool = False

    @property
    def noun(self) -> str:
        """The word that says what kind of thing it is: "can" in "red can of soup"."""
        words = self.words[: self.words.index("of")] if "of" in self.words[1:] else self.words
        return next((word for word in reversed(words) if not _is_label(word)), words[-1])

    @property
    def is_toy(self) -> bool:
        """Whether it is only the likeness of a dog or a bus."""
        return not _LIKENESSES.isdisjoint(self.words[:-1])


class OwnNames:
    """Finds a list of the user's names in a sentence, whatever their case or separators."""

    def __init__(self, names: Collection[str], sentence: Sentence) -> None:
        self._names = [Name(name, Sentence.split(name).words, is_own=True) for name in names]
        self._words = sentence.words

    def __call__(self, start: int) -> Iterator[tuple[int, Name]]:
        """Each of the names that begins at a word, with where it ends."""
        for name in self._names:
            if name.words and self._words[start : start + len(name.words)] == name.words:
                yield start + len(name.words), name


def is_called(full_name: str, name: str) -> bool:
    """Whether `name` may mean the thing: "cup" does for "red cup on the tray", and "tray" not."""
    words = takewhile(lambda word: word not in _GRAMMAR_WORDS, Sentence.split(full_name).words)
    return full_name == name or set(Sentence.split(name).words) <= set(words)


def object_names(sentence: Sentence, start: int) -> Iterator[tuple[int, Name]]:
    """Every run of words from `start` that could name one object."""
    for end, name in _runs(sentence, start):
        if not (_is_plural(name.noun) or name.noun in ROOMS or name.words[-1] in _CHOOSERS):
            yield end, name


def place_names(sentence: Sentence, start: int) -> Iterator[tuple[int, Name]]:
    """Every run of words from `start` that could name a place."""
    for end, name in _runs(sentence, start):
        if name.noun in NOUNS or name.noun not in _QUALITIES:
            yield end, name


def known_things(sentence: Sentence, start: int) -> Iterator[tuple[int, Name]]:
    """Only names of listed things, for where an idiom could stand, as after "take a"."""
    for end, name in object_names(sentence, start):
        if (
            name.noun in THINGS
            or name.words[0] in COLOURS
            or name.words[-1] == "one"
            or name.is_toy
        ):
            yield end, name


def blocks(sentence: Sentence, start: int) -> Iterator[tuple[int, Name]]:
    """Only names of blocks. To press one is to touch it, which is not so of a button."""
    for end, name in known_things(sentence, start):
        if name.words[-1] in {"block", "cube", "box", "one", *COLOURS}:
            yield end, name


def known_places(sentence: Sentence, start: int) -> Iterator[tuple[int, Name]]:
    """Only names of listed kinds of place, for where a verb could stand, as after "go to"."""
    for end, name in place_names(sentence, start):
        if name.noun in NOUNS or _is_label(name.words[-1]):
            yield end, name


def _runs(sentence: Sentence, start: int) -> Iterator[tuple[int, Name]]:
    for end in range(start + 1, min(start + MAX_NAME_WORDS, len(sentence.words)) + 1):
        name = Name(sentence.quote(start, end), sentence.words[start:end])
        if _is_name(name.words) and (name.noun not in _NOT_THINGS or name.is_toy):
            yield end, name


def _is_name(words: Words) -> bool:
    if "of" in words:
        whole, contents = words[: words.index("of")], words[words.index("of") + 1 :]
        return _is_name(whole) and whole[-1] in THINGS and _is_name(contents)
    if len(words) == 2 and words[0] in _QUALITIES and words[1] == "one":
        return True
    if len(words) > 1 and _is_label(words[-1]):  # "table 2", "bin b"
        return words[-2] in NOUNS and _is_name(words[:-1])
    if not words or not all(map(_may_be_in_name, words)):
        return False
    *before, last = words
    if last in NOUNS:
        return _VERBS.isdisjoint(set(before[1:]) - NOUNS - _QUALITIES)
    if _INFLECTED.fullmatch(last) or last.endswith("'s") or (before and last in _QUALITIES):
        return False
    # An unknown word after a whole name, as in "the apple pronto", is no part of it.
    return _VERBS.isdisjoint(words) and NOUNS.isdisjoint(set(before) - _QUALITIES - _LIKENESSES)


def _may_be_in_name(word: str) -> bool:
    if word in NOUNS or word in _QUALITIES:
        return True
    is_adverb = word.endswith(("ly", "n't", "est"))
    return bool(_LETTERS.fullmatch(word)) and word not in _RESERVED and not is_adverb


def _is_label(word: str) -> bool:
    is_number = word in NUMBER_WORDS and word not in ("half", "quarter", "dozen", "couple")
    return is_number or word == "a" or bool(_LABEL.fullmatch(word))


def _is_plural(word: str) -> bool:
    return word not in NOUNS and word.endswith("s") and not word.endswith(("ss", "us"))
