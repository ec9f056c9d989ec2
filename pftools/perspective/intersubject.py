"""Inter-subject correlation, and the choice of stimulus-locked voxels."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from pftools.compute.fanout import Execution, fan_out
from pftools.errors import InputError
from pftools.inference.pvalues import benjamini_hochberg, permutation_p
from pftools.inference.refinement import MOST_PERMUTATIONS, refined
from pftools.perspective.kernels.isc import IntersubjectCorrelation
from pftools.perspective.listeners import MIN_VOLUMES, Listeners, as_listeners
from pftools.perspective.maps import DEFAULT_EXECUTION, numbered, run_test


def isc(
    bold: xr.DataArray | Listeners,
    *,
    permutations: int = 1000,
    seed: int = 0,
    detrend: bool = True,
    execution: Execution = DEFAULT_EXECUTION,
) -> xr.Dataset:
    """Leave-one-out ISC of all the subjects in `bold` (subject, voxel, time).

    Returns `isc` (mean Fisher z, as r), `p`, Benjamini–Hochberg `q` and `valid_subjects` per
    voxel, and `null_max` per permutation. The test statistic, whose maximum that is, is the mean
    pairwise correlation; its null randomises the phases of every subject.
    """
    listeners = as_listeners(bold)
    tally = run_test(_statistic(listeners, seed, detrend), listeners, permutations, execution)
    p = permutation_p(tally.exceedances[0], permutations)
    return xr.Dataset(
        {
            "isc": ("voxel", np.where(np.isnan(p), np.nan, tally.extras["isc"])),
            "p": ("voxel", p),
            "q": ("voxel", benjamini_hochberg(p)),
            "valid_subjects": ("voxel", tally.extras["valid_subjects"].astype(np.int32)),
            "null_max": ("permutation", tally.null_max[0]),
        },
        coords={"voxel": listeners.voxel, "permutation": numbered(permutations)},
    )


def select_voxels(
    bold: xr.DataArray | Listeners,
    groups: Sequence[str] | None = None,
    *,
    q: float = 0.01,
    skip: float = 40.0,
    story_onset: float = 0.0,
    permutations: int = 1000,
    max_permutations: int = MOST_PERMUTATIONS,
    seed: int = 0,
    execution: Execution = DEFAULT_EXECUTION,
) -> xr.Dataset:
    """ISC per group, and `selected`: the voxels whose q is below `q` in every group.

    The story's first `skip` seconds are left out, because any story's start moves every
    listener's signal. While the least possible p keeps a voxel out, the voxels in doubt get ten
    times the permutations, up to `max_permutations`.
    """
    listeners = as_listeners(bold)
    if listeners.time is None or not listeners.group:
        raise InputError("bold needs a `time` coordinate, and a `group` along `subject`.")
    listeners = listeners.from_volume(int(np.searchsorted(listeners.time, story_onset + skip)))
    if listeners.volumes < MIN_VOLUMES:
        raise InputError(f"Skipping {skip:g} s leaves {listeners.volumes} volumes. Skip less.")
    groups = listeners.groups if groups is None else [str(group) for group in groups]
    per_group = []
    for at, group in enumerate(groups):
        members, share = listeners.in_groups([group]), execution.share(at, len(groups))
        tested = isc(members, permutations=permutations, seed=seed, execution=share)
        per_group.append(_refine(tested, members, q, max_permutations, seed, share))
    result = xr.concat(per_group, "group").assign_coords(group=groups)
    return result.assign(selected=(result["q"] < q).all("group"))


def _refine(
    tested: xr.Dataset, listeners: Listeners, q: float, most: int, seed: int, execution: Execution
) -> xr.Dataset:
    def count_more(voxels: np.ndarray, more: range) -> np.ndarray:
        arrays = listeners.at_voxels(voxels).arrays
        return fan_out(_statistic(listeners, seed, True), arrays, more, execution).exceedances[0]

    maps = refined(tested["p"].values, tested.sizes["permutation"], q, most, count_more)
    return tested.assign({name: ("voxel", values) for name, values in maps.items()})


def _statistic(listeners: Listeners, seed: int, detrend: bool) -> IntersubjectCorrelation:
    if len(listeners.series) < 2:
        raise InputError(f"ISC needs two subjects with data; got {list(listeners.subjects)}.")
    return IntersubjectCorrelation(listeners.as_one_cohort(detrend), listeners.volumes, seed)
