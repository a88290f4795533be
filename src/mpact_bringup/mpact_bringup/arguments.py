"""Argument types that the commands share."""

import argparse
import math


def count(text: str) -> int:
    return _at_least(int(text), 1)


def seed(text: str) -> int:
    return _at_least(int(text), 0)


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"must be a finite number above 0, not {text}")
    return float(text)


def _at_least(value: int, minimum: int) -> int:
    if value < minimum:
        raise argparse.ArgumentTypeError(f"must be at least {minimum}, not {value}")
    return value
