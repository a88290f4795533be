"""The predictor's examples: what was seen as each segment began, and what followed."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bundle import Domain
from mpact_core.errors import InputError
from mpact_planner.clip import Clip
from mpact_planner.embodiment import Embodiment
from mpact_planner.instruction import checked_instruction
from mpact_training.demonstrations.episodes import Episode
from mpact_training.primitives.layers import tensor
from mpact_training.primitives.segmentation import segment
from mpact_training.primitives.segments import Segments
from mpact_training.primitives.tracks import RATE_HZ, episode_track, is_held_out
from mpact_training.primitives.vocabulary import Vocabulary

_MIN_SEGMENT_S = 0.1


@dataclass(frozen=True)
class Decisions:
    """One row a decision, in the shared convention. A `done` row has no motion to learn."""

    image: Tensor  # half precision, to halve the memory
    instruction: Tensor  # an index into `instructions`
    state: Tensor
    tokens: list[Tensor]
    effect: Tensor
    final_position: Tensor  # where the hand was last sent in that episode
    done: Tensor
    held_out: Tensor
    instructions: list[str]
    start_in_torso: Floats  # the most typical of the episodes' first hand states
    side: g1.Side
    domain: Domain
    episodes: int


def gather_decisions(
    paths: Sequence[Path],
    vocabulary: Vocabulary,
    embodiment: Embodiment,
    clip: Clip,
    *,
    pooled: bool,
) -> Decisions:
    instructions: dict[str, int] = {}
    images, pieces, rows, starts = [], [], [], list[Floats]()
    sides, domains = set[g1.Side](), set[Domain]()
    for path in tqdm(paths, desc="CLIP features", unit="episode", disable=None):
        episode = Episode.load(path)
        if not (episode.instruction and episode.pngs):
            continue
        instruction = instructions.setdefault(
            checked_instruction(episode.instruction), len(instructions)
        )
        measured = embodiment.shared_state(episode.measured, episode.side).vector()
        commanded = embodiment.shared_state(episode.commanded, episode.side)
        end = max(episode.pngs)
        for first, last in [*_imitated_segments(episode, vocabulary), (end, end)]:
            features = clip.image_features(episode.image(first), pooled=pooled)
            images.append(torch.as_tensor(features).half())
            pieces.append(commanded[first : last + 1] if last > first else commanded[[end, end]])
            rows.append(
                (
                    instruction,
                    measured[first],
                    commanded.position_m[-1],
                    last == first,
                    is_held_out(len(starts)),
                )
            )
        starts.append(episode.commanded[0].vector())
        sides.add(episode.side)
        domains.add(episode.domain)
    if len(starts) < 2 or len(sides) > 1:
        raise InputError(
            "a predictor needs two or more episodes with an instruction and images, all of one hand"
        )

    segments = Segments.of(pieces)
    instruction_rows, state, final_position, done, held_out = zip(*rows, strict=True)
    off_centre = np.abs(starts - np.median(starts, axis=0)).sum(axis=1)
    return Decisions(
        image=torch.stack(images),
        instruction=torch.tensor(instruction_rows),
        state=tensor(state),
        tokens=vocabulary.tokens(segments),
        effect=tensor(segments.effect),
        final_position=tensor(final_position),
        done=torch.tensor(done),
        held_out=torch.tensor(held_out),
        instructions=list(instructions),
        start_in_torso=starts[off_centre.argmin()],
        side=sides.pop(),
        domain="real" if "real" in domains else "simulation",
        episodes=len(starts),
    )


def _imitated_segments(episode: Episode, vocabulary: Vocabulary) -> Iterator[tuple[int, int]]:
    """SkillSeg's segments in the episode's own frames, each begun at the last image before it."""
    image_frames = sorted(episode.pngs)

    def own(frame: int) -> int:
        return min(round(frame * episode.fps / RATE_HZ), len(episode.imitate) - 1)

    def at_image(frame: int) -> int:
        return image_frames[max(0, bisect_right(image_frames, own(frame + 3)) - 1)]

    segments = segment(episode_track(episode), vocabulary.segmenter)
    for (first, last), (following, _) in pairwise([*segments, (-1, -1)]):
        start, end = at_image(first), at_image(last) if following == last else own(last)
        middle = own((first + last) // 2)
        if (
            end - start >= _MIN_SEGMENT_S * episode.fps
            and episode.imitate[start + 1 : middle + 1].all()
        ):
            yield start, end
