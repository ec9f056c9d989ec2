"""The tables of a study, and how any table is written as TSV."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from pftools.report.reading import Results, labels
from pftools.report.wording import MISSING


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


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    safe = table.copy()
    for column in table.select_dtypes(exclude=["number", "bool"]):
        safe[column] = table[column].map(_as_plain_text)
    safe.to_csv(path, sep="\t", index=False, na_rep=MISSING, lineterminator="\n")


def _as_plain_text(text: str) -> str:
    """One line that a spreadsheet will not run as a formula."""
    line = re.sub(r"[\s\x00-\x1f]+", " ", text).strip()
    return f"'{line}" if line.startswith(("=", "+", "-", "@")) else line


def _long_form(results: Results, node: str, variable: str) -> pd.DataFrame:
    array = results[node][variable]
    axes = [
        range(size) if dimension == "segment" else labels(array[dimension])
        for dimension, size in array.sizes.items()
    ]
    index = pd.MultiIndex.from_product(axes, names=array.dims)
    return pd.DataFrame({variable: array.values.ravel()}, index=index).reset_index()
