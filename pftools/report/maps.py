"""Maps as files: NIfTI for volumes, a table for regions."""

import itertools
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pftools.report.reading import Results, labels
from pftools.report.tables import write_tsv
from pftools.spaces import ParcelSpace, VolumeSpace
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
        stem = f"{export.dimension}-{names[export.label]}_analysis-{_entity(export.analysis)}"
        if isinstance(results.space, VolumeSpace):
            files = _write_images(export, results.space, folder, stem)
        elif isinstance(results.space, ParcelSpace):
            files = _write_regions(export, results.space, folder, stem)
        else:
            raise TypeError(f"Maps of a {type(results.space).__name__} cannot be exported.")
        index += [(file, export.analysis, export.label, holds) for file, holds in files.items()]
    columns = ["file", "analysis", "map", "holds"]
    write_tsv(pd.DataFrame(index, columns=columns), folder / "index.tsv")


def file_labels(texts: list[str]) -> dict[str, str]:
    """A BIDS label for each text, distinct even on a file system that ignores case."""
    names: dict[str, str] = {}
    for text in dict.fromkeys(texts):
        taken = {name.lower() for name in names.values()}
        plain = _entity(text)[:_LONGEST_LABEL] or "unnamed"
        candidates = itertools.chain([plain], (f"{plain}{n}" for n in itertools.count(2)))
        names[text] = next(name for name in candidates if name.lower() not in taken)
    return names


def _entity(text: str) -> str:
    unaccented = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    words = re.findall("[A-Za-z0-9]+", unaccented)
    return "".join(words[:1] + [word[0].upper() + word[1:] for word in words[1:]])


def _exports(results: Results) -> Iterator[_Export]:
    for group in labels(results["isc"]["group"]):
        node = results["isc"].sel(group=group)
        layers = {name: node[name].values for name in ("isc", "p", "q")}
        yield _Export("isc", "group", group, layers, results.selected)
    for each in results.maps:
        names = [CORRECTED_MAPS[each.node], "p_fwer", "null_mean"]
        layers = {name: each.data[name].values for name in names if name in each.data}
        yield _Export(each.node, each.dimension, each.label, layers, results.in_clusters(each))


def _write_images(export: _Export, space: VolumeSpace, folder: Path, stem: str) -> dict[str, str]:
    files = {}
    for name, values in export.layers.items():
        file = f"{stem}_stat-{_entity(name)}_statmap.nii.gz"
        space.to_image(values).to_filename(folder / file)
        files[file] = name
    # Zero rather than NaN, which is what viewers draw as transparent.
    name, values = next(iter(export.layers.items()))
    file = f"{stem}_stat-{_entity(name)}_desc-thresholded_statmap.nii.gz"
    space.to_image(np.where(export.survives, values, 0), fill=0).to_filename(folder / file)
    return files | {file: f"{name}, thresholded"}


def _write_regions(export: _Export, space: ParcelSpace, folder: Path, stem: str) -> dict[str, str]:
    file = f"{stem}_statmap.tsv"
    columns = {"region": list(space.names), **export.layers, "significant": export.survives}
    write_tsv(pd.DataFrame(columns), folder / file)
    return {file: ", ".join(export.layers)}
