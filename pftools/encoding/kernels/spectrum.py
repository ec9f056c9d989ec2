"""One eigendecomposition, and the held-out error of every penalty from one matrix product.

With eigenvalues λ, the targets c in their basis and dᵢ = 1/(λᵢ + α), a fold's squared error
falls by 2·Σ dᵢcᵢbᵢ − Σ Gᵢⱼ·cᵢcⱼ·dᵢdⱼ, where G and b are the held-out rows' products in that
basis. Partial fractions, dᵢdⱼ = (dᵢ − dⱼ)/(λⱼ − λᵢ), move α out of the double sum. Where two
eigenvalues are so close that this would cancel, dᵢdⱼ is (dᵢ² + dⱼ²)/2 to within rounding.
"""

import threading
from dataclasses import dataclass

import numpy as np
import scipy.linalg  # now, so that its BLAS is among the thread pools
from threadpoolctl import ThreadpoolController

from pftools.compute.arrays import Array, beside

_ALWAYS_WIDE = 256  # matrices up to this size cost nothing in float64
_TRUSTED = 100  # roundings of the largest eigenvalue by which λ + α must clear zero
_TILE = 512
_THREADED = 1200  # from this size on, a decomposition is worth several threads
_THREAD_POOLS = ThreadpoolController().select(user_api="blas")
_DECOMPOSING = threading.Lock()  # the limit belongs to the process


@dataclass(frozen=True)
class Spectrum:
    values: np.ndarray  # λ, ascending
    vectors: np.ndarray  # takes the training targets to c
    held_gram: np.ndarray | None = None  # G; the fit to all rows has none
    held_vectors: np.ndarray | None = None  # takes the held-out targets to b, if `vectors` does not


def eigenpairs(matrix: np.ndarray, least_alpha: float) -> tuple[np.ndarray, np.ndarray]:
    """Of a Gram matrix, in float64 if the penalty is too small to hide float32's rounding."""
    rounding = np.finfo(matrix.dtype).eps
    if matrix.dtype == np.float32 and len(matrix) > _ALWAYS_WIDE:
        # SciPy has a BLAS of its own, whose threads go on spinning while NumPy's want the cores.
        with _DECOMPOSING, _THREAD_POOLS.limit(limits=1 if len(matrix) < _THREADED else None):
            values, vectors = scipy.linalg.eigh(matrix, driver="evd", check_finite=False)
        if values[0] + least_alpha > _TRUSTED * rounding * values[-1]:
            return np.maximum(values, 0), vectors
    values, vectors = np.linalg.eigh(matrix.astype(np.float64, copy=False))
    # What a direction owes to rounding goes by the scale of its own columns, not the largest.
    noise = 4 * np.sqrt(len(matrix)) * rounding * (np.abs(matrix.diagonal()) @ vectors**2)
    real = values > np.maximum(noise, 16 * np.finfo(np.float64).eps * values[-1])
    return values[real].astype(matrix.dtype), vectors[:, real].astype(matrix.dtype, copy=False)


class HeldOutGain:
    """By how much each penalty's predictions lower one fold's squared error."""

    def __init__(self, spectrum: Spectrum, alphas: np.ndarray, like: Array) -> None:
        values, gram = spectrum.values, spectrum.held_gram
        assert gram is not None
        self.vectors = beside(spectrum.vectors, like)
        held = spectrum.held_vectors
        self.held_vectors = self.vectors if held is None else beside(held, like)
        shrinkage = 1 / (values.astype(np.float64) + alphas[:, None])
        self.linear = beside((2 * shrinkage).astype(values.dtype), like)
        self.shrinkage = beside(shrinkage.astype(values.dtype), like)
        # Cancellation costs ε/closeness, and the mean of squares closeness².
        closeness = np.finfo(values.dtype).eps ** (1 / 3) / 4
        reach = (closeness * (values + alphas.min())).astype(values.dtype)
        self.tiles = []
        for start in range(0, len(values), _TILE):
            rows = slice(start, start + _TILE)
            gaps = values - values[rows, None]
            is_near = np.abs(gaps) <= np.minimum(reach, reach[rows, None])
            first, last = np.flatnonzero(is_near.any(axis=0))[[0, -1]]
            columns = slice(int(first), int(last) + 1)
            gaps[is_near] = np.inf
            far, near = gram[rows] / gaps, gram[rows, columns] * is_near[:, columns]
            self.tiles.append((rows, beside(far, like), columns, beside(near, like)))

    def __call__(self, train: Array, held: Array) -> Array:
        """(penalty, voxel), from the training and the held-out targets."""
        c, b = self.vectors.T @ train, self.held_vectors.T @ held
        gain = self.linear[:, :0] @ c[:0]
        for rows, far, columns, near in self.tiles:
            gain += self.linear[:, rows] @ (c[rows] * (b[rows] - far @ c))
            gain -= self.shrinkage[:, rows] ** 2 @ (c[rows] * (near @ c[columns]))
        return gain
