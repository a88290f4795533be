"""Dense networks whose matrix products can run in bfloat16 while all around them stays float32."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn


class Mlp(nn.Sequential):
    """Linear layers of these sizes, with an activation between each two."""

    def __init__(self, sizes: Sequence[int], activation: type[nn.Module] = nn.SiLU) -> None:
        layers = [part for pair in pairwise(sizes) for part in (nn.Linear(*pair), activation())]
        super().__init__(*layers[:-1])

    def forward(self, input: Tensor) -> Tensor:
        """Runs in the weights' precision, and gives float32."""
        signal = input.to(next(self.parameters()).dtype)
        for layer in self:
            signal = layer(signal)
        return signal.float()

    def hidden_matrices(self) -> list[nn.Parameter]:
        """The weights of every layer but the last."""
        return [parameter for parameter in self.parameters() if parameter.ndim == 2][:-1]


class LinearPlusMlp(nn.Module):
    """The linear map stays in float32, and carries the part that needs the precision."""

    def __init__(self, sizes: Sequence[int]) -> None:
        super().__init__()
        self.linear = nn.Linear(sizes[0], sizes[-1])
        self.mlp = Mlp(sizes)

    def forward(self, inputs: Tensor) -> Tensor:
        """The sum of the two paths."""
        outputs: Tensor = self.linear(inputs) + self.mlp(inputs)
        return outputs


def start_at_zero(*layers: nn.Module) -> None:
    """Zero these layers, so that a new network at first adds nothing."""
    for layer in layers:
        for parameter in layer.parameters():
            nn.init.zeros_(parameter)


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the processor multiplies bfloat16 natively."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def speed_up(module: nn.Module, device: torch.device) -> None:
    """Store every Mlp in bfloat16, where the processor multiplies that natively.

    Autocast would convert the weights again at each step of a compiled rollout.
    """
    if has_fast_bfloat16(device):
        for part in module.modules():
            if isinstance(part, Mlp):
                part.bfloat16()
