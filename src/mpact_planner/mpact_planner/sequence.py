"""Performing a recording from its tokens, without looking."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from mpact_core import g1
from mpact_core.errors import MotionError, UnreachableError
from mpact_core.hand import HandGoal, HandState
from mpact_planner.decoder import Decoder
from mpact_planner.primitive import Primitive
from mpact_planner.task import TaskBody

MAX_PRIMITIVES = 2000  # twenty minutes of motion


@dataclass(frozen=True)
class PrimitiveSequence:
    """A recording as tokens, from its hand's first pose."""

    decoder: str  # the id of the bundle whose residual codes these are
    side: g1.Side
    start_in_torso: HandState
    primitives: Sequence[Primitive]

    def poses_in_torso(self, decoder: Decoder) -> Iterator[HandState]:
        """Each follows from the one before, so a pose that is skipped shifts no other."""
        hand, embodiment = self.start_in_torso, decoder.embodiment
        yield hand
        for primitive in self.primitives:
            state = embodiment.shared_state(hand, self.side).vector()
            hand = hand.after(embodiment.robot_effect(decoder.effect(state, primitive), self.side))
            yield hand


async def perform_sequence(
    sequence: PrimitiveSequence, decoder: Decoder, body: TaskBody, started: Callable[[], None]
) -> str:
    """How it went. People reach where a robot cannot, so up to half the poses may be skipped."""
    if sequence.decoder != decoder.bundle.id:
        raise MotionError("the tokens are for another decoder; name the stack's own with --decoder")
    poses, skipped = list(sequence.poses_in_torso(decoder)), 0
    for number, pose in enumerate(poses):
        try:
            await body.move(HandGoal(sequence.side, pose), started if number else lambda: None)
        except UnreachableError as refusal:
            skipped += 1
            if 2 * skipped > len(poses):
                raise MotionError(f"most of the recording cannot be reached: {refusal}") from None
    return f"done, but {skipped} of {len(poses)} poses were out of reach" if skipped else "done"
