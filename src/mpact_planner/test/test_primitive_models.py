from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from mpact_core.embodiment import G1_WITH_DEX3
from mpact_core.errors import BundleError, InputError, SetupError
from mpact_core.hand import APERTURE, TRANSLATION, FeltHand, HandState
from mpact_perception.clip import Clip
from mpact_perception.settings import SHIPPED_CLIP
from mpact_planner.predictor import Observation, Predictor
from mpact_planner.primitive import Primitive
from mpact_planner.settings import PlannerSettings

seeds = st.integers(0, 2**32 - 1)
PREDICTOR = Predictor.named_in(PlannerSettings())


@given(seeds, st.integers(0, 15), st.integers(0, 3))
def test_residual_codes_come_nearest_to_the_wanted_effect(seed, translation, aperture):
    rng, decoder = np.random.default_rng(seed), PREDICTOR.decoder
    state = decoder.embodiment.shared_state(PREDICTOR.start_in_torso, "right").vector()
    plain = Primitive(translation, aperture, rng.normal(size=3))
    centre = decoder.centres(state, plain.rotation_latent)[translation, aperture]
    assert np.array_equal(decoder.effect(state, plain), centre)

    wanted = centre + 0.03 * rng.normal(size=7)
    other = Primitive(translation, aperture, plain.rotation_latent, *rng.integers([256, 4]))
    misses = [
        decoder.effect(state, primitive) - wanted
        for primitive in (decoder.refined(state, plain, wanted), plain, other)
    ]
    for part in (TRANSLATION, APERTURE):
        assert np.linalg.norm(np.array(misses)[:, part], axis=1).argmin() == 0


@given(seeds, st.sampled_from(["left", "right"]))
def test_an_effect_survives_the_shared_convention(seed, side):
    rng = np.random.default_rng(seed)
    start, end = (
        HandState(rng.normal(size=3), Rotation.random(rng=rng).as_matrix(), rng.random(1))
        for _ in range(2)
    )
    shared = G1_WITH_DEX3.shared_state(start, side).effect_to(G1_WITH_DEX3.shared_state(end, side))
    assert np.allclose(G1_WITH_DEX3.robot_effect(shared, side), start.effect_to(end))
    back = G1_WITH_DEX3.robot_state(G1_WITH_DEX3.shared_state(start, side), side)
    assert np.allclose(back.vector(), start.vector())


def test_clip_tells_colours_apart_without_torch(clip):
    texts = np.array(
        [clip.text_features(f"a {colour} square") for colour in ("red", "green", "blue")]
    )
    for index, rgb in enumerate(np.eye(3) * 220):
        image = np.full((224, 400, 3), 255, np.uint8)
        image[40:184, 72:328] = rgb
        assert (texts @ clip.image_features(image, pooled=True)).argmax() == index


def test_the_tokenizer_gives_open_clips_features(clip):
    with np.load(SHIPPED_CLIP / "reference.npz") as from_torch:
        cosine = clip.text_features(" Touch  the RED block. ") @ from_torch["text/features"][0]
    assert cosine > 0.9998  # the weights are rounded to 8 bits


def test_a_provider_that_is_missing_is_an_error():
    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("this ONNX Runtime has CUDA")
    for load in (
        Clip(provider="cuda").load,
        lambda: Predictor.named_in(PlannerSettings(provider="cuda")),
    ):
        with pytest.raises(SetupError, match="no CUDAExecutionProvider"):
            load()


@pytest.mark.parametrize(
    ("text", "message"), [(" \t", "empty"), ("x " * 100, "77 tokens"), ("x" * 400, "300 char")]
)
def test_an_unusable_instruction_is_refused(clip, text, message):
    with pytest.raises(InputError, match=message):
        clip.text_features(text)


def test_a_folder_with_the_wrong_files_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "tokenizer.json").write_text("{}")
    with pytest.raises(SetupError, match=r"tokenizer\.json is missing or is not CLIP's"):
        Clip(str(tmp_path)).load()


@pytest.mark.parametrize(
    ("text", "is_known"),
    [
        ("touch the red block", True),
        ("would you touch the green cube", True),
        ("would you put the green cube into the tray", True),
        ("do not pick up the red cube please", False),
        ("touch the violet block", False),
        ("bring me a sandwich", False),
        ("please do not touch the blue block", False),
    ],
)
def test_the_predictor_knows_what_it_was_taught(clip, text, is_known):
    hand = FeltHand(PREDICTOR.start_in_torso, 0.0)
    observation = Observation(hand, text, clip.text_features(text), np.zeros((49, 768)))
    assert (PREDICTOR.decide(observation).known_probability > 0.5) == is_known


def test_a_simulated_predictor_may_not_move_a_real_robot():
    with pytest.raises(BundleError, match="seen simulated scenes"):
        Predictor.named_in(replace(PlannerSettings(), real_robot=True))
