"""Cutting a sentence into words, and the lexicon's lists of them."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

Words = tuple[str, ...]

_SPELLINGS = {
    "\u2019": "'",
    "\u201c": '"',
    "\u201d": '"',
    "\u00ba": "°",
    "\u2014": " , ",
    "\u2192": " , ",
    "->": " , ",
    " - ": " , ",
    "\n": " , ",
    "&": " and ",
    "½": " 1/2",
    "¼": " 1/4",
    "¾": " 3/4",
}
# A hyphen or underscore joins two words, but one before a number is a sign or a range, and stays.
_WORD = re.compile(
    r"(?P<joint>(?<=[^\W_])[-_](?=[^\W\d_])|(?<=[^\W\d_])_(?=\d))"
    r"|\d+(?:[.,/]\d+)*|(?<![\w.])\.\d+|[^\W\d_]+(?:'[a-z]+)?|\S"
)


@dataclass(frozen=True)
class Sentence:
    """A text as words and marks, each with its place in `text`."""

    text: str
    words: Words
    spans: tuple[tuple[int, int], ...]

    @classmethod
    def split(cls, text: str) -> "Sentence":
        """Letter case, typographic marks and quotes round the whole make no difference."""
        text = text.strip()
        for written, plain in _SPELLINGS.items():
            text = text.replace(written, plain)
        text = " ".join(unicodedata.normalize("NFC", text).lower().split())
        if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
            text = text[1:-1]
        found = [match for match in _WORD.finditer(text) if not match["joint"]]
        return cls(text, tuple(match[0] for match in found), tuple(match.span() for match in found))

    def quote(self, start: int, end: int) -> str:
        """The words from `start` up to `end`, as they were written."""
        return self.text[self.spans[start][0] : self.spans[end - 1][1]]


def read_data(name: str) -> Any:
    """Load one of this package's YAML files."""
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    return yaml.load(text, yaml.BaseLoader)  # "on", "no" and "off" are words here


LEXICON = read_data("lexicon.yaml")


def listed(*lists: str) -> frozenset[str]:
    """All the words in the named lists of the lexicon."""
    return frozenset(word for name in lists for word in LEXICON[name].split())
