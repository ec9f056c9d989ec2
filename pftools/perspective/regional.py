"""How far the groups differ over the story, in each cluster of the distance map."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
import xarray as xr

from pftools.inference.clusters import geometry_of
from pftools.perspective.distance import neural_distance
from pftools.perspective.lags import cross_correlation
from pftools.perspective.listeners import Listeners
from pftools.spaces import Space, restore_space

MOST_SITES = 6  # per pair


def regional_node(
    listeners: Listeners, groups: Sequence[str], nodes: Mapping[str, xr.Dataset], alpha: float
) -> xr.Dataset:
    """A site for each of the study's largest distance clusters, or else for its highest voxel.

    `nodes` holds `space`, `story`, `distance` and its `clusters`. `listeners.voxel` holds places
    on the full axis.
    """
    space, clusters = restore_space(nodes["space"]), nodes["clusters"]
    segments, sites = nodes["story"].to_dataframe(), []
    # The study's own pairs come first, in this order.
    for at, two_groups in enumerate(combinations(groups, 2)):
        own, members = nodes["distance"].isel(pair=at), listeners.in_groups(two_groups)
        pair = own["pair"].item()
        peaks = clusters["peak_voxel"].values[clusters["map"].values == pair][:MOST_SITES]
        for peak, voxels in _sites(own, peaks, space, alpha):
            series = neural_distance(members, segments, np.searchsorted(listeners.voxel, voxels))
            site = {
                "site_pair": pair,
                "peak_voxel": peak,
                "voxels": len(voxels),
                "is_cluster": bool(len(peaks)),
                "neural_distance": ("segment", series),
                "cross_correlation": cross_correlation(own["model_distance"].values, series),
            }
            sites.append(xr.Dataset(site))
    return xr.concat(sites, "site") if sites else xr.Dataset()


def _sites(
    one_map: xr.Dataset, peaks: np.ndarray, space: Space, alpha: float
) -> Iterator[tuple[int, np.ndarray]]:
    if not len(peaks) and one_map["r"].notnull().any():
        best = int(np.nanargmax(one_map["r"].values))
        yield best, np.array([best])
    numbers = geometry_of(space).components(one_map["p_fwer"].values < alpha)
    for peak in peaks:
        yield int(peak), np.flatnonzero(numbers == numbers[peak])
