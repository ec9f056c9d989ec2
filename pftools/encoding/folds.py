"""Held-out folds that keep neighbouring volumes together, since their noise is shared."""

import numpy as np

from pftools.encoding.kernels.forms import Fold
from pftools.errors import InputError

CHUNK = 40  # volumes


def folds_by_group(groups: np.ndarray, count: int) -> list[Fold]:
    """Whole groups, such as stories, in at most `count` folds of similar size."""
    _, labels, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if min(len(sizes), count) < 2:
        raise InputError(f"Cross-validation needs two folds and two groups; got {len(sizes)}.")
    fold_of, filled = np.zeros(len(sizes), int), np.zeros(min(count, len(sizes)))
    for group in np.argsort(-sizes, kind="stable"):
        fold_of[group] = filled.argmin()
        filled[fold_of[group]] += sizes[group]
    return [
        Fold(np.flatnonzero(fold_of[labels] != at), np.flatnonzero(fold_of[labels] == at))
        for at in range(len(filled))
    ]


def folds_by_chunk(rows: int, count: int, chunk: int = CHUNK) -> list[Fold]:
    """Runs of `chunk` rows, dealt to the folds in turn."""
    return folds_by_group(np.arange(rows) // chunk, count)
