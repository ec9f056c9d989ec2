"""Small datasets in which no effect exists, with the features that upset permutation tests."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter

from pftools.simulate.noise import SmoothNoise

_TR = 1.5
_GRID = 3.0 * np.argwhere(np.ones((4, 4, 2)))  # mm


@dataclass(frozen=True)
class NullCase:
    sizes: tuple[int, int] = (10, 10)
    onset_response: float = 0  # peak of everybody's response to the story's start, in noise SDs
    noise_change: float = 0  # SD of the log noise level over time; half its variance is shared
    missing: float = 0  # share of voxels in which some subjects are missing


NULL_CASES = {
    "plain": NullCase(),
    "onset response": NullCase(onset_response=3),
    "changing noise": NullCase(noise_change=0.25),
    "missing subjects": NullCase(missing=0.3),
    "unequal groups": NullCase(sizes=(5, 15)),
}


def null_bold(
    case: NullCase, segments: pd.DataFrame, random: np.random.Generator, story: float
) -> xr.DataArray:
    """Two groups who share a response that follows no model, of SD up to `story` by voxel."""
    time = np.arange(_TR / 2, segments["offset"].max(), _TR)
    noise, subjects = SmoothNoise(_GRID, fwhm=6), sum(case.sizes)
    bold = np.stack([noise.draw(random, len(time), 0.5) for _ in range(subjects)])
    slow = autocorrelated(random, (len(time), subjects + 1), 0.97).T
    bold *= np.exp(case.noise_change * (slow[0] + slow[1:]) / np.sqrt(2))[:, None]
    # Strengths vary, so that the selection is a close call in some voxels.
    bold += story * np.linspace(0, 1, len(_GRID))[:, None] * noise.draw(random, len(time), 0.7)
    bold += case.onset_response * (time / 6) * np.exp(1 - time / 6)
    for voxel in np.flatnonzero(random.random(len(_GRID)) < case.missing):
        bold[random.choice(subjects, random.integers(1, subjects // 2), replace=False), voxel] = (
            np.nan
        )
    coords = {
        "subject": [f"s{number:02}" for number in range(subjects)],
        "group": ("subject", np.repeat(["a", "b"], case.sizes)),
        "time": time,
    }
    return xr.DataArray(bold, coords, ("subject", "voxel", "time"))


def null_ratings(segments: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """Five raters who agree, and follow a segment's length and position but no model."""
    log_duration = np.log((segments["offset"] - segments["onset"]).to_numpy())
    shared = autocorrelated(random, (len(segments), 1), 0.4)[:, 0]
    shared += 0.5 * log_duration / log_duration.std() + np.linspace(-1, 1, len(segments))
    return pd.DataFrame(shared[:, None] + random.standard_normal((len(segments), 5)))


def autocorrelated(
    random: np.random.Generator, shape: tuple[int, int], lag_one: float
) -> np.ndarray:
    """Stationary unit-variance series along the first axis."""
    white = random.standard_normal(shape)
    white[1:] *= np.sqrt(1 - lag_one**2)
    return lfilter([1], [1, -lag_one], white, axis=0)
