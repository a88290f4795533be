"""The error family. Each message names the cause and, where there is one, the remedy."""

from collections.abc import Iterable


class MpactError(Exception):
    """A problem that the user can fix; shown as one message, without a traceback."""


class InputError(MpactError):
    """A file, message, parameter or argument is not valid."""


class BundleError(MpactError):
    """A model bundle is missing, damaged, or does not belong with the others."""


class SetupError(MpactError):
    """The machine lacks something that the stack needs."""


class MotionError(MpactError):
    """A motion was refused, or ended before its goal."""


class UnreachableError(MotionError):
    """No arm pose or collision-free path reaches the target."""


def require_choice(what: str, value: object, choices: Iterable[object]) -> None:
    """Raise an InputError that lists the choices unless `value` is one of them."""
    choices = list(choices)
    if value not in choices:
        listed = ", ".join(map(str, choices)) or "none"
        raise InputError(f"unknown {what} {value!r}; the choices are: {listed}")
