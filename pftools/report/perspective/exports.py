"""The maps and tables of a perspective study."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from pftools.report.map_files import bids_label, write_map
from pftools.report.maps import file_labels
from pftools.report.perspective.advantages import advantage_table
from pftools.report.perspective.reading import Results
from pftools.report.reading import labels
from pftools.report.tables import write_tsv
from pftools_schema.perspective import statistic_of


@dataclass(frozen=True)
class _Export:
    analysis: str
    dimension: str
    label: str
    layers: dict[str, xr.DataArray]  # the statistic first
    survives: np.ndarray
    about: dict[str, str]


def write_maps(results: Results, folder: Path) -> None:
    """Write every map, and `index.tsv`, which gives each file's analysis and true label."""
    exports = list(_exports(results))
    names = file_labels([export.label for export in exports])
    index = []
    for each in exports:
        stem = f"{each.dimension}-{names[each.label]}_analysis-{bids_label(each.analysis)}"
        files = write_map(results.space, each.layers, folder, stem, each.survives, each.about)
        index += [(file, each.analysis, each.label, holds) for file, holds in files.items()]
    columns = ["file", "analysis", "map", "holds"]
    write_tsv(pd.DataFrame(index, columns=columns), folder / "index.tsv")


def study_tables(results: Results) -> dict[str, pd.DataFrame]:
    """Every table that the results can fill, by file name. Users' labels are never headers."""
    tables = {"clusters": results.clusters, "subjects": results.listeners.reset_index()}
    if results.assignments is not None:
        shares = results.assignments[0].rename_axis(index="subject", columns="assigned_group")
        tables["assignments"] = shares.stack().rename("share").reset_index()
    if "advantage" in results:
        tables["controls"] = advantage_table(results)
    if "regional" in results:
        sites = results.frame("regional", "site").rename_axis("site").reset_index()
        for name in ("neural_distance", "cross_correlation"):
            tables[f"regional_{name}"] = sites.merge(_long_form(results, "regional", name))
    if "finetuning" in results:
        accuracy = _long_form(results, "finetuning", "accuracy")
        tables["accuracy"] = accuracy.merge(results.frame("finetuning", "task"), on="task")
    if "search" in results:
        tables["search"] = results.frame("search", "trial")
    if "robustness" in results:
        summary = results["robustness"].drop_dims("voxel")
        tables["robustness"] = summary.to_dataframe(["check", "map"]).reset_index()
    if "distance" in results:
        story = results.frame("story", "segment").assign(segment=lambda rows: np.arange(len(rows)))
        distances = _long_form(results, "distance", "model_distance")
        tables["model_distances"] = distances.merge(story, on="segment")
    if "ratings" in results:
        agreement = results["ratings"]["cronbach_alpha"].item()
        tables["ratings"] = results.frame("ratings", "pair").assign(cronbach_alpha=agreement)
    return tables


def _exports(results: Results) -> Iterator[_Export]:
    rule = f"q < {results.statistics['selection_q']:g} in every group"
    for group in results.group_sizes:
        layers = {name: results["isc"][name].sel(group=group) for name in ("isc", "p", "q")}
        about = {"Description": f"ISC, {group}", "Threshold": rule}
        yield _Export("isc", "group", group, layers, results.selected, about)
    for each in (*results.maps, *results.advantages):
        names = [statistic_of(each.node), "p_fwer", "null_mean"]
        layers = {name: each.data[name] for name in names if name in each.data}
        rule = f"family-wise p < {results.alpha:g}"
        if not each.is_advantage and not results.has_regions:
            rule += f", in clusters of {results.smallest_cluster} or more"
        analysis = f"{each.node}{'_advantage' * each.is_advantage}"
        about = {"Description": each.title, "Threshold": rule}
        if each.analysed or not each.is_advantage:
            yield _Export(analysis, each.dimension, each.label, layers, each.survivors, about)


def _long_form(results: Results, node: str, variable: str) -> pd.DataFrame:
    array = results[node][variable]
    axes = [
        array[name].values if name in ("segment", "site", "lag") else labels(array[name])
        for name in array.dims
    ]
    index = pd.MultiIndex.from_product(axes, names=array.dims)
    return pd.DataFrame({variable: array.values.ravel()}, index=index).reset_index()
