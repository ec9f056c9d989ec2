"""Whether two models diverge where raters say that the perspectives do."""

import numpy as np
import pandas as pd
import xarray as xr

from pftools.errors import InputError
from pftools.inference.pvalues import permutation_p, tie_floor
from pftools.inference.surrogates import PHASES, phase_steps
from pftools.inputs.ratings import MIN_RATED_SEGMENTS
from pftools.perspective.lags import cross_correlation
from pftools.perspective.listeners import segment_times
from pftools.perspective.maps import numbered, per_segment

_BATCH = 4096  # surrogates held at once


def ratings_correlation(
    ratings: pd.DataFrame,
    segments: pd.DataFrame,
    model_distance: xr.DataArray | np.ndarray,
    *,
    permutations: int = 1000,
    seed: int = 0,
) -> xr.Dataset:
    """Correlate `model_distance` with the mean z-score of `ratings` (segment × rater).

    Returns the plain `r`; `partial_r`, net of log duration and position, on which ratings and
    distances both depend; its `p` and `null_r` from phase surrogates of the ratings; the mean
    `rating` and its `cross_correlation`; and `cronbach_alpha`. Distances of (segment, pair) give
    results per pair.
    """
    nuisance = _timing(segments)
    count, drawn = len(segments), numbered(permutations)
    scores = per_segment(ratings, segments, "ratings")
    distances = per_segment(model_distance, segments, "model_distance").T
    if count < MIN_RATED_SEGMENTS or not (
        np.ptp(scores, axis=0).all() and np.ptp(distances, axis=1).all()
    ):
        raise InputError(
            f"Each rater's scores and model_distance must vary, over {MIN_RATED_SEGMENTS} segments"
            " or more."
        )
    rating = ((scores - scores.mean(axis=0)) / scores.std(axis=0)).mean(axis=1)
    if rating.std() < 1e-9:
        raise InputError("The raters cancel each other. Check for a reversed scale.")
    probes = _unit_residuals(distances, nuisance)
    spectrum = np.fft.rfft(_unit_residuals(rating, nuisance))

    def partial_r(numbers: range) -> np.ndarray:
        phases = PHASES[phase_steps(seed, "ratings", "", numbers, count)]
        return probes @ _unit_residuals(np.fft.irfft(spectrum * phases, count), nuisance).T

    observed = partial_r(range(1))
    null = np.hstack([partial_r(drawn[at : at + _BATCH]) for at in range(0, permutations, _BATCH)])
    result = xr.Dataset(
        {
            "r": ("pair", np.corrcoef(rating, distances)[0, 1:]),
            "partial_r": ("pair", observed[:, 0]),
            "p": ("pair", permutation_p((null >= tie_floor(observed)).sum(axis=1), permutations)),
            "null_r": (("pair", "permutation"), null.astype(np.float32)),
            "rating": ("segment", rating),
            "cross_correlation": xr.concat(
                [cross_correlation(distance, rating) for distance in distances], "pair"
            ),
            "cronbach_alpha": cronbach_alpha(scores),
        },
        coords={"permutation": drawn},
    )
    return result if np.ndim(model_distance) == 2 else result.isel(pair=0)


def cronbach_alpha(scores: np.ndarray) -> float:
    """Agreement of the raters in (segment, rater) scores; NaN for a single one."""
    raters = scores.shape[1]
    if raters < 2:
        return np.nan
    return float(raters / (raters - 1) * (1 - scores.var(axis=0).sum() / scores.sum(axis=1).var()))


def net_of_timing(series: np.ndarray, segments: pd.DataFrame) -> np.ndarray:
    """(..., segment) series less what log duration and position explain, at unit norm."""
    return _unit_residuals(series, _timing(segments))


def _timing(segments: pd.DataFrame) -> np.ndarray:
    onset, offset = segment_times(segments)
    return np.column_stack([np.ones(len(onset)), np.log(offset - onset), np.arange(len(onset))])


def _unit_residuals(series: np.ndarray, nuisance: np.ndarray) -> np.ndarray:
    # Equal durations make the nuisance columns dependent, up to the rounding of their times.
    residuals = series - series @ np.linalg.pinv(nuisance, rtol=1e-10).T @ nuisance.T
    norm = np.linalg.norm(residuals, axis=-1, keepdims=True)
    # A series that duration and position explain whole correlates with nothing.
    return residuals / np.where(
        norm > 1e-9 * np.linalg.norm(series, axis=-1)[..., None], norm, np.inf
    )
