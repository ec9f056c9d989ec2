"""The maps of a perspective study, and their index."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pftools.report.map_files import bids_label, write_map
from pftools.report.reading import Results, labels
from pftools.report.tables import write_tsv
from pftools_schema.perspective import CORRECTED_MAPS

_LONGEST_LABEL = 48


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


def file_labels(texts: list[str]) -> dict[str, str]:
    """A BIDS label for each text, distinct even on a file system that ignores case."""
    names: dict[str, str] = {}
    for text in dict.fromkeys(texts):
        taken = {name.lower() for name in names.values()}
        plain = bids_label(text)[:_LONGEST_LABEL] or "unnamed"
        candidates = itertools.chain([plain], (f"{plain}{n}" for n in itertools.count(2)))
        names[text] = next(name for name in candidates if name.lower() not in taken)
    return names


def _exports(results: Results) -> Iterator[_Export]:
    for group in labels(results["isc"]["group"]):
        node = results["isc"].sel(group=group)
        layers = {name: node[name].values for name in ("isc", "p", "q")}
        yield _Export("isc", "group", group, layers, results.selected)
    for each in results.maps:
        names = [CORRECTED_MAPS[each.node], "p_fwer", "null_mean"]
        layers = {name: each.data[name].values for name in names if name in each.data}
        yield _Export(each.node, each.dimension, each.label, layers, results.in_clusters(each))
