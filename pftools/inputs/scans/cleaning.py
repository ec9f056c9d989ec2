"""Cleaning a run in time: its trend, slow drifts and confounds are regressed out together."""

import numpy as np

# The operator has a cell for every two volumes.
MAX_CLEANED_VOLUMES = 10_000


def cleaning_operator(
    volumes: int, tr: float, high_pass: float, confounds: np.ndarray | None
) -> np.ndarray:
    """The (time, time) matrix that does to any series what `nilearn.signal.clean` does.

    Cleaning is linear, so nilearn cleans the identity once, and the voxels take one product.
    """
    from nilearn.signal import clean

    return clean(
        np.eye(volumes),
        detrend=True,
        standardize=None,
        confounds=confounds,
        filter="cosine" if high_pass else False,
        high_pass=high_pass or None,
        t_r=tr,
    )


def drift_terms(volumes: int, tr: float, high_pass: float) -> int:
    """How many cosines the high-pass filter removes."""
    return int(2 * volumes * tr * high_pass)
