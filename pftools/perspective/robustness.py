"""How well a study's maps hold up under other training seeds and numbers of components."""

from collections.abc import Mapping

import numpy as np
import xarray as xr

from pftools_schema.perspective import statistic_of

Nodes = Mapping[str, xr.Dataset]


def robustness_node(study: Nodes, checks: Mapping[str, Nodes], alpha: float) -> xr.Dataset:
    """Compare the study's own maps with those of each check, which has the same in that order."""
    own = _own_maps(study)
    relabelled = [_own_maps(nodes).assign_coords(map=own["map"]) for nodes in checks.values()]
    others = xr.concat(relabelled, "check")
    found, found_again = own["p_fwer"] < alpha, others["p_fwer"] < alpha
    either = found.sum("voxel") + found_again.sum("voxel")
    distances = [_own_rows(nodes["distance"])["model_distance"].values for nodes in checks.values()]
    reference = _own_rows(study["distance"])["model_distance"].values
    return others.assign(
        map_r=xr.corr(own["statistic"], others["statistic"], "voxel"),
        significant=found_again.sum("voxel"),
        significant_in_study=found.sum("voxel"),
        overlap=2 * (found & found_again).sum("voxel") / either.where(either > 0),
        distance_r=("check", [_least_correlation(reference, other) for other in distances]),
    ).assign_coords(check=list(checks))


def _own_rows(node: xr.Dataset) -> xr.Dataset:
    return node.isel(pair=node["role"].values == "study") if "role" in node else node


def _own_maps(nodes: Nodes) -> xr.Dataset:
    maps = []
    for name, node in nodes.items():
        statistic = statistic_of(name)
        rows = _own_rows(node)[[statistic, "p_fwer"]]
        dimension = "pair" if "pair" in rows.dims else "group"
        labels = [f"{name}: {label}" for label in rows[dimension].values]
        maps.append(
            rows.rename({dimension: "map", statistic: "statistic"}).assign_coords(map=labels)
        )
    return xr.concat(maps, "map")


def _least_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Of the rows, which are the pairs of groups."""
    return min(np.corrcoef(a, b)[0, 1] for a, b in zip(first, second, strict=True))
