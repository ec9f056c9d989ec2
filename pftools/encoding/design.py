"""From events to the columns of a regression: resampled, scaled and delayed, story by story."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from pftools.encoding.features.base import Events
from pftools.encoding.stories import Grid

_LOBES = 3


def lanczos_weights(times: np.ndarray, grid: Grid) -> scipy.sparse.csr_array:
    """(volume, event). Rows are not normalised, so a busy volume gets larger features."""
    position = (np.asarray(times, dtype=float) - grid.first) / grid.tr
    volume = np.floor(position).astype(int) + np.arange(1 - _LOBES, _LOBES + 1)[:, None]
    event = np.broadcast_to(np.arange(len(position)), volume.shape)
    weight = np.sinc(volume - position) * np.sinc((volume - position) / _LOBES)
    inside = (volume >= 0) & (volume < grid.volumes)
    cells = weight[inside].astype(np.float32), (volume[inside], event[inside])
    return scipy.sparse.csr_array(cells, shape=(grid.volumes, len(position)))


def resample(layers: Sequence[Events], grid: Grid) -> np.ndarray:
    """(volume, unit), with the layers side by side."""
    rows = [
        each.values if each.times is None else lanczos_weights(each.times, grid) @ each.values
        for each in layers
    ]
    return np.hstack(rows, dtype=np.float32)


@dataclass(frozen=True)
class Scaling:
    """Z-scores a space's units, and may project them on their principal components."""

    mean: np.ndarray
    scale: np.ndarray
    projection: np.ndarray | None = None  # (unit, component)

    @classmethod
    def fit(cls, stories: Sequence[np.ndarray], components: int | None = None) -> Self:
        """On the training stories' rows, with the variance taken within each story."""
        lengths = [len(rows) for rows in stories]
        means = [rows.mean(axis=0, dtype=np.float64) for rows in stories]
        variances = [rows.var(axis=0, dtype=np.float64) for rows in stories]
        mean, variance = (np.average(each, axis=0, weights=lengths) for each in (means, variances))
        # A unit that only rounding moves must not be magnified into a regressor.
        scale = np.where(variance > (1e-6 * mean) ** 2, np.sqrt(variance), np.inf)
        plain = cls(mean.astype(np.float32), scale.astype(np.float32))
        if components is None or components >= len(mean):
            return plain
        scores = np.vstack([plain.apply(rows) for rows in stories])
        leading = [len(mean) - components, len(mean) - 1]
        vectors = scipy.linalg.eigh(scores.T @ scores, subset_by_index=leading)[1][:, ::-1]
        return cls(plain.mean, plain.scale, np.ascontiguousarray(vectors))

    def apply(self, rows: np.ndarray, *, own_mean: bool = True) -> np.ndarray:
        """A story is centred on its own mean, as its responses are; a new text on training's."""
        mean = rows.mean(axis=0, dtype=np.float64).astype(np.float32) if own_mean else self.mean
        scores = (rows - mean) / self.scale
        return scores if self.projection is None else scores @ self.projection


def delayed(rows: np.ndarray, delays: Sequence[int]) -> np.ndarray:
    """(volume, delay × unit). Each story is delayed alone, so that none leaks into the next."""
    stacked = np.zeros((len(rows), len(delays), rows.shape[1]), rows.dtype)
    for at, delay in enumerate(delays):
        stacked[delay:, at] = rows[: max(len(rows) - delay, 0)]
    return stacked.reshape(len(rows), -1)
