"""The leading principal components of responses that are too large to hold at once."""

from typing import Any

import numpy as np

from pftools.encoding.fit_stages import BLOCK_VOXELS

_PASSES = 4


def principal_components(responses: Any, count: int) -> np.ndarray:
    """(time, component), each of unit variance, from centred (voxel, time) series.

    Subspace iteration on twice as many directions, reading a block of voxels at a time.
    """
    voxels, volumes = responses.shape
    width = min(2 * count + 10, volumes)
    image = np.random.default_rng(0).standard_normal((volumes, width), np.float32)
    for _ in range(_PASSES):
        basis, image = np.linalg.qr(image)[0], np.zeros_like(image)
        for start in range(0, voxels, BLOCK_VOXELS):
            block = np.asarray(responses[start : start + BLOCK_VOXELS])
            image += block.T @ (block @ basis)
    variances, rotation = np.linalg.eigh(basis.T.astype(float) @ image)
    leading = np.flatnonzero(variances > 1e-5 * variances[-1])[::-1][:count]
    return (basis @ rotation[:, leading] * np.sqrt(volumes)).astype(np.float32)
