"""Statistics of a (decoded window, reference window) matrix of similarities."""

import numpy as np

from pftools.inference.pvalues import permutation_p, tie_floor


def matching_ranks(similarity: np.ndarray, matches: np.ndarray | None = None) -> np.ndarray:
    """The share of the other reference windows that each row's own beats. A tie counts half."""
    rows = np.arange(len(similarity))
    own = similarity[rows, rows if matches is None else matches][:, None]
    beaten = (similarity < own).sum(axis=1) + ((similarity == own).sum(axis=1) - 1) / 2
    return beaten / others if (others := similarity.shape[1] - 1) else np.full(len(rows), np.nan)


def shifted_means(similarity: np.ndarray, matches: np.ndarray) -> np.ndarray:
    """Each column's similarity to the row that it `matches`, averaged, for each circular shift."""
    count, columns = len(similarity), np.arange(len(matches))
    return np.array(
        [similarity[(matches + n) % count, columns].mean(dtype=float) for n in range(count)]
    )


def shift_p(shifted: np.ndarray) -> float:
    """Small shifts count too: without them the test would reject too often."""
    exceedances = np.asarray(np.sum(shifted[1:] >= tie_floor(shifted[0])))
    return float(permutation_p(exceedances, len(shifted) - 1))
