"""Random phases and shuffled labels that depend only on a seed, a name and a number.

Each named stream can jump to any permutation, so blocks need no order and no shared state.
Permutation 0 is the identity.
"""

import hashlib
import json
from collections.abc import Sequence
from math import ceil

import numpy as np

from pftools.errors import InputError

# Phases are multiples of 2π/256. They form a group, so the test stays exact, and a table
# look-up is several times as fast as a sine and a cosine.
PHASES = np.exp(2j * np.pi * np.arange(256) / 256).astype(np.complex64)


def _words(seed: int, analysis: str, name: str, permutations: range, count: int) -> np.ndarray:
    """`count` random 64-bit words for each permutation."""
    if not isinstance(seed, int | np.integer):
        raise InputError(f"seed must be a whole number; got {seed!r}.")
    key = hashlib.sha256(json.dumps([int(seed), analysis, name]).encode()).digest()
    stream = np.random.PCG64(int.from_bytes(key)).advance(permutations.start * count)
    return stream.random_raw((len(permutations), count)).astype("<u8", copy=False)


def phase_steps(
    seed: int, analysis: str, name: str, permutations: range, volumes: int
) -> np.ndarray:
    """Indices into `PHASES`, (permutation, frequency), for a real series of this length."""
    frequencies = volumes // 2 + 1
    words = _words(seed, analysis, name, permutations, ceil(frequencies / 8))
    steps = words.view(np.uint8)[:, :frequencies]
    steps[:, 0] = 0
    if volumes % 2 == 0:
        steps[:, -1] &= 128  # the Nyquist term is real, so it can only change sign
    if permutations.start == 0:
        steps[0] = 0
    return steps


def shuffled_labels(
    seed: int, analysis: str, subjects: Sequence[str], labels: np.ndarray, permutations: range
) -> np.ndarray:
    """`labels` dealt anew to the subjects, (permutation, subject)."""
    lots = np.hstack([_words(seed, analysis, subject, permutations, 1) for subject in subjects])
    shuffled = labels[np.argsort(lots, axis=1)]
    if permutations.start == 0:
        shuffled[0] = labels
    return shuffled


def parseval_weights(volumes: int) -> np.ndarray:
    """w such that Σₜ xₜ² = Σ w·|rfft(x)|²."""
    weights = np.full(volumes // 2 + 1, 2 / volumes)
    weights[0] /= 2
    if volumes % 2 == 0:
        weights[-1] /= 2
    return weights
