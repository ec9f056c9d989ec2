"""One person's stored results, in the shapes that findings, tables and plots share."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pftools.encoding.datasets.regions import reverse_axes, reversed_order
from pftools.report.reading import UNITS, labels
from pftools.spaces import ParcelSpace, Space, VolumeSpace, restore_space

EVERYWHERE = "all voxels"
SHOWN_PARCELS = 10
_MOST_PARCELS = 2000  # a wider table holds voxels, which are no regions


@dataclass(frozen=True, eq=False)
class SubjectResults:
    name: str
    node: xr.Dataset
    space: Space
    alpha: float

    @property
    def unit(self) -> str:
        return UNITS[self.space.kind] if self.has_places else "column"

    def names(self, dimension: str) -> list[str]:
        return labels(self.node[dimension]) if dimension in self.node.coords else []

    @property
    def has_places(self) -> bool:
        space = self.space
        is_matrix = isinstance(space, ParcelSpace) and space.file_format == "hdf5"
        return not is_matrix and not (isinstance(space, ParcelSpace) and space.size > _MOST_PARCELS)

    @cached_property
    def regions(self) -> dict[str, np.ndarray]:
        """The numbers of the analysed voxels: of all, of the user's regions, and of an atlas's."""
        analysed = np.flatnonzero(self.node["r"].notnull().any("features").values)
        regions = {EVERYWHERE: analysed}
        for roi in self.names("roi"):
            regions[roi] = analysed[self.node["in_roi"].sel(roi=roi).values[analysed]]
        if self.has_places:
            named = pd.Series(analysed).groupby(self.space.region_names[analysed].astype(object))
            regions |= {name: own.values for name, own in named if name and name not in regions}
        return regions

    @cached_property
    def shown_regions(self) -> list[str]:
        """An atlas has too many for a page, so only those that some model predicts best."""
        own = [EVERYWHERE, *self.names("roi")]
        best = self.scores.groupby("region")["mean_r"].max().drop(own)
        return [*own, *best.nlargest(SHOWN_PARCELS).index]

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row per model and region."""
        rows = []
        for name, region, maps in self._by_region("features"):
            means = ("r", "r2", "r_normalised", "cv_r2")
            rows.append(
                {"features": name, "region": region, "voxels": len(maps["r"])}
                | {f"mean_{key}": _mean(maps[key]) for key in means if key in maps}
                | {"max_r": np.fmax.reduce(maps["r"], initial=np.nan)}
                | {"significant": int((maps["q"] < self.alpha).sum())}
                | {"significant_fwer": int((maps["p_fwer"] < self.alpha).sum())}
            )
        return pd.DataFrame(rows)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        rows = []
        for name, region, maps in self._by_region("comparison"):
            passed = maps["difference"][maps["difference_q"] < self.alpha]
            p = np.nan
            if region == EVERYWHERE:
                p = self.node["mean_difference_p"].sel(comparison=name).item()
            rows.append(
                {
                    "comparison": name,
                    "region": region,
                    "mean_difference": _mean(maps["difference"]),
                    "p": p,
                    "first_better": int((passed > 0).sum()),
                    "second_better": int((passed < 0).sum()),
                }
            )
        return pd.DataFrame(rows)

    @cached_property
    def variance(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"part": name, "region": region, "mean_r2": _mean(maps["variance"])}
            for name, region, maps in self._by_region("part")
        )

    @cached_property
    def layers(self) -> pd.DataFrame:
        if "layer_cv_r2" not in self.node:
            return pd.DataFrame()
        table = self.node[["layer_cv_r2", "chosen_layer"]].to_dataframe(["features", "layer"])
        table = table.dropna().reset_index().rename(columns={"layer_cv_r2": "mean_cv_r2"})
        return table.assign(chosen=table.pop("chosen_layer") == table["layer"])

    def _by_region(self, dimension: str) -> Iterator[tuple[str, str, dict[Any, np.ndarray]]]:
        maps = {
            key: each.values for key, each in self.node.items() if each.dims == (dimension, "voxel")
        }
        for at, name in enumerate(self.names(dimension)):
            for region, voxels in self.regions.items():
                yield name, region, {key: values[at, voxels] for key, values in maps.items()}


def read_subjects(results: xr.DataTree) -> list[SubjectResults]:
    """In the order and on the grid of each person's own files."""
    alpha, subjects = results.attrs["study"]["statistics"]["alpha"], []
    for name, child in sorted(results["encoding"].children.items()):
        node, space = child.to_dataset(), restore_space(results[f"space/{name}"].to_dataset())
        if node.attrs["axes_reversed"] and isinstance(space, VolumeSpace):
            node, space = node.isel(voxel=reversed_order(space)), reverse_axes(space)
        subjects.append(SubjectResults(name, node, space, alpha))
    return subjects


def _mean(values: np.ndarray) -> float:
    present = values[~np.isnan(values)]
    return float(present.mean(dtype=float)) if len(present) else np.nan
