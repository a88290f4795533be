"""The sentence parser: what it understands, what it declines, and that it drops no word."""

import random
from contextlib import suppress
from pathlib import Path

import pytest

from mpact_core.bundle import Bundle
from mpact_core.steps import Arm, Go, Move, Pick, Place, Skill, Stop, describe
from mpact_planner.sentences import Declined, Known, Order, parse
from mpact_planner.sentences.parser import GRAMMAR, GRAMMAR_WORDS
from mpact_planner.sentences.patterns import leaves
from mpact_policy.settings import SHIPPED_LIBRARY

LIBRARY = list(Bundle.load(SHIPPED_LIBRARY, "library")["loops"])
KNOWN = Known([*LIBRARY, "hello", "high_kick"], ["stack the cups"], ["bay_7"])


def cases(name):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()[1:]
    return [line.partition(" => ")[::2] for line in lines]


ORDERS, NOT_ORDERS = cases("orders.txt"), cases("not_orders.txt")


@pytest.mark.parametrize(("text", "meaning"), ORDERS)
def test_an_order_is_understood(text, meaning):
    assert "; ".join(map(describe, parse(text, KNOWN).steps)) == meaning


@pytest.mark.parametrize(("text", "reason"), NOT_ORDERS)
def test_anything_else_is_declined_with_something_that_would_be_understood(text, reason):
    with pytest.raises(Declined) as declined:
        parse(text, KNOWN)
    assert reason in str(declined.value)
    if text != "reset":
        assert parse(declined.value.instead, KNOWN).steps


def test_left_and_up_and_anticlockwise_are_positive():
    text = "go left 1 m, back up 2 m, turn clockwise 30 degrees, raise your left hand 10 cm"
    assert parse(text, KNOWN).steps == (
        Move(left_m=1),
        Move(forward_m=-2),
        Move(turn_deg=-30),
        Arm("left", "move", up_m=0.1),
    )


def test_putting_a_named_thing_down_says_what_must_be_held():
    assert parse("put the cup down", KNOWN) == Order((Place("down"),), must_hold="cup")
    assert parse("grab the cup and put the cup down", KNOWN) == Order((Pick("cup"), Place("down")))


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("put the duck on the Counter", (Pick("duck"), Go("counter"), Place("down"))),
        ("go to the counter and put it on the counter", (Go("counter"), Place("down"))),
        ("put it in the cabinet", (Go("cabinet"), Place("in", "cabinet"))),
        ("put it on the table", (Place("on", "table"),)),
        ("put it in the bowl", (Place("in", "bowl"),)),
    ],
)
def test_a_thing_is_carried_to_the_named_place_that_it_is_to_be_put_on(text, steps):
    assert parse(text, Known(places=["counter", "cabinet", "bowl"])).steps == steps


def test_every_skill_is_known_by_its_name_and_only_if_the_library_has_it():
    for name in LIBRARY:
        assert parse(name, KNOWN).steps == (Skill(name),)
    with pytest.raises(Declined, match="no bow"):
        parse("take a bow", Known(["stand"]))


def test_an_exact_name_beats_a_guess_but_never_hides_stop():
    known = Known([*LIBRARY, "wave", "stop", "turn_around"])
    assert parse("wave", known).steps == (Skill("wave"),)
    assert parse("turn around twice", known).steps == (Skill("turn_around", times=2),)
    assert parse("stop", known).steps == (Stop(),)


def test_numbers_in_words_have_their_values():
    small = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
    below_100 = ["", *f"{small} fifteen sixteen seventeen eighteen nineteen".split()]
    for tens in ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]:
        below_100 += [tens, *(f"{tens}-{ones}" for ones in below_100[1:10])]
    for degrees in [*range(1, 130), *range(130, 721, 13)]:
        hundreds = f"{below_100[degrees // 100]} hundred" if degrees >= 100 else ""
        words = " and ".join(filter(None, [hundreds, below_100[degrees % 100]]))
        assert parse(f"turn left {words} degrees", KNOWN).steps == (Move(turn_deg=degrees),)


@pytest.mark.parametrize(
    "addition",
    ["not", "never", "if it rains", "unless I say so", "tomorrow", "and explode", "7 kg"],
)
def test_no_order_swallows_a_negation_a_condition_a_verb_or_a_quantity(addition):
    rng = random.Random(addition)
    for text, _ in rng.sample(ORDERS, 30):
        words = text.strip('"').split()
        for position in (len(words), rng.randrange(len(words))):
            with pytest.raises(Declined):
                parse(" ".join([*words[:position], addition, *words[position:]]), KNOWN)


def test_any_text_gives_steps_or_is_declined():
    rng = random.Random(0)
    odd = ["1e999", "9" * 250, "1/0", "٣", "²", "\0", "\ud800", '"', "'", "-", "_", "°", "?", "0"]
    pieces = [*sorted(GRAMMAR_WORDS), *odd * 10]
    texts = [*odd, '""', "wave, " * 50, "a " * 149, "then " * 59, "touch the cup and " * 16]
    for _ in range(300):
        words = rng.choice(ORDERS)[0].split() + rng.choice(ORDERS)[0].split() * rng.randrange(2)
        for _ in range(rng.randrange(3)):
            words[rng.randrange(len(words))] = rng.choice(pieces)
        texts.append(" ".join(words))
    for text in texts:
        with suppress(Declined):
            assert parse(text, KNOWN).steps


def test_all_that_the_grammar_can_say_has_a_meaning_or_a_reason():
    """Sentences drawn from the grammar itself reach every tag, in unusual company."""
    rng = random.Random(1)
    samples = {"distance": "20 cm", "angle": "30 degrees", "seconds": "2 s", "count": "2"}
    samples |= {"bare_angle": "180", "own_skill": "hello", "own_task": "stack the cups"}
    samples |= {"own_place": "bay 7", "place": "desk", "known_place": "bowl"}

    def say(pattern):
        match pattern.kind:
            case "word":
                return [pattern.text]
            case "slot":
                return [samples.get(pattern.text.split(":")[-1], "red block")]
            case "part":
                return say(GRAMMAR[pattern.text])
            case "choice":
                return say(rng.choice(pattern.children))
        count = rng.randrange(2) if pattern.kind == "repeat" else 1
        return [word for child in pattern.children * count for word in say(child)]

    understood = 0
    for _ in range(400):
        clauses = [" ".join(say(GRAMMAR["clause"])) for _ in range(rng.randint(1, 2))]
        with suppress(Declined):
            understood += bool(parse(" then ".join(clauses), KNOWN).steps)
    assert understood > 100


def test_the_grammar_names_only_its_own_parts_and_the_librarys_skills():
    written = [leaf for pattern in GRAMMAR.values() for leaf in leaves(pattern)]
    entries = {"opening", "closing", "joint", "clause", "two_ways"}
    assert {leaf.text for leaf in written if leaf.kind == "part"} | entries == set(GRAMMAR)
    skills = {leaf.text[5:] for leaf in written if leaf.text.startswith("name=")}
    assert skills - {"wave"} <= set(LIBRARY)


@pytest.mark.parametrize(
    ("text", "name"),
    [("pick up the blue toy robot", "blue toy robot"), ("pick up the cup robot", "cup")],
)
def test_a_toy_robot_is_a_thing_and_another_robot_is_the_listener(text, name):
    assert [step.object for step in parse(text, KNOWN).steps] == [name]
