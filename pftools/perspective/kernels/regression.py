"""Least squares of segment series on a model's components, with an intercept."""

import numpy as np

from pftools.compute.arrays import Array, safe_divide


def regression_basis(components: np.ndarray) -> tuple[np.ndarray, int]:
    """An orthonormal basis of the centred series, (segment - 1, segment), and the design's rank.

    The first `rank` rows span the components, so R² is their share of a series' squares.
    """
    segments = len(components)
    centred = np.linalg.qr(np.ones((segments, 1)), mode="complete").Q[:, 1:].T
    # Each column is judged at its own scale, and at the precision that models deliver.
    scale = np.linalg.norm(components, axis=0)
    directions, strengths, _ = np.linalg.svd(centred @ (components / np.where(scale, scale, 1)))
    return directions.T @ centred, int(np.sum(strengths > 1e-6))


def adjusted_r2(explained: Array, total: Array, segments: int, rank: int) -> Array:
    return 1 - (1 - safe_divide(explained, total)) * ((segments - 1) / (segments - rank - 1))
