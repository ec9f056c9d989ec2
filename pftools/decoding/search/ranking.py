"""Orders within groups, such as the extensions of one hypothesis, without a loop over them."""

import numpy as np


def places(scores: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each score's place within its group, from 0 for the highest."""
    order = np.lexsort((-scores, groups))
    place = np.empty(len(order), int)
    place[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return place


def lacking(flags: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Whether each item is in a group of which nothing is flagged."""
    return np.bincount(groups, flags)[groups] == 0
