"""Other codes for a segment, at the bits that EPMT spends on translation and on aperture."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from scipy.cluster.vq import kmeans, vq
from scipy.fft import dct

from mpact_core.arrays import Floats
from mpact_data.hands.segments import FACTORS, SAMPLES, Segments
from mpact_planner import primitive
from mpact_training.primitives.splits import at_most

_STAGES = {
    "translation": (primitive.TRANSLATION_CODES, primitive.TRANSLATION_RESIDUAL_CODES),
    "aperture": (primitive.APERTURE_CODES, primitive.APERTURE_RESIDUAL_CODES),
}
_KMEANS_ROWS, _FAST_ROWS, _MIN_ROWS = 10_000, 1500, 16
_MERGES, _BISECTIONS = 48, 8
_LOG_SCALES = (-3.0, 4.0)
_MAX_COEFFICIENT = 127

# From a factor, its codebooks' sizes, and training and test segments: effects and bits spent.
Peer = Callable[[str, Sequence[int], Segments, Segments], tuple[Floats, float]]


def reconstruct(
    peer: Peer, stages: int, training: Segments, test: Segments
) -> tuple[Floats, float]:
    """Effects, and the mean bits a segment. Rotation takes no bits, so it is left as NaN."""
    effect, bits = np.full(test.effect.shape, np.nan), 0.0
    for factor, sizes in _STAGES.items():
        known, asked = (np.isfinite(s.part(factor)).all(axis=1) for s in (training, test))
        if known.sum() >= _MIN_ROWS and asked.any():
            effect[asked, FACTORS[factor]], spent = peer(
                factor, sizes[:stages], training[known], test[asked]
            )
            bits += spent
    return effect, bits


def k_means(
    factor: str, sizes: Sequence[int], training: Segments, test: Segments
) -> tuple[Floats, float]:
    """On the net effect. A second stage clusters what the first leaves."""
    sample = training[at_most(_KMEANS_ROWS, range(len(training)))]
    # In millimetres, since scipy's threshold for convergence is absolute.
    left, test_left = (1000 * s.effect[:, FACTORS[factor]] for s in (sample, test))
    for size, restarts in zip(sizes, (10, 1), strict=False):
        centres = kmeans(left, min(size, len(left)), restarts, thresh=1e-3, rng=0)[0]
        left, test_left = (points - centres[vq(points, centres)[0]] for points in (left, test_left))
    return test.effect[:, FACTORS[factor]] - test_left / 1000, float(np.log2(sizes).sum())


def fast(
    factor: str, sizes: Sequence[int], training: Segments, test: Segments
) -> tuple[Floats, float]:
    """FAST (Pertsch et al., 2025): rounded cosine coefficients of the steps, byte-pair encoded.

    Its length varies, so it gets the finest rounding whose tokens an ideal entropy coder would
    store in the same bits on average.
    """
    steps, test_steps = (
        np.diff(segments.part(factor).reshape(len(segments), SAMPLES, -1), axis=1)
        for segments in (training[at_most(_FAST_ROWS, range(len(training)))], test)
    )
    unit = np.quantile(np.abs(steps), 0.99, axis=(0, 1)).clip(min=1e-6)

    def rounded(values: Floats, log_scale: float) -> Floats:
        coefficients = dct(values / unit, axis=1, norm="ortho") * np.exp(log_scale)
        whole: Floats = coefficients.round().clip(-_MAX_COEFFICIENT, _MAX_COEFFICIENT)
        return whole

    coarse, fine = _LOG_SCALES
    for _ in range(_BISECTIONS):
        middle = (coarse + fine) / 2
        whole = rounded(steps, middle)
        fits = _mean_bits(whole[::2], whole[1::2]) <= np.log2(sizes).sum()
        coarse, fine = (middle, fine) if fits else (coarse, middle)
    kept = rounded(test_steps, coarse)
    # The steps' sum is carried by the first coefficient alone.
    effect = kept[:, 0] * np.sqrt(SAMPLES - 1) * unit / np.exp(coarse)
    return effect, _mean_bits(rounded(steps, coarse)[::2], kept[:_FAST_ROWS])


def _mean_bits(training: Floats, test: Floats) -> float:
    """Learn merges and token frequencies on `training`, and count the bits of `test`."""
    words, test_words = (
        Counter(
            "".join(map(chr, row)) for row in (c.reshape(len(c), -1) + 128).astype(int).tolist()
        )
        for c in (training, test)
    )
    for token in map(chr, range(256, 256 + _MERGES)):
        pairs = Counter[tuple[str, str]]()
        for word, count in words.items():
            for pair in pairwise(word):
                pairs[pair] += count
        if not pairs:
            break
        commonest = "".join(max(pairs, key=pairs.__getitem__))
        words, test_words = (
            Counter({word.replace(commonest, token): count for word, count in group.items()})
            for group in (words, test_words)
        )
    seen, asked = (Counter("".join(group.elements())) for group in (words, test_words))
    total = seen.total() + len(seen | asked) / 2
    return sum(n * -float(np.log2((seen[t] + 0.5) / total)) for t, n in asked.items()) / len(test)
