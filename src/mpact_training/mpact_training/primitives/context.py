"""Which of the paper's context blocks a predictor reads, and in which form."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Context:
    """What a predictor reads."""

    image: bool = True
    text: bool = True
    state: bool = True
    paper_form: bool = False  # CLIP's pooled embedding, independent heads and no residual codes

    @property
    def patches(self) -> bool:
        """Whether it reads CLIP's patch tokens."""
        return self.image and not self.paper_form

    @property
    def pooled(self) -> bool:
        """Whether it reads CLIP's pooled embedding."""
        return self.image and self.paper_form

    @property
    def blocks(self) -> list[str]:
        """The names of the blocks that it reads."""
        return [name for name in ("image", "text", "state") if getattr(self, name)]
