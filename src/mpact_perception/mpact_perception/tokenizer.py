"""The tokenizers of CLIP and SigLIP.

The `tokenizers` library changed its interface at version 1, and other projects pin it on either
side of that. These few lines let mpact install beside both.
"""

import json
import re
import string
import unicodedata
from itertools import pairwise
from pathlib import Path

_WORD = re.compile(r"'s|'t|'re|'ve|'m|'ll|'d|[^\W\d_]+|\d|(?:[^\s\w]|_)+")
_END_OF_WORD, _START_OF_WORD = "</w>", "\u2581"
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
# The vocabulary spells a printable byte as itself, and the others as the letters from 256 on.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_LETTER_OF_BYTE = {byte: chr(byte) for byte in _PRINTABLE} | {
    byte: chr(256 + index) for index, byte in enumerate(sorted({*range(256)} - {*_PRINTABLE}))
}


class BytePairTokenizer:
    """Turns text into the ids of CLIP's `tokenizer.json`."""

    def __init__(self, path: Path) -> None:
        model = json.loads(path.read_bytes())["model"]
        self._ids: dict[str, int] = model["vocab"]
        self._ranks = {tuple(pair): rank for rank, pair in enumerate(model["merges"])}

    def encode(self, text: str) -> list[int]:
        """The ids of a text, between those of its start and its end."""
        words = _WORD.findall(unicodedata.normalize("NFC", text).lower())
        pieces = [piece for word in words for piece in self._pieces(word)]
        return [self._ids[piece] for piece in ("<|startoftext|>", *pieces, "<|endoftext|>")]

    def _pieces(self, word: str) -> list[str]:
        pieces = [_LETTER_OF_BYTE[byte] for byte in word.encode(errors="replace")]
        pieces[-1] += _END_OF_WORD
        while merges := [
            (self._ranks[pair], index)
            for index, pair in enumerate(pairwise(pieces))
            if pair in self._ranks
        ]:
            _, index = min(merges)
            pieces[index : index + 2] = [pieces[index] + pieces[index + 1]]
        return pieces


class UnigramTokenizer:
    """Turns text into the ids of SigLIP's `tokenizer.json`: the likeliest pieces that spell it."""

    def __init__(self, path: Path) -> None:
        vocabulary = json.loads(path.read_bytes())["model"]["vocab"]
        self._ids = {piece: index for index, (piece, _) in enumerate(vocabulary)}
        self._log_chances: dict[str, float] = dict(vocabulary)

    def encode(self, text: str, length: int) -> list[int]:
        """So many ids: those of the text, and then that of its end again and again."""
        words = unicodedata.normalize("NFKC", text).lower().translate(_NO_PUNCTUATION).split()
        pieces = [piece for word in words for piece in self._pieces(_START_OF_WORD + word)]
        del pieces[length - 1 :]
        return [self._ids[piece] for piece in pieces + ["</s>"] * (length - len(pieces))]

    def _pieces(self, word: str) -> list[str]:
        best: list[tuple[float, list[str]]] = [(0.0, [])]  # for each start of the word
        for end, letter in enumerate(word, start=1):
            ways = [
                (best[start][0] + self._log_chances[piece], [*best[start][1], piece])
                for start in range(end)
                if (piece := word[start:end]) in self._ids
            ]
            as_bytes = [f"<0x{byte:02X}>" for byte in letter.encode(errors="replace")]
            best.append(max(ways, default=(best[-1][0], best[-1][1] + as_bytes)))
        return best[-1][1]
