"""Where a model's components predict a group's mean response."""

import numpy as np
import pandas as pd
import xarray as xr

from pftools.compute.fanout import Execution
from pftools.perspective.kernels.group_encoding import GroupEncoding
from pftools.perspective.listeners import Listeners, as_listeners, segment_times
from pftools.perspective.maps import DEFAULT_EXECUTION, corrected_maps, regressors, run_test


def group_encoding(
    bold: xr.DataArray | Listeners,
    segments: pd.DataFrame,
    embedding: xr.DataArray,
    *,
    permutations: int = 1000,
    seed: int = 0,
    hold: float = 40.0,
    detrend: bool = True,
    execution: Execution = DEFAULT_EXECUTION,
) -> xr.Dataset:
    """Regress the mean of all subjects in `bold` on `embedding` (segment, component).

    Returns `r2_adj`, `p_fwer` and `null_mean` per voxel, and `null_max` per permutation. Read
    `r2_adj` against `null_mean`, which autocorrelation lifts above zero.

    Any story's start moves the signal, and some models fit that jump by chance. So surrogates keep
    the story's first `hold` seconds, or at most a quarter of the volumes, as they are.
    """
    listeners = as_listeners(bold)
    weights = listeners.segment_weights(segments)
    cohort = listeners.as_one_cohort(detrend)
    opening = int(np.sum(listeners.time < segment_times(segments)[0].min() + hold))
    held = min(opening, listeners.volumes // 4)
    statistic = GroupEncoding(cohort, weights, regressors(embedding, segments, weights), seed, held)
    tally = run_test(statistic, listeners, permutations, execution)
    result = corrected_maps("r2_adj", tally, listeners).isel(pair=0)
    return result.assign(null_mean=("voxel", (tally.null_sum[0] / permutations).astype("float32")))
