"""Denoisers of the motion after a window, into which the skill enters only as A z + b.

ClipFrames are scaled, and `level` indexes the noise levels, the lowest first.
"""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from mpact_policy.observation import FRAME_SIZE, SKILL_SIZE
from mpact_training.runs.layers import Mlp

LEVELS = 8
_GRAM_BATCH = 64


class Denoiser(nn.Module, ABC):
    """Predicts the motion after a window, from the frames before it and from its skill."""

    context_frames: int
    future_frames: int
    predicts_noise: bool
    alpha_sigma: Tensor

    def __init__(self, code_size: int) -> None:
        super().__init__()
        self.affine = nn.Linear(SKILL_SIZE, code_size)
        angle = (torch.arange(LEVELS) + 0.5) / LEVELS * torch.pi / 2
        self.register_buffer("alpha_sigma", torch.stack([angle.cos(), angle.sin()], 1))

    @abstractmethod
    def read(self, context: Tensor, noisy_and_level: Tensor, codes: Tensor) -> Tensor:
        """Linear in `codes`: (batch or 1, n, code size) to (batch, n, future size)."""

    def _read(self, context: Tensor, noisy: Tensor, level: Tensor, codes: Tensor) -> Tensor:
        noisy_and_level = torch.cat([noisy.flatten(1), self.alpha_sigma[level]], 1)
        return self.read(context.flatten(1), noisy_and_level, codes)

    def _alpha_sigma(self, level: Tensor) -> tuple[Tensor, ...]:
        return self.alpha_sigma[level, :, None, None].unbind(1)

    def forward(self, context: Tensor, noisy: Tensor, level: Tensor, skill: Tensor) -> Tensor:
        """The noise or the clean future, whichever this form predicts."""
        return self._read(context, noisy, level, self.affine(skill)[:, None]).view_as(noisy)

    def loss(self, context: Tensor, future: Tensor, skill: Tensor) -> Tensor:
        """The error of denoising the future at random noise levels."""
        level = torch.randint(LEVELS, (len(future),), device=future.device)
        noise, (alpha, sigma) = torch.randn_like(future), self._alpha_sigma(level)
        predicted = self(context, alpha * future + sigma * noise, level, skill)
        return nn.functional.mse_loss(predicted, noise if self.predicts_noise else future)

    def denoised(self, context: Tensor, noisy: Tensor, level: Tensor, skill: Tensor) -> Tensor:
        """The clean future that a noisy one is taken to come from."""
        predicted: Tensor = self(context, noisy, level, skill)
        alpha, sigma = self._alpha_sigma(level)
        return (noisy - sigma * predicted) / alpha if self.predicts_noise else predicted

    def response(self, context: Tensor, noisy: Tensor, level: Tensor) -> Tensor:
        """(batch, future size, 64): the change of `denoised` for a change of any skill."""
        response = self._read(context, noisy, level, self.affine.weight.T[None]).mT
        alpha, sigma = self._alpha_sigma(level)
        return -sigma / alpha * response if self.predicts_noise else response

    @torch.no_grad()
    def response_gram(self, context: Tensor, future: Tensor) -> Tensor:
        """The mean of J'J over recorded motion, at the lowest level and with no noise added."""
        gram = context.new_zeros(SKILL_SIZE, SKILL_SIZE, dtype=torch.float64)
        for before, after in zip(
            context.split(_GRAM_BATCH), future.split(_GRAM_BATCH), strict=True
        ):
            level = torch.zeros(len(after), dtype=torch.long, device=after.device)
            rows = self.response(before, self.alpha_sigma[0, 0] * after, level).flatten(0, 1)
            gram += rows.T @ rows
        return gram / len(context)


class CompactDenoiser(Denoiser):
    """The clean future is W (f(context) * g(noisy, level) * (A z + b))."""

    context_frames, future_frames, predicts_noise = 2, 10, False
    _WIDTH = 512

    def __init__(self) -> None:
        super().__init__(self._WIDTH)
        future_size = self.future_frames * FRAME_SIZE
        self.by_context = Mlp([self.context_frames * FRAME_SIZE, 256, self._WIDTH])
        self.by_noisy = Mlp([future_size + 2, self._WIDTH, self._WIDTH])
        self.out = nn.Linear(self._WIDTH, future_size, bias=False)

    def read(self, context: Tensor, noisy_and_level: Tensor, codes: Tensor) -> Tensor:
        """See `Denoiser.read`."""
        # Gates that start near one let the skill through from the first step.
        gates = (1 + self.by_context(context)) * (1 + self.by_noisy(noisy_and_level))
        future: Tensor = self.out(gates[:, None] * codes)
        return future


class _MatrixField(nn.Module):
    """A matrix that depends on a condition, as a blend of a few, so that none is ever formed."""

    _BLENDED = 16

    def __init__(self, condition_size: int, rows: int, columns: int) -> None:
        super().__init__()
        self.blend = Mlp([condition_size, 512, 512, self._BLENDED])
        self.matrices = nn.Linear(rows, self._BLENDED * columns, bias=False)

    def forward(self, condition: Tensor, vectors: Tensor) -> Tensor:
        shares = self.blend(condition)[:, None, None] + self._BLENDED**-0.5
        blended: Tensor = shares @ self.matrices(vectors).unflatten(-1, (self._BLENDED, -1))
        return blended[:, :, 0]


class PaperDenoiser(Denoiser):
    """The noise is M(noisy, level)' F(context)' (A z + b)."""

    context_frames, future_frames, predicts_noise = 6, 11, True
    _CODE_SIZE, _FEATURES = 1024, 256

    def __init__(self) -> None:
        super().__init__(self._CODE_SIZE)
        context_size, future_size = (
            self.context_frames * FRAME_SIZE,
            self.future_frames * FRAME_SIZE,
        )
        self.by_context = _MatrixField(context_size, self._CODE_SIZE, self._FEATURES)
        self.by_noisy = _MatrixField(future_size + 2, self._FEATURES, future_size)

    def read(self, context: Tensor, noisy_and_level: Tensor, codes: Tensor) -> Tensor:
        """See `Denoiser.read`."""
        noise: Tensor = self.by_noisy(noisy_and_level, self.by_context(context, codes))
        return noise


def spectral_directions(gram: Tensor) -> tuple[Tensor, Tensor]:
    """The Gram's eigenvectors as rows and its eigenvalues, the largest first."""
    responses, columns = torch.linalg.eigh(gram)
    directions = columns.T.flip(0)
    # An eigenvector's sign is arbitrary; this one is the same on every machine.
    largest = directions.gather(1, directions.abs().argmax(1, keepdim=True))
    return directions * largest.sign(), responses.flip(0)
