"""The noise model: the covariance of what the encoding model misses in stories it never saw."""

from collections.abc import Iterable

import numpy as np
import scipy

_SHRINKAGE = 2 / 3  # towards the identity


def left_out_residuals(
    residuals: np.ndarray, scores: np.ndarray, eigenvalues: np.ndarray, alphas: np.ndarray
) -> np.ndarray:
    """A story's (volume, voxel) residuals had it not been in training, from those that it has.

    They are (I − XₛAXₛᵀ)⁻¹ times as large, with A = (XᵀX + αI)⁻¹. `scores` are the story's rows of
    X in the eigenbasis of XᵀX, and `alphas` each voxel's penalty.
    """
    left_out = np.empty_like(residuals)
    for alpha in np.unique(alphas):
        shrunk = scores / np.sqrt(eigenvalues + alpha)
        kept = np.eye(len(scores)) - shrunk @ shrunk.T
        left_out[:, alphas == alpha] = np.linalg.solve(kept, residuals[:, alphas == alpha])
    return left_out


def noise_covariance(residuals: Iterable[np.ndarray], voxels: int) -> np.ndarray:
    """The inverse of the precision P, in the upper triangle alone. Each story counts alike."""
    total, stories = np.zeros((voxels, voxels), np.float32, order="F"), 0
    for story in residuals:
        centred = story - story.mean(axis=0)
        scale = voxels / np.square(centred).sum(dtype=np.float64)
        total = scipy.linalg.blas.ssyrk(scale, centred.T, beta=1, c=total, overwrite_c=True)
        stories += 1
    total *= (1 - _SHRINKAGE) / stories
    total[np.diag_indices(voxels)] += _SHRINKAGE
    return total


def whiten(weights: np.ndarray, covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """PWᵀ and WPWᵀ, from (voxel, column) weights. The covariance is overwritten."""
    factor = scipy.linalg.cholesky(covariance, overwrite_a=True, check_finite=False)
    half = scipy.linalg.solve_triangular(factor, weights, trans="T", check_finite=False)
    return scipy.linalg.solve_triangular(factor, half, check_finite=False), half.T @ half
