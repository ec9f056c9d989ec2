"""Where two groups' responses diverge when two models do."""

from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from pftools.compute.fanout import Execution
from pftools.errors import InputError
from pftools.perspective.kernels.distance import DistanceAgainstLabels, DistanceAgainstPhases
from pftools.perspective.kernels.series import Cohort
from pftools.perspective.listeners import Listeners, as_listeners
from pftools.perspective.maps import DEFAULT_EXECUTION, corrected_maps, per_segment, run_test
from pftools.perspective.sums import sum_over_voxels


def distance_correlation(
    bold: xr.DataArray | Listeners,
    segments: pd.DataFrame,
    model_distance: xr.DataArray | np.ndarray,
    *,
    permutations: int = 1000,
    seed: int = 0,
    detrend: bool = True,
    execution: Execution = DEFAULT_EXECUTION,
) -> xr.Dataset:
    """Correlate `model_distance` (segment) with the absolute difference of two groups' means.

    Returns `r` and `p_fwer` per voxel. That p is the larger of two, whose maxima are `null_max`
    (phase surrogates of the difference) and `null_max_labels` (shuffled groups). Distances of
    (segment, pair) share one pass over the data, and give maps per pair.
    """
    listeners = as_listeners(bold)
    groups = listeners.groups
    if len(groups) > 2:
        raise InputError(f"Distance compares two groups, but bold has {groups}. Select two.")
    cohort, weights = listeners.as_groups(groups, detrend), listeners.segment_weights(segments)
    distances = per_segment(model_distance, segments, "model_distance").T
    if len(weights) < 3 or not np.all(np.ptp(distances, axis=1) > 0):
        raise InputError("model_distance must vary over at least three segments.")
    phases, labels = (
        corrected_maps("r", run_test(statistic, listeners, permutations, share), listeners)
        for statistic, share in (
            (DistanceAgainstPhases(cohort, weights, distances, seed), execution.share(0, 2)),
            (DistanceAgainstLabels(cohort, weights, distances, seed), execution.share(1, 2)),
        )
    )
    result = phases.assign(
        p_fwer=np.maximum(phases["p_fwer"], labels["p_fwer"]), null_max_labels=labels["null_max"]
    )
    if isinstance(model_distance, xr.DataArray) and "pair" in model_distance.indexes:
        return result.assign_coords(pair=model_distance["pair"])
    return result if np.ndim(model_distance) == 2 else result.isel(pair=0)


def neural_distance(listeners: Listeners, segments: pd.DataFrame, voxels: np.ndarray) -> np.ndarray:
    """Per segment, the absolute difference of two groups' mean z-scores, averaged over `voxels`."""
    cohort = listeners.as_groups(listeners.groups, detrend=True)
    summed = partial(_absolute_differences, cohort, listeners.segment_weights(segments))
    total = sum_over_voxels(summed, listeners.at_voxels(voxels))
    return total * listeners.volumes**0.5 / len(voxels)


def _absolute_differences(cohort: Cohort, weights: np.ndarray, series: np.ndarray) -> np.ndarray:
    unit, present, _ = cohort.standardise(series)
    sums, sizes = np.tensordot(cohort.membership, unit, axes=1), cohort.membership @ present
    first, second = sums / sizes[..., None]
    return np.abs((first - second) @ weights.T).sum(axis=0)
