"""When words come: their rate, read from the responses that follow it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pftools.decoding.regression import fit_ridge
from pftools.encoding.design import delayed, lanczos_weights
from pftools.encoding.stories import Grid


@dataclass(frozen=True, eq=False)
class RateModel:
    voxels: np.ndarray
    weights: np.ndarray  # (delay, voxel)
    mean: float  # words per volume

    @classmethod
    def fit(
        cls,
        voxels: np.ndarray,
        responses: Sequence[np.ndarray],
        rates: Sequence[np.ndarray],
        delays: Sequence[int],
    ) -> Self:
        """`responses` are each story's (volume, voxel) z-scores of those voxels."""
        ridge = fit_ridge([_later(story, delays) for story in responses], rates)
        return cls(voxels, ridge.coef_.reshape(len(delays), -1), float(ridge.intercept_))

    def predict(self, responses: np.ndarray, delays: Sequence[int]) -> np.ndarray:
        """From (volume, voxel) z-scores of all of the person's voxels."""
        return _later(responses[:, self.voxels], delays) @ self.weights.ravel() + self.mean


def word_rate(times: np.ndarray, grid: Grid) -> np.ndarray:
    return lanczos_weights(times, grid).sum(axis=1)


def spread_words(rate: np.ndarray, grid: Grid) -> np.ndarray:
    """The times of a whole number of words in each volume, evenly spaced within it."""
    counts = np.rint(rate).clip(0).astype(int)
    volume = np.repeat(range(grid.volumes), counts)
    nth = np.arange(len(volume)) - (np.cumsum(counts) - counts)[volume]
    return grid.times[volume] + grid.tr * ((nth + 0.5) / counts[volume] - 0.5)


def _later(responses: np.ndarray, delays: Sequence[int]) -> np.ndarray:
    return delayed(responses[::-1], delays)[::-1]
