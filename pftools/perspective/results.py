"""What is added to a study's stages when they become its results."""

from collections.abc import Mapping
from typing import Any

import xarray as xr

from pftools.inference.clusters import cluster_table
from pftools.perspective.analyses import ANALYSES
from pftools.spaces import restore_space


def with_clusters(
    nodes: Mapping[str, xr.Dataset], statistics: Mapping[str, Any]
) -> dict[str, xr.Dataset]:
    """`nodes` holds `space`; `statistics` is that section of the study."""
    tested = {name: nodes[name] for name in ANALYSES if name in nodes}
    limits = (statistics[name] for name in ("alpha", "cluster_extent", "cluster_area"))
    return {**nodes, "clusters": cluster_table(tested, restore_space(nodes["space"]), *limits)}
