"""Generated motion, so that training needs no recordings and covers what recordings lack."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from mpact_core.arrays import Floats
from mpact_core.errors import require_choice
from mpact_core.motion import JOINTS, RATE_HZ, MotionClip
from mpact_data.motions.cleaning import FASTEST_JOINT_RAD_S
from mpact_training.generated_motion import moves
from mpact_training.generated_motion.arms import with_fast_arms
from mpact_training.generated_motion.body import realise
from mpact_training.generated_motion.splicing import Splicer

CLIP_S = 12
_PLANNERS = {
    "walk": moves.walk,
    "run": moves.run,
    "sprint": moves.sprint,
    "jump": moves.jump,
    "fight": moves.fight,
    "squat": moves.squat,
    "stand": moves.stand,
    "dash": moves.dash,
    "spin": moves.spin,
    "hop": moves.hop,
    "kick": moves.kick,
}
# A kind's place seeds its clips, so new kinds go at the end.
KINDS = (
    "walk", "run", "sprint", "jump", "fight", "squat", "stand", "arms",
    "dash", "spin", "hop", "kick",
)  # fmt: skip
SPLICED = "spliced"  # a further kind, which needs recordings
_ALL_KINDS = (*KINDS, SPLICED)


def generate_clips(
    minutes: float, seed: int = 0, kinds: Sequence[str] = KINDS, over: Sequence[MotionClip] = ()
) -> list[MotionClip]:
    """Clips of each kind in turn. Naming a kind twice doubles its share.

    "arms" is fast arm motion on stretches of the clips `over`, or else on generated gaits.
    "spliced" is cut together from the lively stretches of `over`.
    A clip depends on its seed, its kind and its number alone, so more minutes only add clips.
    """
    for kind in kinds:
        require_choice("kind of motion", kind, _ALL_KINDS)
    splicer = Splicer(over) if SPLICED in kinds else None
    clips: list[MotionClip] = []
    made: Counter[str] = Counter()
    frames, wanted = 0, minutes * 60 * RATE_HZ
    with tqdm(total=wanted, desc="generating", unit="frame", disable=None, leave=False) as progress:
        while frames < wanted:
            kind = kinds[len(clips) % len(kinds)]
            clips.append(_clip(kind, seed, made[kind], over, splicer))
            made[kind] += 1
            frames += len(clips[-1])
            progress.update(len(clips[-1]))
    return clips


def _clip(
    kind: str, seed: int, number: int, over: Sequence[MotionClip], splicer: Splicer | None
) -> MotionClip:
    rng = np.random.default_rng([seed, _ALL_KINDS.index(kind), number])
    frames, label = CLIP_S * RATE_HZ, f"{seed}_{number:03}"
    name = f"generated/{kind}_{label}"
    if splicer and kind == SPLICED:
        return MotionClip(name, kind, splicer.draw(rng, frames))
    if kind != "arms":
        return MotionClip(name, kind, _drawn(rng, kind, frames))
    if over:
        source = over[int(rng.integers(len(over)))]
        start = rng.integers(max(1, len(source) - frames))
        name, qpos = source.name, source.qpos[start : start + frames]
    else:
        qpos = _drawn(rng, "run" if number % 2 else "walk", frames)
    return with_fast_arms(rng, MotionClip(name, kind, qpos), f"arms{label}")


def _drawn(rng: np.random.Generator, kind: str, frames: int) -> Floats:
    """About one plan in fifty asks too much of a joint, and is drawn again."""
    while True:
        qpos = realise(rng, _PLANNERS[kind](rng, frames))
        if np.abs(np.diff(qpos[:, JOINTS], axis=0)).max() * RATE_HZ <= FASTEST_JOINT_RAD_S:
            return qpos
