"""Saying why a sentence is declined, and finding the nearest one that would be understood.

Nothing here moves the robot: a suggestion is only shown.
"""

import difflib
from collections.abc import Iterator, Sequence

from mpact_core.errors import InputError
from mpact_planner.sentences import quantities
from mpact_planner.sentences.names import NOUNS, THINGS
from mpact_planner.sentences.parser import GRAMMAR_WORDS, Known, read_order
from mpact_planner.sentences.patterns import Matcher, compile_lines
from mpact_planner.sentences.words import Sentence, Words, read_data

_DATA = read_data("declining.yaml")
_SIGNS = {kind["why"]: compile_lines(kind["signs"]) for kind in _DATA["kinds"]}
_INSTEAD = {kind["why"]: kind.get("instead") for kind in _DATA["kinds"]}
_EXAMPLES: list[str] = _DATA["examples"]
_SPELLINGS = sorted({*GRAMMAR_WORDS, *quantities.METRES, *quantities.DEGREES, *quantities.SECONDS})
_FILLERS = ("the", "a", "to", "your", "it", "please", "me", "you", "is")
_ALIKE = 1.4  # a word in common and some spelling, or most of the spelling
_PLAIN_VERBS = ("put", "turn", "move", "go", "pick up")
_CLAUSE_ENDS = (",", ".", ";", "!", "?", "and", "then")


def explain(sentence: Sentence, index: int, known: Known) -> tuple[str, str]:
    """Why reading stopped at the word at `index`, and a sentence to say instead."""
    words = sentence.words
    for why, start, end in _signs(words):
        reason, instead = f'"{sentence.quote(start, end)}" {why}', _INSTEAD[why]
        return reason, _repaired(sentence, start, known) if instead is None else instead
    for start in range(max(index - 4, 0), min(index + 1, len(words))):
        for end, _ in quantities.number(words, start):
            for unit in ("m", "degrees", "seconds"):
                text = " ".join([*words[:end], unit, *words[end:]])
                if _is_understood(text, known):
                    return f'"{sentence.quote(start, end)}" has no unit', text
    if not words:
        return "it has no words", nearest_example(sentence, known)
    start, end = _clause_around(words, min(index, len(words) - 1))
    if index >= end or len(_telling(words[start:index])) <= 1:  # no part of it makes sense
        index = start
    return f'"{sentence.quote(index, end)}" was not understood', _repaired(sentence, index, known)


def is_plain_clause(sentence: Sentence) -> bool:
    """Whether it is a single clause, with no quantity and no sign of a question or a condition."""
    words = sentence.words[:-1] if sentence.words[-1:] in ((".",), ("!",)) else sentence.words
    has_number = any(any(quantities.number(words, start)) for start in range(len(words)))
    return not (has_number or any(_signs(words)) or set(words) & set(_CLAUSE_ENDS))


def nearest_example(sentence: Sentence, known: Known) -> str:
    """The example, or name of the user's, that looks most like the sentence.

    If none does, it is to pick up a thing that the sentence names, or else the first example.
    """
    own = [name.replace("_", " ") for name in (*known.skills, *known.tasks)]
    choices = [*_EXAMPLES, *own, *(f"go to the {place}" for place in known.places)]
    said = _telling(sentence.words)

    def likeness(choice: str) -> float:
        offered = _telling(choice.split())
        spelling = difflib.SequenceMatcher(None, " ".join(said), " ".join(offered)).ratio()
        return len(set(said) & set(offered)) + 2 * spelling

    nearest = max(choices, key=likeness)
    picks = (f"pick up the {word}" for word in said[1:] if word in THINGS)
    if pick := next((text for text in picks if _is_understood(text, known)), ""):
        return nearest if likeness(nearest) > 2 * _ALIKE else pick
    return nearest if likeness(nearest) > _ALIKE else _EXAMPLES[0]


def _telling(words: Sequence[str]) -> list[str]:
    return [word for word in words if word not in _FILLERS]


def _signs(words: Words) -> Iterator[tuple[str, int, int]]:
    """Each sign of a kind of sentence that is declined: why it is, and the sign's start and end."""
    matcher = Matcher(_SIGNS, {"count": lambda start: quantities.count(words, start)}, words)
    for why in _SIGNS:
        for start in range(len(words)):
            for end, tags in sorted(matcher.fits(why, start), key=lambda fit: -fit[0]):
                if start == 0 or ("first", "yes") not in tags:
                    yield why, start, end


def _repaired(sentence: Sentence, index: int, known: Known) -> str:
    understood = (text for text in _repairs(sentence, index, known) if _is_understood(text, known))
    return next(understood, "") or nearest_example(sentence, known)


def _repairs(sentence: Sentence, index: int, known: Known) -> Iterator[str]:
    """The sentence with one word mended or replaced, and then with less and less of it."""
    words = sentence.words
    own = [word for name in (*known.skills, *known.tasks) for word in Sentence.split(name).words]
    before, after = sentence.text[: sentence.spans[index][0]], sentence.spans[index][1]
    if words[index] not in _SPELLINGS:
        for spelling in difflib.get_close_matches(words[index], _SPELLINGS + own, cutoff=0.74):
            if abs(len(spelling) - len(words[index])) <= 1:
                yield before + spelling + sentence.text[after:]
    if index == 0 and len(words) > 2:
        yield from (verb + sentence.text[after:] for verb in _PLAIN_VERBS)
    if index + 1 < len(words) and words[index].endswith("ly"):
        yield before + sentence.text[after:].lstrip()
    for end in range(index, max(index - 4, 0), -1):
        if words[end] in GRAMMAR_WORDS or words[end - 1] in GRAMMAR_WORDS | NOUNS:
            yield sentence.quote(0, end).rstrip(" ,")


def _clause_around(words: Words, index: int) -> tuple[int, int]:
    """The start and end of the clause that holds a word, or that the word ends."""
    while index and words[index] in _CLAUSE_ENDS:
        index -= 1
    ends = [position for position, word in enumerate(words) if word in _CLAUSE_ENDS]
    start = max((end + 1 for end in ends if end < index), default=0)
    return start, min((end for end in ends if end > index), default=len(words))


def _is_understood(text: str, known: Known) -> bool:
    try:
        read_order(Sentence.split(text), known)
    except InputError:
        return False
    return True
