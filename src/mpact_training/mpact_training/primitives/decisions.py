"""The predictor's examples: what was seen as each segment began, and what followed."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bundle import Domain
from mpact_core.embodiment import Embodiment
from mpact_core.errors import InputError
from mpact_core.hand import APERTURE, TRANSLATION, FeltHand, HandState
from mpact_core.instruction import checked_instruction
from mpact_data.episodes import Episode
from mpact_data.hands.dataset import HandDataset
from mpact_data.hands.recording import RATE_HZ, HandRecording
from mpact_data.hands.segmentation import segment
from mpact_data.hands.segments import Segments
from mpact_planner.predictor import felt_state
from mpact_training.primitives.context import Context
from mpact_training.primitives.layers import tensor
from mpact_training.primitives.locator import CameraView
from mpact_training.primitives.splits import is_held_out
from mpact_training.primitives.vocabulary import Vocabulary

_MIN_SEGMENT_S = 0.1
_GRIP_CHANGE_M, _GRIP_TRAVEL_SHARE = 0.015, 0.5  # in the shared convention


@dataclass(frozen=True)
class Decisions:
    """One row a decision, in the shared convention. Only `moves` rows have motion to learn."""

    episode: Tensor  # counts on through the sources
    frame: Tensor
    instruction: Tensor  # an index into `instructions`
    felt: Tensor
    goal: Tensor  # the hand's state where it next grips or lets go, or else ends
    done: Tensor
    declined: Tensor
    opens: Tensor  # a task could begin here: at an episode's start, or with something in the hand
    held_out: Tensor
    effect: Tensor
    tokens: list[Tensor]
    instructions: list[str]
    origins: list[tuple[HandDataset, int]]  # of each episode
    start_in_torso: Floats  # the most typical of the episodes' first hand states
    side: g1.Side
    view: CameraView
    domain: Domain  # real only if every episode is

    @property
    def moves(self) -> Tensor:
        """Which rows are followed by a motion."""
        return ~(self.done | self.declined)


def gather_decisions(
    sources: Sequence[HandDataset], vocabulary: Vocabulary, embodiment: Embodiment, context: Context
) -> Decisions:
    """The decisions in all demonstrations that have what the context needs."""
    instructions: dict[str, int] = {}
    origins: list[tuple[HandDataset, int]] = []
    rows, pieces, starts, sides = [], [], [], set[g1.Side]()
    views, domains = list[CameraView](), set[Domain]()
    for source, index, recording, episode in _demonstrations(sources, context):
        text = checked_instruction(episode.instruction) if context.text else ""
        shared = {
            "episode": len(origins),
            "instruction": instructions.setdefault(text, len(instructions)),
            "held_out": is_held_out(len(origins)),
        }
        spans = _imitated_segments(episode, recording, vocabulary, at_images=context.image)
        for row, piece in _rows(episode, spans, embodiment, at_images=context.image):
            rows.append(shared | row)
            pieces.append(piece)
        origins.append((source, index))
        starts.append(episode.commanded[0].vector())
        sides.add(episode.side)
        domains.add(episode.domain)
        if not views or context.patches:
            views.append(
                CameraView.of(episode if context.patches else replace(episode, camera=None))
            )
            if not views[0].is_like(views[-1]):
                raise InputError(
                    f"{recording.name} was recorded with another camera or mount than the episodes "
                    "before it; train on those of one camera"
                )
    if len({row["held_out"] for row in rows if not (row["done"] or row["declined"])}) < 2:
        raise InputError(
            f"there are too few demonstrations with {' and '.join(context.blocks)}, so that some "
            "can be held out; record more, or choose another --context"
        )
    if len(sides) > 1:
        raise InputError(
            "some demonstrations are of the left hand and some of the right; part them"
        )

    segments = Segments.of(pieces)
    columns = {key: torch.as_tensor(np.array([row[key] for row in rows])) for key in rows[0]}
    off_centre = np.nansum(np.abs(starts - np.median(starts, axis=0)), axis=1)
    return Decisions(
        **{key: c.float() if c.is_floating_point() else c for key, c in columns.items()},
        effect=tensor(segments.effect),
        tokens=vocabulary.tokens(segments),
        instructions=list(instructions),
        origins=origins,
        start_in_torso=starts[off_centre.argmin()],
        side=sides.pop(),
        view=views[-1],
        domain="real" if domains == {"real"} else "simulation",
    )


def _demonstrations(
    sources: Sequence[HandDataset], context: Context
) -> Iterator[tuple[HandDataset, int, HandRecording, Episode]]:
    """The episodes that have all that the context needs. Play has nothing to imitate."""
    for source in sources:
        if not source.is_robot:
            raise InputError(f"{source.path} shows people; a predictor learns from a robot")
        recordings = tqdm(source.recordings(), source.name, len(source), disable=None)
        for index, recording in recordings:
            episode = recording.episode()
            teaches = context.image if episode.declined else episode.imitate.any()
            has_text = episode.instruction or not context.text
            if teaches and has_text and (episode.image_frames or not context.image):
                yield source, index, recording, episode


def _rows(
    episode: Episode, spans: Sequence[tuple[int, int]], embodiment: Embodiment, *, at_images: bool
) -> Iterator[tuple[dict[str, Any], HandState]]:
    commanded = embodiment.shared_state(episode.commanded, episode.side)
    end = episode.image_frames[-1] if at_images else len(commanded) - 1
    keys = [last for first, last in spans if _is_grip(commanded[first].effect_to(commanded[last]))]
    keys.append(len(commanded) - 1)
    for number, (first, last) in enumerate([*spans, (end, end)]):
        squeeze_m = episode.measured.aperture_m[first, 0] - episode.commanded.aperture_m[first, 0]
        hand = FeltHand(episode.measured[first], squeeze_m)
        row = {
            "frame": first,
            "felt": felt_state(hand, episode.side, embodiment),
            "goal": commanded[keys[min(bisect_right(keys, first), len(keys) - 1)]].vector(),
            "done": last == first and not episode.declined,
            "declined": episode.declined,
            "opens": number == 0 or hand.is_gripping,
        }
        yield row, commanded[first : last + 1] if last > first else commanded[[end, end]]


def _is_grip(effect: Floats) -> bool:
    """Whether the fingers opened or closed on the spot."""
    change_m = abs(effect[APERTURE][0])
    travel_m = np.linalg.norm(effect[TRANSLATION])
    return bool(change_m > _GRIP_CHANGE_M and travel_m < _GRIP_TRAVEL_SHARE * change_m)


def _imitated_segments(
    episode: Episode, recording: HandRecording, vocabulary: Vocabulary, *, at_images: bool
) -> list[tuple[int, int]]:
    """SkillSeg's segments in the episode's own frames, each begun at the nearest image."""
    if episode.declined:
        return []
    seen = episode.image_frames if at_images else range(len(episode.imitate))

    def own(frame: int) -> int:
        return min(round(frame * episode.fps / RATE_HZ), len(episode.imitate) - 1)

    def at_image(frame: int) -> int:
        after = bisect_right(seen, own(frame))
        return min(seen[max(after - 1, 0) : after + 1], key=lambda image: abs(image - own(frame)))

    spans, segments = [], segment(recording.track(episode.side), vocabulary.segmenter)
    for (first, last), (following, _) in pairwise([*segments, (-1, -1)]):
        start, end = at_image(first), at_image(last) if following == last else own(last)
        is_imitated = episode.imitate[start + 1 : (start + end) // 2 + 1].all()
        if is_imitated and end - start >= _MIN_SEGMENT_S * episode.fps:
            spans.append((start, end))
    return spans
