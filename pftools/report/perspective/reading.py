"""Stored results, in the shapes that findings, tables and plots share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pftools.report.perspective.analyses import ANALYSES, Analysis
from pftools.report.reading import UNITS, labels
from pftools.spaces import ParcelSpace, Space, restore_space
from pftools_schema.perspective import CORRECTED_MAPS
from pftools_schema.variables import NODES


@dataclass(frozen=True)
class CorrectedMap:
    """One group's or one pair's map in an analysis with family-wise correction."""

    node: str
    dimension: str  # `group` or `pair`
    label: str
    data: xr.Dataset
    clusters: pd.DataFrame

    @property
    def analysis(self) -> Analysis:
        return ANALYSES[self.node]

    @property
    def is_control(self) -> bool:
        return "role" in self.data and self.data["role"].item() == "control"

    @property
    def values(self) -> np.ndarray:
        return self.data[CORRECTED_MAPS[self.node]].values

    @property
    def p(self) -> np.ndarray:
        return self.data["p_fwer"].values

    @property
    def analysed(self) -> bool:
        return bool(np.isfinite(self.values).any())

    @property
    def best_voxel(self) -> int:
        return int(np.nanargmax(self.values))


class Results:
    """A results tree, read once into memory node by node."""

    def __init__(self, tree: xr.DataTree) -> None:
        self.tree = tree
        self.study: dict[str, Any] = tree.attrs["study"]
        self.statistics: dict[str, Any] = self.study["statistics"]
        self.alpha: float = self.statistics["alpha"]
        self._nodes: dict[str, xr.Dataset] = {}

    def __contains__(self, node: str) -> bool:
        return node in self.tree.children

    def __getitem__(self, node: str) -> xr.Dataset:
        if node not in self._nodes:
            self._nodes[node] = self.tree.children[node].to_dataset().compute()
        return self._nodes[node]

    def frame(self, node: str, dimension: str) -> pd.DataFrame:
        """The variables of a node that run along `dimension` alone, with its labels first."""
        data = self[node]
        declared = [name for name, each in NODES[node].items() if each.dims == (dimension,)]
        columns = {dimension: labels(data[dimension])} if dimension in data.coords else {}
        return pd.DataFrame(
            columns
            | {
                name: labels(data[name]) if NODES[node][name].dtype == "str" else data[name].values
                for name in declared
            }
        )

    @cached_property
    def space(self) -> Space:
        return restore_space(self["space"])

    @property
    def has_regions(self) -> bool:
        return isinstance(self.space, ParcelSpace)

    @property
    def unit(self) -> str:
        return UNITS[self.space.kind]

    @cached_property
    def extent_units(self) -> np.ndarray:
        """For each voxel, the unit in which its cluster is measured."""
        from pftools.inference.clusters import geometry_of

        return np.where(geometry_of(self.space).on_surface, "mm²", "mm³")

    @property
    def smallest_cluster(self) -> str:
        """The size below which clusters are dropped, with its unit."""
        options = {"mm²": "cluster_area", "mm³": "cluster_extent"}
        units = np.unique(self.extent_units)
        return " or ".join(f"{self.statistics[options[unit]]:g} {unit}" for unit in units)

    @property
    def selected(self) -> np.ndarray:
        return self["isc"]["selected"].values

    @property
    def selection_permutations(self) -> int:
        """The most that any voxel's ISC test drew."""
        return int(self["isc"]["permutations"].max())

    @cached_property
    def group_sizes(self) -> dict[str, int]:
        subjects = self.frame("subjects", "subject")
        sizes = subjects.groupby("membership")["included"].sum()
        return {group: int(sizes[group]) for group in labels(self["isc"]["group"])}

    @cached_property
    def clusters(self) -> pd.DataFrame:
        return self.frame("clusters", "cluster")

    @cached_property
    def maps(self) -> list[CorrectedMap]:
        maps = []
        for node in filter(self.__contains__, CORRECTED_MAPS):
            dimension = NODES[node]["p_fwer"].dims[0]
            of_node = self.clusters[self.clusters["analysis"] == node]
            for index, label in enumerate(labels(self[node][dimension])):
                data = self[node].isel({dimension: index})
                rows = of_node[of_node["map"] == label]
                maps.append(CorrectedMap(node, dimension, label, data, rows))
        return maps

    def in_clusters(self, one_map: CorrectedMap) -> np.ndarray:
        """Flag the voxels of the map's rows in the cluster table."""
        # Imported here: the terminal's findings need no SciPy.
        from pftools.inference.clusters import cluster_members

        peaks = one_map.clusters["peak_voxel"].to_numpy(dtype=int)
        return cluster_members(one_map.p < self.alpha, peaks, self.space)

    def stimulus_locked(self, group: str) -> np.ndarray:
        """Flag the voxels that pass the ISC test in this one group."""
        return self["isc"]["q"].sel(group=group).values < self.statistics["selection_q"]
