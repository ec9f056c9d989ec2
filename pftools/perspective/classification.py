"""Where each listener is fitted best by their own group's model."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from pftools.compute.fanout import Execution
from pftools.perspective.kernels.classification import Classification, Contrast
from pftools.perspective.listeners import Listeners, as_listeners
from pftools.perspective.maps import DEFAULT_EXECUTION, corrected_maps, regressors, run_test


def classify_perspective(
    bold: xr.DataArray | Listeners,
    segments: pd.DataFrame,
    embeddings: Mapping[str, xr.DataArray],
    *,
    permutations: int = 1000,
    seed: int = 0,
    detrend: bool = True,
    execution: Execution = DEFAULT_EXECUTION,
) -> xr.Dataset:
    """Give each subject the group whose embedding (segment, component) fits them best.

    Returns balanced `accuracy` and `p_fwer` per voxel, `null_max` per permutation, and
    `predicted` (subject, voxel): the group's name, or "" without data. For two groups it also
    returns the R² contrast as `t`, `t_p_fwer` and `t_null_max`.

    The null is that the groups are alike. Groups that differ for any reason can reject it, so it
    takes control embeddings to show that these models are the reason.
    """
    listeners, groups = as_listeners(bold), [str(group) for group in embeddings]
    arguments = (listeners, segments, groups, [list(embeddings.values())])
    options = (permutations, seed, detrend, execution)
    result = classify(*arguments, *options).isel(pair=0).drop_attrs()
    names = np.array([*embeddings, ""], str if list(embeddings) == groups else object)
    result["predicted"] = result["predicted"].copy(data=names[result["predicted"].values])
    if len(groups) == 2:
        tested = contrast(*arguments, *options).isel(pair=0)
        result = result.merge(tested.rename(p_fwer="t_p_fwer", null_max="t_null_max"))
    if isinstance(bold, xr.DataArray):
        given = [str(subject) for subject in bold["subject"].values]
        result = result.reindex(subject=given, fill_value="")
        result = result.assign_coords(subject=bold["subject"])
    return result


def classify(
    listeners: Listeners,
    segments: pd.DataFrame,
    groups: Sequence[str],
    model_sets: Sequence[Sequence[xr.DataArray]],
    permutations: int,
    seed: int,
    detrend: bool = True,
    execution: Execution = DEFAULT_EXECUTION,
) -> xr.Dataset:
    """Classify with several sets of embeddings, each one per group, in one pass over the data."""
    weights, models = designs(listeners, segments, model_sets)
    statistic = Classification(listeners.as_groups(groups, detrend), weights, models, seed)
    tally = run_test(statistic, listeners, permutations, execution)
    result = corrected_maps("accuracy", tally, listeners).assign_attrs(group_order=list(groups))
    result["predicted"] = (("pair", "subject", "voxel"), tally.extras["predicted"].swapaxes(0, 1))
    return result.assign_coords(subject=list(listeners.subjects))


def contrast(
    listeners: Listeners,
    segments: pd.DataFrame,
    groups: Sequence[str],
    model_sets: Sequence[Sequence[xr.DataArray]],
    permutations: int,
    seed: int,
    detrend: bool = True,
    execution: Execution = DEFAULT_EXECUTION,
) -> xr.Dataset:
    """The R² contrast of two groups. Unlike accuracy, it works when one model fits all better."""
    weights, models = designs(listeners, segments, model_sets)
    statistic = Contrast(listeners.as_groups(groups, detrend), weights, models, seed)
    return corrected_maps("t", run_test(statistic, listeners, permutations, execution), listeners)


def designs(
    listeners: Listeners, segments: pd.DataFrame, model_sets: Sequence[Sequence[xr.DataArray]]
) -> tuple[np.ndarray, list[list[np.ndarray]]]:
    weights = listeners.segment_weights(segments)
    return weights, [[regressors(each, segments, weights) for each in one] for one in model_sets]
