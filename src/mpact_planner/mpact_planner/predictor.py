"""CC-EPMT: the next primitive, from any of the image, the instruction and the hand's own state."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bundle import Bundle
from mpact_core.embodiment import Embodiment
from mpact_core.errors import BundleError
from mpact_core.hand import TRANSLATION, FeltHand, HandState
from mpact_perception.clip import EMBEDDING_WIDTH, HUB_MODEL
from mpact_planner.decoder import Decoder
from mpact_planner.language import word_features
from mpact_planner.primitive import Primitive
from mpact_planner.settings import PlannerSettings

START_WORD = "begin"  # the one instruction for a predictor that reads no text

_SHORTER_SHARES = (0.9, 0.75)  # an aim a few millimetres too near the table would end the task


@dataclass(frozen=True)
class Observation:
    """Features that the predictor does not read may be left out."""

    hand: FeltHand
    instruction: str = ""
    text_features: Floats | None = None
    image_features: Floats | None = None


@dataclass(frozen=True)
class Candidate:
    """A primitive that might come next, and what it would do."""

    primitive: Primitive
    effect: Floats  # the robot's, in the torso's axes


@dataclass(frozen=True)
class Decision:
    """What a predictor makes of one observation."""

    # The calibrated 90% set, likeliest first and never empty; then the likeliest, stopping short.
    candidates: list[Candidate]
    done_probability: float
    known_probability: float  # that the instruction is one which the predictor was trained for
    possible_probability: float  # that such a task can be begun in this scene
    code_probabilities: Floats  # (16,) by translation code
    code_effects: Floats  # (16, 7), without residuals

    @property
    def done(self) -> bool:
        """Whether it sees nothing more to do."""
        return self.done_probability > 0.5


def felt_state(hand: FeltHand, side: g1.Side, embodiment: Embodiment) -> Floats:
    """The predictor's state. Without the squeeze, a grip would look like a half-closed hand."""
    state = embodiment.shared_state(hand.measured, side).vector()
    return np.append(state, hand.squeeze_m / embodiment.aperture_scale)


class Predictor:
    """A predictor that was trained on demonstrations, with the decoder of its tokens."""

    def __init__(self, folder: Path, decoder: Decoder, settings: PlannerSettings) -> None:
        self.decoder = decoder
        self.bundle = bundle = Bundle.load(folder, "predictor")
        bundle.require("decoder", decoder.bundle.id)
        bundle.require("clip", HUB_MODEL)
        if settings.real_robot and bundle.domain != "real":
            raise BundleError(
                f"the predictor in {bundle.folder} has seen simulated scenes, so it may not "
                "move a real robot; train one on real recordings alone"
            )
        self.side: g1.Side = bundle["side"]
        self.reads_image, self.reads_text = (
            name in bundle["context"] for name in ("image", "text")
        )
        self.paper_form: bool = bundle["paper_form"]  # the pooled image, and no residual codes
        self.start_in_torso = HandState.from_vector(np.array(bundle["start_in_torso"]))
        self._graph = bundle.graph("predictor", settings.provider)

    @classmethod
    def named_in(cls, settings: PlannerSettings) -> Self:
        """The predictor and the decoder that the settings name."""
        return cls(Path(settings.predictor), Decoder(Path(settings.decoder)), settings)

    def decide(self, observation: Observation) -> Decision:
        """The candidates for the next primitive, and whether the task is known and over."""
        decoder, embodiment = self.decoder, self.decoder.embodiment
        felt = felt_state(observation.hand, self.side, embodiment)
        given = {
            "image": observation.image_features,
            "text": observation.text_features,
            "words": word_features(observation.instruction),
            "felt": felt,
        }
        blank = np.zeros(EMBEDDING_WIDTH)
        outputs = self._graph(
            **{
                port: (blank if (v := given[port]) is None else v)[None]
                for port in self._graph.inputs
            }
        )
        codes, apertures, latents, aims, done, known, possible = (
            output[0].astype(np.float64) for output in outputs
        )
        state = felt[:-1]

        def candidate(code: int, share: float = 1.0) -> Candidate:
            aperture = int(apertures[code].argmax())
            primitive, aim = Primitive(code, aperture, latents[code]), aims[code, aperture].copy()
            aim[TRANSLATION] *= share
            if not self.paper_form:
                primitive = decoder.refined(state, primitive, aim)
            return Candidate(primitive, self.realize(state, primitive))

        count = max(1, (codes >= self.bundle["candidate_threshold"]).sum())
        likely = np.argsort(-codes)[:count].tolist()
        shares = () if self.paper_form else _SHORTER_SHARES
        candidates = [*map(candidate, likely), *(candidate(likely[0], share) for share in shares)]
        best = candidates[0].primitive
        centres = decoder.centres(state, best.rotation_latent)[:, best.aperture_code]
        return Decision(
            candidates,
            float(done),
            float(known) if self.reads_text else float(observation.instruction in ("", START_WORD)),
            float(possible),
            codes,
            embodiment.robot_effect(centres, self.side),
        )

    def realize(self, shared_state: Floats, primitive: Primitive) -> Floats:
        """A primitive's effect on this robot's hand, in the torso's axes."""
        effect = self.decoder.effect(shared_state, primitive)
        return self.decoder.embodiment.robot_effect(effect, self.side)
