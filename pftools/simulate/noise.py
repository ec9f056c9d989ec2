"""Signals with the smoothness of fMRI, in space and in time."""

import numpy as np
from scipy import sparse
from scipy.signal import lfilter
from scipy.spatial import KDTree


class SmoothNoise:
    """Unit-variance Gaussian noise at (voxel, 3) `coordinates` in mm, autoregressive in time."""

    def __init__(self, coordinates: np.ndarray, fwhm: float) -> None:
        sigma, tree = fwhm / np.sqrt(8 * np.log(2)), KDTree(coordinates)
        near = tree.sparse_distance_matrix(tree, 3 * sigma, output_type="ndarray")
        weights = np.exp(-0.5 * (near["v"] / sigma) ** 2)
        weights /= np.sqrt(np.bincount(near["i"], weights**2))[near["i"]]
        self._blur = sparse.csr_array((weights.astype(np.float32), (near["i"], near["j"])))

    def draw(self, random: np.random.Generator, volumes: int, autocorrelation: float) -> np.ndarray:
        """(voxel, time) float32; `autocorrelation` is that of neighbouring volumes."""
        white = random.standard_normal((self._blur.shape[0], volumes), dtype=np.float32)
        white[:, 1:] *= np.sqrt(1 - autocorrelation**2)
        feedback = np.array([1, -autocorrelation], dtype=np.float32)
        return self._blur @ lfilter(feedback[:1], feedback, white)
