"""From a sentence to steps. Every word is accounted for, or the sentence is declined."""

from mpact_core.errors import InputError
from mpact_core.instruction import checked_instruction
from mpact_core.steps import Stop
from mpact_planner.sentences.clause import Unclear
from mpact_planner.sentences.declining import explain, is_plain_clause, nearest_example
from mpact_planner.sentences.meaning import Order
from mpact_planner.sentences.names import is_called
from mpact_planner.sentences.parser import Known, NotUnderstood, read_order
from mpact_planner.sentences.words import Sentence

__all__ = ["Declined", "Known", "Order", "is_called", "is_stop", "parse"]


class Declined(InputError):
    """A sentence was not understood. The message says which part, and what would be.

    `may_be_a_name` marks one plain clause of unknown words, as a task's name would be.
    """

    def __init__(self, why: str, instead: str = "", *, may_be_a_name: bool = False) -> None:
        super().__init__(f'{why}. Try "{instead}"' if instead else why)
        self.instead, self.may_be_a_name = instead, may_be_a_name


def parse(text: str, known: Known) -> Order:
    """What `text` asks for, given the names that it may use. Raises Declined."""
    try:
        checked_instruction(text)
    except InputError as error:
        raise Declined(str(error)) from None
    sentence = Sentence.split(text)
    try:
        return read_order(sentence, known)
    except NotUnderstood as stuck:
        why, instead = explain(sentence, stuck.index, known)
        raise Declined(why, instead, may_be_a_name=is_plain_clause(sentence)) from None
    except Unclear as unclear:
        raise Declined(str(unclear), unclear.instead or nearest_example(sentence, known)) from None


def is_stop(text: str) -> bool:
    """Whether `text` says to stop and nothing else. No name of the user's can change that."""
    try:
        return read_order(Sentence.split(checked_instruction(text)), Known()).steps == (Stop(),)
    except (InputError, Unclear):
        return False
