"""The maps and tables of a perspective study."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pftools.report.map_files import bids_label, write_map
from pftools.report.maps import file_labels
from pftools.report.perspective.reading import Results
from pftools.report.reading import labels
from pftools.report.tables import write_tsv
from pftools_schema.perspective import CORRECTED_MAPS


@dataclass(frozen=True)
class _Export:
    analysis: str
    dimension: str
    label: str
    layers: dict[str, np.ndarray]  # the statistic first
    survives: np.ndarray


def write_maps(results: Results, folder: Path) -> None:
    """Write every map, and `index.tsv`, which gives each file's analysis and true label."""
    exports = list(_exports(results))
    names = file_labels([export.label for export in exports])
    index = []
    for export in exports:
        stem = f"{export.dimension}-{names[export.label]}_analysis-{bids_label(export.analysis)}"
        files = write_map(results.space, export.layers, folder, stem, export.survives)
        index += [(file, export.analysis, export.label, holds) for file, holds in files.items()]
    columns = ["file", "analysis", "map", "holds"]
    write_tsv(pd.DataFrame(index, columns=columns), folder / "index.tsv")


def study_tables(results: Results) -> dict[str, pd.DataFrame]:
    """Every table that the results can fill, by file name. Users' labels are never headers."""
    tables = {"clusters": results.clusters, "subjects": results.frame("subjects", "subject")}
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
    for group in labels(results["isc"]["group"]):
        node = results["isc"].sel(group=group)
        layers = {name: node[name].values for name in ("isc", "p", "q")}
        yield _Export("isc", "group", group, layers, results.selected)
    for each in results.maps:
        names = [CORRECTED_MAPS[each.node], "p_fwer", "null_mean"]
        layers = {name: each.data[name].values for name in names if name in each.data}
        yield _Export(each.node, each.dimension, each.label, layers, results.in_clusters(each))


def _long_form(results: Results, node: str, variable: str) -> pd.DataFrame:
    array = results[node][variable]
    axes = [
        range(size) if dimension == "segment" else labels(array[dimension])
        for dimension, size in array.sizes.items()
    ]
    index = pd.MultiIndex.from_product(axes, names=array.dims)
    return pd.DataFrame({variable: array.values.ravel()}, index=index).reset_index()
