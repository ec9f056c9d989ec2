"""Stored results, in the shapes that findings, tables and plots share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pftools.inference.clusters import Geometry, geometry_of
from pftools.perspective.analyses import ANALYSES
from pftools.perspective.analyses.base import Analysis
from pftools.report.reading import UNITS, labels
from pftools.report.wording import number, percent, position
from pftools.spaces import ParcelSpace, Space, restore_space
from pftools_schema.perspective import statistic_of
from pftools_schema.variables import NODES

_ADVANTAGES = {"contrast": "t of the difference", "distance": "difference in r"}


@dataclass(frozen=True)
class CorrectedMap:
    """One group's or one pair's map in an analysis with family-wise correction."""

    node: str
    dimension: str  # `group` or `pair`
    label: str
    data: xr.Dataset
    clusters: pd.DataFrame
    survivors: np.ndarray  # flags the voxels of those clusters
    is_advantage: bool = False  # the study's map less this control's; it has no clusters

    @property
    def analysis(self) -> Analysis:
        return ANALYSES[self.node]

    @property
    def title(self) -> str:
        return f"{self.analysis.title}, {'advantage over ' * self.is_advantage}{self.label}"

    @property
    def statistic(self) -> str:
        return _ADVANTAGES[self.node] if self.is_advantage else self.analysis.statistic

    def format(self, value: float) -> str:
        return percent(value) if self.analysis.as_percent else number(value)

    @property
    def is_control(self) -> bool:
        return self.is_advantage or ("role" in self.data and self.data["role"].item() == "control")

    @property
    def values(self) -> np.ndarray:
        return self.data[statistic_of(self.node)].values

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
    """A results tree, read once into memory node by node. A failed run's may lack any analysis."""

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
        columns = {dimension: labels(data[dimension])} if dimension in data.coords else {}
        return pd.DataFrame(
            columns
            | {
                name: labels(data[name]) if each.dtype == "str" else data[name].values
                for name, each in NODES[node].items()
                if each.dims == (dimension,) and name in data
            }
        )

    @cached_property
    def space(self) -> Space:
        return restore_space(self["space"])

    @cached_property
    def geometry(self) -> Geometry:
        return geometry_of(self.space)

    @property
    def has_regions(self) -> bool:
        return isinstance(self.space, ParcelSpace)

    @property
    def unit(self) -> str:
        return UNITS[self.space.kind]

    def place_of(self, voxel: int) -> str:
        """Its region and its coordinates, as far as it has them."""
        region, coordinates = self.geometry.regions[voxel], self.geometry.coordinates[voxel]
        return str(region) if self.has_regions else f"{region} {position(*coordinates)} mm".strip()

    @cached_property
    def extent_units(self) -> np.ndarray:
        """For each voxel, the unit in which its cluster is measured."""
        return np.where(self.geometry.on_surface, "mm²", "mm³")

    @cached_property
    def smallest_cluster(self) -> str:
        """The size below which clusters are dropped, with its unit."""
        options = {"mm²": "cluster_area", "mm³": "cluster_extent"}
        units = np.unique(self.extent_units)
        return " or ".join(f"{self.statistics[options[unit]]:g} {unit}" for unit in units)

    @property
    def seconds(self) -> np.ndarray:
        """The middle of each segment."""
        return (self["story"]["onset"].values + self["story"]["offset"].values) / 2

    @property
    def selected(self) -> np.ndarray:
        return self["isc"]["selected"].values

    @property
    def selection_permutations(self) -> int:
        """The most that any voxel's ISC test drew."""
        return int(self["isc"]["permutations"].max())

    @cached_property
    def listeners(self) -> pd.DataFrame:
        """Everybody, by group, with their data's quality."""
        table = self.frame("subjects", "subject").set_index("subject")
        if "quality" in self:
            table = table.join(self.frame("quality", "subject").set_index("subject"))
        groups = labels(self["isc"]["group"]) if "isc" in self else sorted(set(table["membership"]))
        return table.sort_values("membership", key=lambda own: own.map(groups.index), kind="stable")

    @cached_property
    def group_sizes(self) -> dict[str, int]:
        sizes = self.listeners.groupby("membership")["included"].sum()
        return {group: int(sizes[group]) for group in labels(self["isc"]["group"])}

    @cached_property
    def assignments(self) -> tuple[pd.DataFrame, bool] | None:
        """The share of voxels in which each listener was given each group, by the study's models.

        The flag says whether those are the voxels of its clusters; if not, they are all selected.
        """
        own = next((each for each in self.maps if each.node == "classification"), None)
        if own is None or not own.analysed:
            return None
        found = bool(own.survivors.any())
        predicted = own.data["predicted"].values[:, own.survivors if found else self.selected]
        counts = {group: (predicted == at).sum(axis=1) for at, group in enumerate(self.group_sizes)}
        table = pd.DataFrame(counts, labels(own.data["subject"]))
        table = table.loc[self.listeners.index.intersection(table.index, sort=False)]
        return table.div(table.sum(axis=1), axis=0), found

    @cached_property
    def clusters(self) -> pd.DataFrame:
        return self.frame("clusters", "cluster")

    @cached_property
    def maps(self) -> list[CorrectedMap]:
        maps = []
        for node in filter(self.__contains__, ANALYSES):
            dimension = str(self[node]["p_fwer"].dims[0])
            of_node = self.clusters[self.clusters["analysis"] == node]
            for index, label in enumerate(labels(self[node][dimension])):
                data, rows = self[node].isel({dimension: index}), of_node[of_node["map"] == label]
                numbers = self.geometry.components(data["p_fwer"].values < self.alpha)
                kept = np.isin(numbers, numbers[rows["peak_voxel"].to_numpy(dtype=int)])
                maps.append(CorrectedMap(node, dimension, label, data, rows, kept))
        return maps

    @cached_property
    def advantages(self) -> list[CorrectedMap]:
        maps = []
        for label in labels(self["advantage"]["pair"]) if "advantage" in self else []:
            own = self["advantage"].sel(pair=label)
            for node in _ADVANTAGES:
                name = statistic_of(node)
                kept = [str(each) for each in own if str(each).partition("_")[0] == name]
                data = xr.Dataset({each.removeprefix(f"{name}_"): own[each] for each in kept})
                data["study_pair"], passed = own["study_pair"], data["p_fwer"].values < self.alpha
                maps.append(
                    CorrectedMap(node, "pair", label, data, self.clusters[:0], passed, True)
                )
        return maps
