"""One-sided permutation p-values. NaN stays NaN, and never moves another value."""

import numpy as np
import scipy

_TIE_TOLERANCE = 4e-6  # some thirty float32 roundings


def tie_floor(observed: np.ndarray) -> np.ndarray:
    """The least null value that counts as reaching `observed`, so rounding breaks no tie."""
    return observed - _TIE_TOLERANCE * np.maximum(1, np.abs(observed))


def permutation_p(exceedances: np.ndarray, permutations: int | np.ndarray) -> np.ndarray:
    """The observed value counts as one of the permutations (Phipson and Smyth, 2010)."""
    return (1 + exceedances) / (1 + permutations)


def familywise_p(observed: np.ndarray, null_max: np.ndarray) -> np.ndarray:
    """p of (map, voxel) values against each map's (map, permutation) maxima."""
    permutations = null_max.shape[1]
    below = [
        np.searchsorted(np.sort(maxima), tie_floor(values))
        for values, maxima in zip(observed, null_max, strict=True)
    ]
    p = permutation_p(permutations - np.array(below), permutations)
    return np.where(np.isnan(observed), np.nan, p)


def benjamini_hochberg(p: np.ndarray) -> np.ndarray:
    q = np.full(p.shape, np.nan)
    tested = ~np.isnan(p)
    q[tested] = scipy.stats.false_discovery_control(p[tested])
    return q
