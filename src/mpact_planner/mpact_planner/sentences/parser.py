"""Cutting a sentence into clauses so that every word belongs to one, and reading them in order."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from mpact_core.errors import InputError
from mpact_planner.sentences import names, quantities
from mpact_planner.sentences.clause import Clause, Unclear
from mpact_planner.sentences.meaning import Interpreter, Order
from mpact_planner.sentences.names import Name, OwnNames
from mpact_planner.sentences.patterns import Fields, Matcher, SlotReader, compile_lines, leaves
from mpact_planner.sentences.words import Sentence, Words, listed, read_data

GRAMMAR = {part: compile_lines(block) for part, block in read_data("grammar.yaml").items()}
GRAMMAR_WORDS = frozenset(
    leaf.text for pattern in GRAMMAR.values() for leaf in leaves(pattern) if leaf.kind == "word"
)

_MAX_READINGS = 32
_BEFORE_GERUND = ("after", "before", "begin", "by", "keep", "mind", "start", "about", "try")
_VERBS = listed("verbs") | {"turn", "open", "lower", "place", "step", "back", "point", "head", "do"}


@dataclass(frozen=True)
class Known:
    """The names that a sentence may use: the library's and the user's skills, tasks and places."""

    skills: Collection[str] = ()
    tasks: Collection[str] = ()
    places: Collection[str] = ()


class NotUnderstood(InputError):
    """No reading accounts for every word. `index` is the first word that none gets past."""

    def __init__(self, index: int) -> None:
        super().__init__("not understood")
        self.index = index


@dataclass(frozen=True)
class _Reading:
    """The clauses from some word to the end, and the tags of the words between them."""

    clauses: tuple[Fields, ...]
    tags: Fields
    exact_words: int  # how many are the user's own names

    @property
    def rank(self) -> tuple[bool, int, int, bool]:
        """Least is best. Nothing hides a stop, an exact name beats a guess, and one clause two.

        A "toy robot" is a thing, and not a toy that the robot is addressed about.
        """
        is_stop = len(self.clauses) == 1 and ("do", "stop") in self.clauses[0]
        return not is_stop, -self.exact_words, len(self.clauses), ("addressed", "yes") in self.tags


def read_order(sentence: Sentence, known: Known) -> Order:
    """The one meaning of a sentence. Raises NotUnderstood, or Unclear with the reason."""
    matcher = _matcher(sentence, known)
    readings = _readings(matcher, sentence.words)
    if not readings:
        raise NotUnderstood(matcher.furthest)
    for start in range(len(sentence.words)):
        for end, _ in matcher.fits("two_ways", start):
            raise Unclear(f'"{sentence.quote(start, end)}" can be read in two ways')
    orders, refusals = set(), []
    for reading in readings:
        try:
            orders.add(_interpret(reading, sentence.words, known))
        except Unclear as refusal:
            refusals.append(refusal)
    if not orders:
        raise min(refusals, key=str)
    if len(orders) > 1 or len(readings) > _MAX_READINGS:
        raise Unclear('it can be read in two ways; say it as shorter orders, joined by "then"')
    return orders.pop()


def _matcher(sentence: Sentence, known: Known) -> Matcher:
    """A matcher of the grammar, with the readers that its slots name."""
    words = sentence.words
    slots: dict[str, SlotReader] = {
        "distance": partial(quantities.measure, quantities.METRES, words),
        "angle": partial(quantities.measure, quantities.DEGREES, words),
        "seconds": partial(quantities.measure, quantities.SECONDS, words),
        "bare_angle": partial(quantities.bare_angle, words),
        "count": partial(quantities.count, words),
        "object": partial(names.object_names, sentence),
        "place": partial(names.place_names, sentence),
        "known_thing": partial(names.known_things, sentence),
        "block": partial(names.blocks, sentence),
        "known_place": partial(names.known_places, sentence),
        "own_skill": OwnNames(known.skills, sentence),
        "own_task": OwnNames(known.tasks, sentence),
        "own_place": OwnNames(known.places, sentence),
    }
    return Matcher(GRAMMAR, slots, _with_plain_verbs(words))


def _with_plain_verbs(words: Words) -> Words:
    """ "Before turning" is read as "before turn", so that the grammar needs one form of a verb."""
    plain = list(words)
    for index, word in enumerate(words[1:], start=1):
        if words[index - 1] in _BEFORE_GERUND and word.endswith("ing"):
            stems = (word[:-3], word[:-3] + "e", word[:-4])
            plain[index] = next((stem for stem in stems if stem in _VERBS), word)
    return tuple(plain)


def _readings(matcher: Matcher, words: Words) -> list[_Reading]:
    @cache
    def from_clause_at(start: int) -> list[_Reading]:
        found = []
        for end, clause in matcher.fits("clause", start):
            exact = _exact_words(clause)
            for last, tags in matcher.fits("closing", end):
                if last == len(words):
                    found.append(_Reading((clause,), tags, exact))
            for following, tags in matcher.fits("joint", end):
                found += [
                    _Reading((clause, *rest.clauses), tags | rest.tags, exact + rest.exact_words)
                    for rest in from_clause_at(following)
                ]
        return _best(found)

    return _best(
        [
            _Reading(reading.clauses, tags | reading.tags, reading.exact_words)
            for start, tags in matcher.fits("opening", 0)
            for reading in from_clause_at(start)
        ]
    )


def _exact_words(clause: Fields) -> int:
    return sum(len(value.words) for _, value in clause if isinstance(value, Name) and value.is_own)


def _best(readings: list[_Reading]) -> list[_Reading]:
    best = min((reading.rank for reading in readings), default=None)
    return list({reading for reading in readings if reading.rank == best})[: _MAX_READINGS + 1]


def _interpret(reading: _Reading, words: Words, known: Known) -> Order:
    clauses = [Clause.from_fields(dict(fields)) for fields in reading.clauses]
    if ("asks", "yes") in reading.tags and ("request", "yes") not in reading.tags:
        raise Unclear("it is a question, not an order")
    interpreter = Interpreter(known.skills, known.places)
    for clause in _in_order(clauses, {value for tag, value in reading.tags if tag == "order"}):
        interpreter.add(clause)
    return interpreter.finish()


def _in_order(clauses: list[Clause], order_words: set[Any]) -> list[Clause]:
    """ "Before" and "after" are clear only between two clauses, or where they change nothing."""
    if order_words <= {"before"} or (order_words == {"first"} and len(clauses) > 1):
        return clauses
    if len(clauses) != 2 or len(order_words) > 1:
        raise Unclear('the order of its parts is not clear; join them with "then"')
    return clauses[::-1]
