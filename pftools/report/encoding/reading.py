"""One person's stored results, in the shapes that findings, tables and plots share."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from pftools.encoding.datasets.regions import reverse_axes
from pftools.report.reading import labels
from pftools.spaces import ParcelSpace, Space, VolumeSpace, restore_space

EVERYWHERE = "all voxels"


@dataclass(frozen=True, eq=False)
class SubjectResults:
    name: str
    node: xr.Dataset
    space: Space
    alpha: float

    @property
    def unit(self) -> str:
        return "column" if isinstance(self.space, ParcelSpace) else "voxel"

    def names(self, dimension: str) -> list[str]:
        return labels(self.node[dimension]) if dimension in self.node.coords else []

    @cached_property
    def regions(self) -> dict[str, np.ndarray]:
        """The analysed voxels of the whole space, and of each region."""
        analysed = self.node["r"].notnull().any("features").values
        own = {roi: self.node["in_roi"].sel(roi=roi).values for roi in self.names("roi")}
        return {name: flags & analysed for name, flags in ({EVERYWHERE: analysed} | own).items()}

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row per model and region."""
        rows = []
        for name, region, maps in self._by_region("features"):
            means = ("r", "r2", "r_normalised", "cv_r2")
            rows.append(
                {"features": name, "region": region, "voxels": maps.sizes["voxel"]}
                | {f"mean_{key}": _mean(maps[key]) for key in means if key in maps}
                | {"max_r": pd.Series(maps["r"].values).max()}
                | {"significant": int((maps["q"] < self.alpha).sum())}
                | {"significant_fwer": int((maps["p_fwer"] < self.alpha).sum())}
            )
        return pd.DataFrame(rows)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        rows = []
        for name, region, maps in self._by_region("comparison"):
            passed = maps["difference"].values[maps["difference_q"].values < self.alpha]
            rows.append(
                {
                    "comparison": name,
                    "region": region,
                    "mean_difference": _mean(maps["difference"]),
                    "p": maps["mean_difference_p"].item() if region == EVERYWHERE else np.nan,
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

    def _by_region(self, dimension: str) -> Iterator[tuple[str, str, xr.Dataset]]:
        for at, name in enumerate(self.names(dimension)):
            for region, flags in self.regions.items():
                yield name, region, self.node.isel({dimension: at, "voxel": flags})


def read_subjects(results: xr.DataTree) -> list[SubjectResults]:
    """In the order and on the grid of each person's own files."""
    alpha, subjects = results.attrs["study"]["statistics"]["alpha"], []
    for name, child in sorted(results["encoding"].children.items()):
        node, space = child.to_dataset(), restore_space(results[f"space/{name}"].to_dataset())
        if node.attrs["axes_reversed"] and isinstance(space, VolumeSpace):
            places = np.zeros(space.mask.shape, int)
            places[space.mask] = np.arange(space.size)
            space = reverse_axes(space)
            node = node.isel(voxel=places.T[space.mask])
        subjects.append(SubjectResults(name, node, space, alpha))
    return subjects


def _mean(values: xr.DataArray) -> float:
    return float(pd.Series(values.values, dtype=float).mean())
