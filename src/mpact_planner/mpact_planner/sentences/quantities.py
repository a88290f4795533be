"""Reading numbers, in digits or in words, and measures with their units.

Each reader yields every possible end with its value; the grammar keeps those that fit.
"""

import re
from collections.abc import Iterator, Mapping

from mpact_planner.sentences.words import LEXICON, Words

Readings = Iterator[tuple[int, float]]


def _values(table: str) -> dict[str, float]:
    return {word: float(size) for size, words in LEXICON[table].items() for word in words.split()}


METRES, DEGREES, SECONDS = _values("metres"), _values("degrees"), _values("seconds")
_SMALL, _TENS, _FRACTIONS = _values("small_numbers"), _values("tens"), _values("fractions")
NUMBER_WORDS = frozenset({*_SMALL, *_TENS, *_FRACTIONS, "hundred", "thousand", "dozen", "couple"})

# "1,500" is 1.5 to some and 1500 to others, so a comma may have only two digits after it.
_DECIMAL = re.compile(r"[0-9]*\.?[0-9]+|[0-9]+,[0-9]{1,2}")
_RATIO = re.compile(r"([1-9])/([2-9]|10)")
_ONE = ("a", "an")


def number(words: Words, start: int) -> Readings:
    """Such as "2.5", "twenty five", "one point five", "two and a half" or "three quarters"."""
    yield from _fraction(words, start)
    yield from _decimals(words, start, 0.0)
    for end, whole in _whole(words, start):
        yield end, whole
        if whole.is_integer():
            yield from _decimals(words, end, whole)
            if _at(words, end) == "and" or _RATIO.fullmatch(_at(words, end)):
                for last, part in _fraction(words, _past(words, end, "and")):
                    yield last, whole + part


def count(words: Words, start: int) -> Iterator[tuple[int, int]]:
    """A whole number."""
    return ((end, int(value)) for end, value in _whole(words, start) if value.is_integer())


def measure(units: Mapping[str, float], words: Words, start: int) -> Readings:
    """Such as "20 cm", "half a metre", "a minute and a half" or "1 m 20 cm", in the base unit."""
    for end, value, unit in _amount(units, words, start):
        yield end, value * unit
        rest = _past(words, end, "and")
        for last, more, smaller in _amount(units, words, rest):
            if more * smaller < unit and smaller < unit:
                yield last, value * unit + more * smaller
        if rest > end and value.is_integer():
            yield from ((last, (value + part) * unit) for last, part in _fraction(words, rest))


def bare_angle(words: Words, start: int) -> Readings:
    """The angles that people say with no unit, as in "do a 180"."""
    for spoken, degrees in LEXICON["bare_angles"].items():
        if words[start : (end := start + len(spoken.split()))] == tuple(spoken.split()):
            yield end, float(degrees)


def _amount(
    units: Mapping[str, float], words: Words, start: int
) -> Iterator[tuple[int, float, float]]:
    amounts = list(number(words, start))
    if _at(words, start) in (*_ONE, "another"):
        amounts.append((start + 1, 1.0))
    for end, part in _fraction(words, start):
        if _at(words, article := _past(words, end, "of")) in _ONE:
            amounts.append((article + 1, part))
    for end, value in amounts:
        unit = _past(words, end, "more", "full", "whole")
        if _at(words, unit) in units:
            yield unit + 1, value, units[words[unit]]


def _whole(words: Words, start: int) -> Readings:
    word = _at(words, start)
    if _DECIMAL.fullmatch(word):
        yield start + 1, float(word.replace(",", "."))
        return
    if words[start : start + 2] == ("a", "couple"):
        yield _past(words, start + 2, "of"), 2.0
    yield from _below_hundred(words, start)
    for end, value in [(start + 1, 1.0)] if word == "a" else _below_hundred(words, start):
        if scale := {"dozen": 12, "hundred": 100, "thousand": 1000}.get(_at(words, end)):
            yield end + 1, value * scale
            if scale == 100:
                for last, rest in _below_hundred(words, _past(words, end + 1, "and")):
                    yield last, value * scale + rest


def _below_hundred(words: Words, start: int) -> Readings:
    word = _at(words, start)
    if word in _SMALL:
        yield start + 1, _SMALL[word]
    if word in _TENS:
        yield start + 1, _TENS[word]
        if 0 < (ones := _SMALL.get(_at(words, start + 1), 0)) < 10:
            yield start + 2, _TENS[word] + ones


def _decimals(words: Words, start: int, whole: float) -> Readings:
    if _at(words, start) == "point":
        end, value = start + 1, whole
        while (digit := _SMALL.get(_at(words, end), 10)) < 10:
            value += digit / 10 ** (end - start)
            end += 1
            yield end, value


def _fraction(words: Words, start: int) -> Readings:
    word = _at(words, start)
    if (ratio := _RATIO.fullmatch(word)) and int(ratio[1]) < int(ratio[2]):
        yield start + 1, int(ratio[1]) / int(ratio[2])
    if word in ("half", "quarter"):
        yield start + 1, _FRACTIONS[word]
    parts = 1 if word in _ONE else _SMALL.get(word, 0)
    if 0 < (value := parts * _FRACTIONS.get(_at(words, start + 1), 0)) < 1:
        yield start + 2, value


def _at(words: Words, index: int) -> str:
    return words[index] if index < len(words) else ""


def _past(words: Words, index: int, *optional: str) -> int:
    return index + 1 if _at(words, index) in optional else index
