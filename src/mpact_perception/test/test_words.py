import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mpact_core.errors import InputError
from mpact_perception.phrases import Phrase, colour_shares
from mpact_perception.tokenizer import UnigramTokenizer


@pytest.mark.parametrize(
    ("text", "kind", "colour", "chooser"),
    [
        ("orange", "orange", "", ""),
        ("orange juice", "orange juice", "", ""),
        ("orange cup", "cup", "orange", ""),
        ("Dark  gray mug.", "mug", "grey", ""),
        ("left one", "", "", "left"),
        ("one on your right", "", "", "right"),
        ("small red block", "block", "red", "smallest"),
        ("cup closest to you", "cup", "", "nearest"),
        ("can of soup", "can of soup", "", ""),
    ],
)
def test_a_name_is_taken_apart(text, kind, colour, chooser):
    phrase = Phrase.parse(text)
    assert (phrase.kind, phrase.colour, phrase.chooser) == (kind, colour, chooser)


@pytest.mark.parametrize(
    ("text", "relation", "landmark"),
    [
        ("lemon in the left bowl", "on", ("bowl", "left")),
        ("lemon to the left of the bowl", "left", ("bowl", "")),
        ("lemon in front of the bowl", "nearest", ("bowl", "")),
        ("lemon in the bowl on the right", "on", ("bowl", "right")),
    ],
)
def test_a_landmark_keeps_its_own_words(text, relation, landmark):
    phrase = Phrase.parse(text)
    assert (phrase.kind, phrase.chooser, phrase.relation) == ("lemon", "", relation)
    assert (phrase.landmark.kind, phrase.landmark.chooser) == landmark


WORDS = ["the", "of", "left", "red", "in", "on", "cup", "one", "to", "far", "dark", "?", "杯", "\0"]


@given(st.lists(st.sampled_from(WORDS)).map(" ".join) | st.text())
def test_any_text_is_a_name_or_is_refused(text):
    try:
        assert Phrase.parse(text).text == text
    except InputError as error:
        assert "name" in str(error)


@pytest.mark.parametrize(
    ("rgb", "colour", "unlike"),
    [
        ((90, 10, 10), "red", "pink"),
        ((250, 150, 190), "pink", "red"),
        ((60, 150, 140), "green", "yellow"),
        ((190, 200, 225), "white", "blue"),
        ((100, 60, 30), "brown", "yellow"),
        ((25, 25, 28), "black", "blue"),
    ],
)
def test_colours_are_named_in_shade_and_tinted_light(rgb, colour, unlike):
    shares = colour_shares(np.array([rgb], np.uint8))
    assert (shares[colour], shares[unlike]) == (1, 0)


def test_text_becomes_the_ids_that_the_tokenizers_library_gives(clip):
    ids = [15304, 1075, 12138, 614, 27667, 107, 35751, 494, 39543, 847, 713, 343, 318, 344]
    ids += [272, 273, 269, 276, 260]
    assert clip.token_ids("Café crème 杯子 🍋 don't x_y 12.5%").tolist() == [49406, *ids, 49407]


def test_siglips_pieces_are_the_likeliest_that_spell_a_text(tmp_path):
    pieces = {
        "</s>": 0,
        "\u2581": -2,
        "\u2581a": -1,
        "b": -3,
        "ab": -1.5,
        "\u2581ab": -9,
        "<0x63>": 0,
    }
    path = tmp_path / "tokenizer.json"
    path.write_text(json.dumps({"model": {"vocab": list(pieces.items())}}))
    # "_" + "ab" has -3.5, which beats "_a" + "b" and "_ab". A "c" is spelled as its byte.
    assert UnigramTokenizer(path).encode("AB, ac!", 6) == [1, 4, 2, 6, 0, 0]
    assert UnigramTokenizer(path).encode("ab ab ab", 4) == [1, 4, 1, 0]


def test_white_is_judged_by_the_brightest_that_the_frame_shows():
    dim = np.full((4, 3), 90, np.uint8)
    assert colour_shares(dim, brightest=120)["white"] == 1 and colour_shares(dim)["white"] == 0
