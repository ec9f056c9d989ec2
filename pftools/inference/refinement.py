"""More permutations for the voxels whose q is held back by the least possible p."""

from collections.abc import Callable

import numpy as np

from pftools.inference.pvalues import benjamini_hochberg, permutation_p

MOST_PERMUTATIONS = 100_000
# With this many exceedances p is known well enough (Besag and Clifford, 1991).
_SETTLED = 20


def refined(
    p: np.ndarray,
    drawn: int,
    level: float,
    most: int,
    count_more: Callable[[np.ndarray, range], np.ndarray],
) -> dict[str, np.ndarray]:
    """A map's `p`, `q` and `permutations`, given its p from the first `drawn`.

    While a voxel that no permutation reaches misses `level`, those in doubt get ten times as many,
    up to `most`. `count_more` counts the exceedances of some voxels in some permutations.
    """
    exceedances, q = np.rint(p * (drawn + 1)) - 1, benjamini_hochberg(p)
    permutations = np.where(np.isnan(p), 0, drawn).astype(np.int32)
    while drawn < most and np.any((exceedances == 0) & (q >= level)):
        doubtful = np.flatnonzero(exceedances < _SETTLED)
        more = range(drawn + 1, min(10 * drawn, most) + 1)
        exceedances[doubtful] += count_more(doubtful, more)
        permutations[doubtful] = drawn = more[-1]
        p = permutation_p(exceedances, permutations)
        q = benjamini_hochberg(p)
    return {"p": p, "q": q, "permutations": permutations}
