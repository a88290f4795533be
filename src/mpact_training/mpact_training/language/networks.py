"""The language planner's networks: what the instruction means, and a flow to the next skills."""

import torch
from torch import Tensor, nn

from mpact_perception.clip import EMBEDDING_WIDTH
from mpact_planner.language import WORD_SLOTS
from mpact_training.primitives.layers import Standardizer
from mpact_training.runs.layers import Mlp

EULER_STEPS = 4
_COMPONENTS, _WIDTH = 192, 512


class IntentNetwork(nn.Module):
    """One class for each skill, and a last for every other sentence."""

    def __init__(self, texts: Tensor, skills: int) -> None:
        super().__init__()
        self.texts = Standardizer(EMBEDDING_WIDTH)
        self.texts.fit(texts)
        self.drop = nn.Dropout(0.35)
        self.meaning = Mlp([EMBEDDING_WIDTH, 256, skills + 1])
        self.words = nn.Linear(WORD_SLOTS, skills + 1, bias=False)

    def logits(self, text: Tensor, words: Tensor) -> tuple[Tensor, Tensor]:
        """By meaning and by words; each is also trained to do without the other."""
        return self.meaning(self.drop(self.texts(text))), 4 * self.words(self.drop(words))

    def forward(self, text: Tensor, words: Tensor) -> Tensor:
        """The probability of each skill, and last of none."""
        return torch.stack(self.logits(text, words)).mean(0).softmax(1)


class Flow(nn.Module):
    """Conditional flow matching over the plans' principal components."""

    mean: Tensor
    basis: Tensor

    def __init__(self, histories: Tensor, plans: Tensor, skills: int) -> None:
        super().__init__()
        self.shape = plans.shape[1:]
        self.rows = Standardizer(histories.shape[2])
        self.rows.fit(histories.flatten(0, 1), min_spread=0.02)
        self.register_buffer("mean", plans.flatten(1).mean(0))
        centred = plans.flatten(1) - self.mean
        self.register_buffer(
            "basis", torch.linalg.eigh(centred.T @ centred)[1][:, -_COMPONENTS:].T.contiguous()
        )
        self.scale = float((centred @ self.basis.T).std())
        self.seen, self.meant = (
            nn.Linear(histories[0].numel(), _WIDTH),
            nn.Linear(skills, 2 * _WIDTH),
        )
        self.sample = nn.Linear(_COMPONENTS + 1, _WIDTH)
        self.body = nn.Sequential(nn.SiLU(), Mlp([_WIDTH, _WIDTH, _WIDTH, _COMPONENTS]))

    def context(self, intent: Tensor, history: Tensor) -> Tensor:
        """What every Euler step is conditioned on."""
        gain, shift = self.meant(4 * intent).chunk(2, dim=1)
        context: Tensor = self.seen(self.rows(history).flatten(1)) * (1 + gain) + shift
        return context

    def endpoint(self, context: Tensor, sample: Tensor, time: Tensor) -> Tensor:
        """Where the flow through `sample` ends. Velocity is (endpoint - sample) / (1 - time)."""
        endpoint: Tensor = self.body(context + self.sample(torch.cat([sample * time, time], 1)))
        return endpoint

    def loss(self, intent: Tensor, history: Tensor, plan: Tensor) -> Tensor:
        """The error of predicting the plan from a random point on the flow's way to it."""
        end = (plan.flatten(1) - self.mean) @ self.basis.T / self.scale
        time = torch.randint(EULER_STEPS, (len(end), 1)) / EULER_STEPS
        sample = torch.lerp(torch.randn_like(end), end, time)
        return (self.endpoint(self.context(intent, history), sample, time) - end).square().mean()

    def forward(self, intent: Tensor, history: Tensor, noise: Tensor) -> Tensor:
        """Take noise to a plan, in Euler steps."""
        context, sample = self.context(intent, history), noise
        for step in range(EULER_STEPS):
            time = torch.full_like(sample[:, :1], step / EULER_STEPS)
            sample = sample + (self.endpoint(context, sample, time) - sample) / (EULER_STEPS - step)
        return (self.scale * sample @ self.basis + self.mean).reshape(-1, *self.shape)
