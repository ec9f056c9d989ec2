"""Regressions from a person's responses, for the word rate and for another person's voxels."""

from collections.abc import Iterable, Sequence

import numpy as np

from pftools.encoding.estimators import RidgeCV
from pftools.encoding.folds import CHUNK
from pftools.encoding.kernels.scores import z_scored

_FOLDS = 5


def relatedness(pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Each voxel's summed squared covariance with some targets, up to a factor.

    `pairs` are each story's (voxel, volume) z-scores and (volume, target) values.
    """
    covariance = sum(responses @ z_scored(targets) for responses, targets in pairs)
    return np.sum(np.square(covariance), axis=1)


def leading(scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest scores that are not NaN, in ascending order."""
    return np.sort(np.argsort(-scores, kind="stable")[: min(count, np.isfinite(scores).sum())])


def fit_ridge(inputs: Sequence[np.ndarray], targets: Sequence[np.ndarray]) -> RidgeCV:
    """Of stories' rows, with whole stories as folds where there are enough."""
    groups = np.repeat(range(len(inputs)), [len(story) for story in inputs])
    ridge = RidgeCV(cv=_FOLDS, chunk=CHUNK)
    x, y = (np.concatenate(each, dtype=np.float32) for each in (inputs, targets))
    return ridge.fit(x, y, groups if len(inputs) >= _FOLDS else None)
