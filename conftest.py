"""Fixtures for every package's tests."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("mpact", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("mpact")


@pytest.fixture(scope="session")
def real_data():
    """Look up a file of real data that the project may not redistribute, or skip without it."""
    root = Path(os.environ.get("MPACT_TEST_DATA", Path(__file__).parent.parent / "shared"))

    def find(relative):
        if not (root / relative).exists():
            pytest.skip(f"needs {relative} in the folder that MPACT_TEST_DATA names")
        return root / relative

    return find
