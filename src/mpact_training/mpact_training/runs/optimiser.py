"""Gradient steps that are shared between ranks, and that never hide a non-finite gradient."""

import logging
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from mpact_core.errors import MpactError
from mpact_training.runs.layers import Mlp, has_fast_bfloat16, speed_up
from mpact_training.runs.ranks import Ranks

_LOG = logging.getLogger("mpact.training")
_MAX_SKIPS_IN_A_ROW = 10


class DivergedError(MpactError):
    """Training met non-finite gradients again and again."""


class GradientWatch:
    """Counts and reports the steps that must be skipped, and ends a run that only skips."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._in_a_row = 0
        self.skipped = 0

    def passes(self, gradients: Mapping[str, Tensor], norm: Tensor) -> bool:
        """Whether this step may be taken."""
        if norm.isfinite():
            self._in_a_row = 0
            return True
        self.skipped += 1
        self._in_a_row += 1
        where = [name for name, gradient in gradients.items() if not gradient.isfinite().all()]
        _LOG.warning(
            "the %s's gradient is not finite in %s; step skipped (%d so far)",
            self._name,
            ", ".join(where) or "its norm",
            self.skipped,
        )
        if self._in_a_row >= _MAX_SKIPS_IN_A_ROW:
            raise DivergedError(
                f"the {self._name}'s gradient was not finite {self._in_a_row} times in a row; "
                "lower the learning rate, and look for jumps in the clips with mpact data inspect"
            )
        return False


class Optimiser:
    """Muon on hidden matrices and Adam elsewhere, on float32 copies of the module's weights.

    The module itself goes to bfloat16. Muon works in bfloat16 too, so a processor without it
    gets Adam throughout.
    """

    def __init__(self, name: str, module: nn.Module, ranks: Ranks) -> None:
        self.watch = GradientWatch(name)
        self._ranks = ranks
        self._live = dict(module.named_parameters())
        self.weights = {key: live.detach().clone() for key, live in self._live.items()}
        ranks.copy_from_leader(self.weights.values())
        hidden = {
            matrix
            for part in module.modules()
            if isinstance(part, Mlp) and has_fast_bfloat16(ranks.device)
            for matrix in part.hidden_matrices()
        }
        matrices = [self.weights[key] for key, live in self._live.items() if live in hidden]
        others = [self.weights[key] for key, live in self._live.items() if live not in hidden]
        self._rules: list[torch.optim.Optimizer] = [
            torch.optim.Adam(others, betas=(0.9, 0.99), fused=True)
        ]
        if matrices:
            self._rules.append(
                torch.optim.Muon(
                    matrices, weight_decay=0.0, momentum=0.9, adjust_lr_fn="match_rms_adamw"
                )
            )
        speed_up(module, ranks.device)
        self._publish()

    def step(self, loss: Tensor, learning_rate: float, max_norm: float = 1.0) -> float:
        """Descend on a loss. Returns the norm of its gradient."""
        found = torch.autograd.grad(loss, list(self._live.values()), materialize_grads=True)
        gradients = {
            key: part.float().contiguous() for key, part in zip(self._live, found, strict=True)
        }
        # Averaging first spreads a NaN to every rank, so that they all skip the same steps.
        self._ranks.average(list(gradients.values()))
        norm = nn.utils.get_total_norm(gradients.values())
        if self.watch.passes(gradients, norm):
            for key, gradient in gradients.items():
                self.weights[key].grad = gradient
            nn.utils.clip_grads_with_norm_(self.weights.values(), max_norm, norm)
            for rule in self._rules:
                rule.param_groups[0]["lr"] = learning_rate
                rule.step()
            self._publish()
        return float(norm)

    def state_dict(self) -> dict[str, Any]:
        """What a checkpoint keeps of it."""
        rules = [rule.state_dict() for rule in self._rules]
        return {"weights": self.weights, "rules": rules, "skipped": self.watch.skipped}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Carry on from what `state_dict` gave."""
        for key, weight in self.weights.items():
            weight.copy_(state["weights"][key])
        # Momentum from a processor that had the other choice of rules cannot be carried over.
        if len(state["rules"]) == len(self._rules):
            for rule, saved in zip(self._rules, state["rules"], strict=True):
                rule.load_state_dict(saved)
        self.watch.skipped = state["skipped"]
        self._publish()

    def _publish(self) -> None:
        with torch.no_grad():
            for key, live in self._live.items():
                live.copy_(self.weights[key])
