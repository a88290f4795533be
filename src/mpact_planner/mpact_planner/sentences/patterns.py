"""The notation of grammar.yaml, and a matcher that finds every way in which a pattern fits."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from mpact_planner.sentences.words import Words

Fields = frozenset[tuple[str, Any]]
Fit = tuple[int, Fields]  # where a match ends, and what it found
SlotReader = Callable[[int], Iterable[tuple[int, Any]]]  # from a start to each end and its value

_NO_FIELDS: Fields = frozenset()
_SYMBOL = re.compile(r"[()\[\]|*]|[^\s()\[\]|*]+")
_CLOSING = {"(": ")", "[": "]"}


@dataclass(frozen=True, eq=False)
class Pattern:
    """A node of a pattern: a leaf has `text`, and the others have `children`."""

    kind: Literal["word", "part", "slot", "tag", "sequence", "choice", "repeat"]
    text: str = ""
    children: tuple["Pattern", ...] = ()


def compile_lines(block: str) -> Pattern:
    """A choice among the lines of `block`. An indented line continues the one before."""
    lines = re.sub(r"\n +", " ", block).splitlines()
    return _choice(iter(_SYMBOL.findall(" | ".join(lines))), closing=None)


def _choice(symbols: Iterator[str], closing: str | None) -> Pattern:
    options: list[list[Pattern]] = [[]]
    while (symbol := next(symbols, None)) != closing:
        if symbol is None or symbol in ")]":
            raise ValueError("a pattern's brackets do not match")
        if symbol == "|":
            options.append([])
        elif symbol == "*":
            options[-1].append(Pattern("repeat", children=(options[-1].pop(),)))
        elif symbol in _CLOSING:
            options[-1].append(_choice(symbols, _CLOSING[symbol]))
        else:
            options[-1].append(_leaf(symbol))
    if closing == "]":
        options.append([])
    return Pattern("choice", children=tuple(map(_sequence, options)))


def _sequence(items: list[Pattern]) -> Pattern:
    return items[0] if len(items) == 1 else Pattern("sequence", children=tuple(items))


def _leaf(symbol: str) -> Pattern:
    if symbol.startswith("{"):
        return Pattern("part", symbol[1:-1])
    if symbol.startswith("<"):
        return Pattern("slot", symbol[1:-1])
    return Pattern("tag" if "=" in symbol else "word", symbol)


def leaves(pattern: Pattern) -> Iterator[Pattern]:
    """Every word, part, slot and tag that is written in a pattern."""
    if pattern.text:
        yield pattern
    for child in pattern.children:
        yield from leaves(child)


class Matcher:
    """Fits the parts of a grammar to one sentence. Each is tried only once at each word."""

    def __init__(
        self, parts: Mapping[str, Pattern], slots: Mapping[str, SlotReader], words: Words
    ) -> None:
        self._parts, self._slots, self._words = parts, slots, words
        self._known: dict[tuple[str, int], set[Fit]] = {}
        self.furthest = 0  # the first word that no pattern has got past

    def fits(self, part: str, start: int) -> set[Fit]:
        """Every way in which the named part matches from the word at `start` on."""
        if (part, start) not in self._known:
            self._known[part, start] = self._match(self._parts[part], start)
        return self._known[part, start]

    def _match(self, pattern: Pattern, start: int) -> set[Fit]:
        fits: set[Fit] = set()
        match pattern.kind:
            case "word":
                if start < len(self._words) and self._words[start] == pattern.text:
                    self.furthest = max(self.furthest, start + 1)
                    fits.add((start + 1, _NO_FIELDS))
            case "choice":
                for option in pattern.children:
                    fits |= self._match(option, start)
            case "sequence":
                fits.add((start, _NO_FIELDS))
                for item in pattern.children:
                    if not (fits := self._extend(fits, item)):
                        break
            case "repeat":
                newest = {(start, _NO_FIELDS)}
                while newest:
                    fits |= newest
                    newest = self._extend(newest, pattern.children[0]) - fits
            case "part":
                return self.fits(pattern.text, start)
            case "tag":
                field, value = pattern.text.split("=")
                fits.add((start, frozenset({(field, value)})))
            case "slot":
                field, _, reader = pattern.text.partition(":")
                for end, value in self._slots[reader or field](start):
                    self.furthest = max(self.furthest, end)
                    fits.add((end, frozenset({(field, value)})))
        return fits

    def _extend(self, fits: set[Fit], pattern: Pattern) -> set[Fit]:
        return {
            (end, fields | more)
            for middle, fields in fits
            for end, more in self._match(pattern, middle)
            if _agree(fields, more)
        }


def _agree(fields: Fields, more: Fields) -> bool:
    """A tag may be said twice, as in "back up backwards". A quantity or a name may not."""
    known = dict(fields) if more else {}
    return all(
        field not in known or (isinstance(value, str) and value == known[field])
        for field, value in more
    )
