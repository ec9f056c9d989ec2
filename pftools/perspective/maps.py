"""What the voxelwise tests share: running a statistic, and labelling its maps."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pftools.compute.fanout import Execution, Tally, fan_out
from pftools.compute.statistic import Statistic
from pftools.errors import InputError
from pftools.inference.pvalues import familywise_p
from pftools.inference.settings import MAX_PERMUTATIONS
from pftools.perspective.listeners import Listeners

DEFAULT_EXECUTION = Execution()


def numbered(permutations: int) -> range:
    """The permutations' numbers; 0 is kept for the observed data."""
    if not isinstance(permutations, int | np.integer) or not 1 <= permutations <= MAX_PERMUTATIONS:
        raise InputError(
            f"permutations must be a whole number from 1 to {MAX_PERMUTATIONS:,};"
            f" got {permutations!r}."
        )
    return range(1, permutations + 1)


def run_test(
    statistic: Statistic, listeners: Listeners, permutations: int, execution: Execution
) -> Tally:
    return fan_out(statistic, listeners.arrays, numbered(permutations), execution)


def corrected_maps(name: str, tally: Tally, listeners: Listeners) -> xr.Dataset:
    """The statistic and its family-wise p on (pair, voxel), with the null maxima."""
    return xr.Dataset(
        {
            name: (("pair", "voxel"), tally.observed.astype(np.float32)),
            "p_fwer": (("pair", "voxel"), familywise_p(tally.observed, tally.null_max)),
            "null_max": (("pair", "permutation"), tally.null_max.astype(np.float32)),
        },
        coords={"voxel": listeners.voxel, "permutation": numbered(tally.null_max.shape[1])},
    )


def per_segment(values: Any, segments: pd.DataFrame, what: str) -> np.ndarray:
    """Finite values as (segment, column). Rows that bear the segments' labels go by label."""
    labels = values.index if isinstance(values, pd.DataFrame | pd.Series) else None
    if isinstance(values, xr.DataArray) and "segment" in values.dims:
        values, labels = values.transpose("segment", ...), values.indexes.get("segment")
    matrix, count = finite(values, what), len(segments)
    if matrix.ndim not in (1, 2) or len(matrix) != count:
        raise InputError(f"{what} needs a row for each of {count} segments; got {matrix.shape}.")
    if labels is not None and labels.is_unique and set(labels) == set(segments.index):
        matrix = matrix[labels.get_indexer(segments.index)]
    return matrix.reshape(count, -1)


def finite(values: Any, what: str) -> np.ndarray:
    try:
        matrix = np.asarray(values, dtype=float)
    except TypeError, ValueError:
        matrix = np.array(np.nan)
    if not np.isfinite(matrix).all():
        raise InputError(f"{what} has values that are missing or no numbers. Drop those segments.")
    return matrix


def regressors(embedding: xr.DataArray, segments: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
    """An embedding as (segment, component), if a regression on it leaves a residual."""
    components = per_segment(embedding, segments, "The embedding")
    most = min(len(weights), int(weights.any(axis=0).sum())) - 2
    if components.shape[1] > most:
        raise InputError(
            f"The embedding has {components.shape[1]} components, but these segments and volumes"
            f" allow {most} at most. Reduce it first, with pftools.reduce_embeddings."
        )
    return components
