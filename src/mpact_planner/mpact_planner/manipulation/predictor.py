"""CC-EPMT on located geometry: the next primitive, from the verb, the hand and its contact."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Flags, Floats, Ints
from mpact_core.bundle import Bundle
from mpact_core.embodiment import Embodiment
from mpact_core.hand import APERTURE, ROTATION, TRANSLATION, HandState
from mpact_planner.decoder import Decoder
from mpact_planner.manipulation.contact import CLOSED_M, Contact, lengths
from mpact_planner.predictor import Candidate, Decision, Observation
from mpact_planner.primitive import Primitive

Verb = Literal["touch", "pick", "place"]
VERBS: tuple[Verb, ...] = ("touch", "pick", "place")
BUNDLE_KIND = "geometry_predictor"

_LONGEST_M, _LONGEST_RAD = 0.095, 0.5  # what one primitive of the vocabulary covers well
_SHORT_BY_M = (0.003, 0.007, 0.015)


@dataclass(frozen=True)
class PredictorInput:
    """All that the predictor reads, in the torso's frame, over any leading dimensions."""

    verb: Ints  # an index into VERBS
    has_acted: Flags  # whether the hand has gripped, let go or touched
    hand: HandState
    contact: Contact

    @property
    def off_the_approach_m(self) -> Floats:
        """How far the wrist is from the straight line between the contact and before it."""
        from_contact_m = self.hand.position_m - self.contact.hand.position_m
        line_m = self.contact.before_m
        share = (from_contact_m * line_m).sum(axis=-1) / lengths(line_m) ** 2
        return lengths(from_contact_m - share.clip(0, 1)[..., None] * line_m)


@dataclass(frozen=True, kw_only=True)
class HandStepObservation(Observation):
    """An observation that brings the predictor's input along, so that it can be recorded."""

    situation: PredictorInput


class Inputs(NamedTuple):
    """A situation as the network takes it. The first three are in the shared convention."""

    state: Floats
    ways: Floats  # (..., 3, 6): a primitive's worth of motion to before, at and after the contact
    grips: Floats  # (..., 2): the change of aperture to the contact's, and to a closed hand
    cues: Floats

    @classmethod
    def of(cls, situation: PredictorInput, embodiment: Embodiment, side: g1.Side) -> "Inputs":
        """Left hands are mirrored, so one network serves both."""
        contact, hand = situation.contact, embodiment.shared_state(situation.hand, side)
        poses = contact.before, contact.hand, contact.after
        whole = np.stack([hand.effect_to(embodiment.shared_state(p, side)) for p in poses], axis=-2)
        away_m = lengths(whole[..., TRANSLATION]) * embodiment.arm_scale
        turn_rad = lengths(whole[..., ROTATION])
        steps = np.ceil(np.maximum(away_m / _LONGEST_M, turn_rad / _LONGEST_RAD)).clip(1)
        apertures_m = np.insert(contact.hand.aperture_m, 1, CLOSED_M, axis=-1)
        grips_m = apertures_m - situation.hand.aperture_m
        gaps = [
            away_m / 0.02,
            situation.off_the_approach_m[..., None] / 0.02,
            turn_rad[..., :1] / 0.15,
            grips_m / 0.02,
        ]
        flags = [np.eye(len(VERBS))[situation.verb], situation.has_acted[..., None]]
        return cls(
            hand.vector(),
            whole[..., : APERTURE.start] / steps[..., None],
            grips_m / embodiment.aperture_scale,
            np.concatenate([*flags, *(2 * np.tanh(gap / 2) for gap in gaps)], axis=-1),
        )


@dataclass(frozen=True)
class Choice:
    """A decision, which is `done` once there is nothing more to do until something is felt."""

    decision: Decision
    wants_look: bool  # the hand is about to close in, so a new look is worth having


class GeometryPredictor:
    """It reads no pixels, so what it learned in simulation holds in any scene, on any robot."""

    def __init__(self, folder: Path, decoder: Decoder) -> None:
        self.decoder = decoder
        self.bundle = Bundle.load(folder, BUNDLE_KIND)
        self.bundle.require("decoder", decoder.bundle.id)
        self._graph = self.bundle.graph("predictor")

    def decide(self, situation: PredictorInput, side: g1.Side) -> Choice:
        """The calibrated set of candidates, likeliest first; then the likeliest, stopping short."""
        decoder, embodiment = self.decoder, self.decoder.embodiment
        inputs = Inputs.of(situation, embodiment, side)
        outputs = self._graph(**{name: value[None] for name, value in inputs._asdict().items()})
        codes, apertures, latent, aim, done, look = (out[0].astype(np.float64) for out in outputs)
        count = max(1, (codes >= self.bundle["candidate_threshold"]).sum())
        likely = np.argsort(-codes)[:count].tolist()
        best = decoder.turned(
            inputs.state, Primitive(likely[0], int(apertures.argmax()), latent), aim
        )

        def candidate(code: int, wanted: Floats) -> Candidate:
            primitive = decoder.refined(inputs.state, replace(best, translation_code=code), wanted)
            effect = decoder.effect(inputs.state, primitive)
            return Candidate(primitive, embodiment.robot_effect(effect, side))

        contact = situation.contact
        at, before = (embodiment.shared_state(p, side) for p in (contact.hand, contact.before))
        back = at.effect_to(before) / lengths(contact.before_m)  # for each of the robot's metres
        candidates = [candidate(code, aim) for code in likely]
        candidates += [candidate(likely[0], aim + short_m * back) for short_m in _SHORT_BY_M]
        centres = decoder.centres(inputs.state, best.rotation_latent)[:, best.aperture_code]
        effects = embodiment.robot_effect(centres, side)
        return Choice(Decision(candidates, float(done), 1.0, 1.0, codes, effects), bool(look > 0.5))
