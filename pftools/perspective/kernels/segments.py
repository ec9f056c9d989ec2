"""From volumes to segments, for real series and for their phase surrogates."""

import numpy as np

from pftools.compute.arrays import Array, beside, interleave, namespace
from pftools.inference.surrogates import parseval_weights


def overlap_weights(onset: np.ndarray, offset: np.ndarray, time: np.ndarray) -> np.ndarray:
    """(segment, time): how much of each volume, centred at `time`, falls in each segment."""
    half = (time[-1] - time[0]) / (len(time) - 1) / 2
    overlap = np.minimum(offset[:, None], time + half) - np.maximum(onset[:, None], time - half)
    return np.where(overlap > 1e-9, overlap, 0)


def apply_map(weights: np.ndarray, series: Array) -> Array:
    """(row, time) weights on (..., time) series, as one product: (..., row)."""
    xp = namespace(series)
    rows = xp.reshape(series, (-1, series.shape[-1])) @ beside(weights.astype(np.float32), series).T
    return xp.reshape(rows, (*series.shape[:-1], len(weights)))


class SurrogateMap:
    """Shifts a spectrum's phases and applies (row, time) weights, with no inverse transform."""

    def __init__(self, weights: np.ndarray) -> None:
        self.rows, self.volumes = weights.shape
        self.response = (np.fft.rfft(weights) * parseval_weights(self.volumes)).astype(np.complex64)

    def __call__(self, phases: Array, spectrum: Array) -> Array:
        """(permutation, frequency) and (voxel, frequency) give (permutation, row, voxel)."""
        xp = namespace(spectrum)
        response = beside(self.response, spectrum)
        # Either side can take the shift; the smaller one is cheaper.
        if len(spectrum) < self.rows:
            return interleave(response) @ interleave(spectrum * phases[:, None]).mT
        shifted = interleave(response * xp.conj(phases)[:, None])
        values = xp.reshape(shifted, (-1, shifted.shape[-1])) @ interleave(spectrum).T
        return xp.reshape(values, (len(phases), self.rows, -1))
