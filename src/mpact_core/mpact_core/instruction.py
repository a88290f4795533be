"""The check that an instruction passes before any model sees it."""

from mpact_core.errors import InputError

MAX_INSTRUCTION_CHARACTERS = 300


def checked_instruction(text: str) -> str:
    """Lower case with single spaces and no closing mark, as the predictor was trained."""
    if len(text) > MAX_INSTRUCTION_CHARACTERS:
        raise InputError(f"an instruction has at most {MAX_INSTRUCTION_CHARACTERS} characters")
    words = " ".join(text.lower().split()).rstrip(" .!?")
    if not words:
        raise InputError('the instruction is empty; say what to do, as in "touch the red block"')
    return words
