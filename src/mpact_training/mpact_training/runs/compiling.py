"""torch.compile where the machine can, and plain torch with a warning where it cannot."""

import logging
from collections.abc import Callable
from typing import ParamSpec, TypeVar

import torch
from torch._dynamo.exc import BackendCompilerFailed

P = ParamSpec("P")
R = TypeVar("R")

_LOG = logging.getLogger("mpact.training")


def compiled(function: Callable[P, R], enabled: bool) -> Callable[P, R]:
    """`function` must change nothing but its result, as a failed first call is made again."""
    if not enabled:
        return function
    chosen = torch.compile(function, fullgraph=True, dynamic=False)

    def call(*arguments: P.args, **keywords: P.kwargs) -> R:
        nonlocal chosen
        try:
            return chosen(*arguments, **keywords)
        except BackendCompilerFailed as error:
            _LOG.warning(
                "training runs uncompiled, which is slower; compiling needs a C++ compiler and "
                "Python's headers (%s)",
                str(error).partition("\n")[0],
            )
            chosen = function
            return function(*arguments, **keywords)

    return call
