"""CC-EPMT: the next primitive, from the image, the instruction and the hand's own state."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mpact_core import g1
from mpact_core.arrays import Floats
from mpact_core.bundle import Bundle
from mpact_core.errors import BundleError
from mpact_core.hand import HandState
from mpact_planner.clip import HUB_MODEL
from mpact_planner.decoder import Decoder
from mpact_planner.primitive import Primitive
from mpact_planner.settings import PlannerSettings


@dataclass(frozen=True)
class Observation:
    image_features: Floats
    text_features: Floats
    hand_in_torso: HandState


@dataclass(frozen=True)
class Decision:
    """Effects are the robot's, in the torso's axes."""

    primitive: Primitive
    effect: Floats
    done_probability: float
    known_probability: float  # that the instruction is one which the predictor was trained for
    candidate_probabilities: Floats  # (16,) by translation code
    candidate_effects: Floats  # (16, 7)

    @property
    def done(self) -> bool:
        return self.done_probability > 0.5


class Predictor:
    def __init__(self, settings: PlannerSettings) -> None:
        self.decoder = Decoder(Path(settings.decoder))
        self.bundle = bundle = Bundle.load(Path(settings.predictor), "predictor")
        bundle.require("decoder", self.decoder.bundle.id)
        bundle.require("clip", HUB_MODEL)
        if settings.real_robot and bundle.domain != "real":
            raise BundleError(
                f"the predictor in {bundle.folder} has seen only simulated scenes, so it may not "
                "move a real robot; train one on recordings of your own scene"
            )
        self.side: g1.Side = bundle["side"]
        self.pooled: bool = bundle["pooled_image"]
        self.start_in_torso = HandState.from_vector(np.array(bundle["start_in_torso"]))
        self._has_residual: bool = bundle["residual"]
        self._graph = bundle.graph("predictor")

    def decide(self, observation: Observation) -> Decision:
        embodiment = self.decoder.embodiment
        state = embodiment.shared_state(observation.hand_in_torso, self.side).vector()
        outputs = self._graph(
            image=observation.image_features[None],
            text=observation.text_features[None],
            state=state[None],
        )
        translations, apertures, rotation_latent, aim, done, known = (
            output[0].astype(np.float64) for output in outputs
        )
        translation, aperture = int(translations.argmax()), int(apertures.argmax())
        centres = self.decoder.centres(state, rotation_latent)
        primitive = Primitive(translation, aperture, rotation_latent)
        if self._has_residual:
            primitive = self.decoder.refined(state, primitive, aim)
        return Decision(
            primitive,
            self.realize(state, primitive),
            float(done[0]),
            float(known[0]),
            translations,
            embodiment.robot_effect(centres[:, aperture], self.side),
        )

    def realize(self, shared_state: Floats, primitive: Primitive) -> Floats:
        effect = self.decoder.effect(shared_state, primitive)
        return self.decoder.embodiment.robot_effect(effect, self.side)
