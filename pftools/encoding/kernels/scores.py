"""How well predictions match responses, and how well anything could."""

from collections.abc import Iterable

import numpy as np

from pftools.compute.arrays import Array, beside, namespace, safe_divide, sum_squares

MIN_COVERAGE = 0.8  # the share of a voxel's volumes that must hold data
CEILING_FLOOR = 0.25  # below this, dividing by the ceiling would only magnify noise


def z_scored(run: np.ndarray) -> np.ndarray:
    """(volume, voxel) as float32 z-scores. Missing values and flat voxels become exactly 0."""
    scores = np.empty(run.shape, np.float32)
    for start in range(0, run.shape[1], 4096):
        part = run[:, start : start + 4096].astype(np.float64)
        present = np.isfinite(part)
        count = np.maximum(present.sum(axis=0), 1)
        part[~present] = 0
        mean = part.sum(axis=0) / count
        part = (part - mean) * present
        spread = np.sqrt(sum_squares(part, 0) / count)
        varies = spread > 1e-12 * np.abs(mean)
        scores[:, start : start + 4096] = part / np.where(varies, spread, np.inf)
    return scores


def has_data(scores: Array, axis: int) -> Array:
    """Flag the voxels that `z_scored` left enough values in."""
    xp = namespace(scores)
    return xp.count_nonzero(scores, axis=axis) >= MIN_COVERAGE * scores.shape[axis]


def without_trend(series: Array, degree: int) -> Array:
    """(..., time) less its least-squares polynomial."""
    trends = np.linalg.qr(np.vander(np.linspace(-1, 1, series.shape[-1]), degree + 1))[0]
    basis = beside(trends.astype(np.float32), series)
    return series - (series @ basis) @ basis.T


def unit_norm(series: Array) -> Array:
    return safe_divide(series, namespace(series).sqrt(sum_squares(series, -1))[..., None])


def correlation(responses: Array, predictions: Array) -> Array:
    """Pearson r along the last axis; 0 where either is flat."""
    one, other = (unit_norm(without_trend(each, 0)) for each in (responses, predictions))
    return namespace(one).sum(one * other, axis=-1)


def r_squared(responses: Array, predictions: Array) -> Array:
    """One less the squared error's share of the variance, along the last axis."""
    total = sum_squares(without_trend(responses, 0), -1)
    return 1 - safe_divide(sum_squares(responses - predictions, -1), total)


def signal_share(repeats: Iterable[np.ndarray]) -> np.ndarray:
    """The share of the variance of the repeats' mean that another such mean would have too.

    It is the square of the noise ceiling CCmax (Schoppe et al., 2016).
    """
    count, total, power = 0, np.zeros(1, np.float32), np.zeros(1)
    for repeat in repeats:
        count, total, power = count + 1, total + repeat, power + repeat.var(axis=0)
    of_mean = total.var(axis=0) / count**2
    return safe_divide((count * of_mean - power / count) / (count - 1), of_mean)


def noise_ceiling(share: np.ndarray) -> np.ndarray:
    return np.sqrt(np.clip(share, CEILING_FLOOR**2, 1))
