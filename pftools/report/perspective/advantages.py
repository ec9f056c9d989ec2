"""The study's pair against each control, as a table."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pftools.report.perspective.reading import Results

_COLUMNS = ["control", "analysis", "of_study", "of_control", "advantage", "p"]
_COUNTS = ["better", "better_in_study", "found_by_study"]  # of voxels, so not for the ratings


def advantage_table(results: Results) -> pd.DataFrame:
    """A row per control and analysis. A map is described where its advantage is largest."""
    table = pd.DataFrame(_rows(results), columns=[*_COLUMNS, *_COUNTS])
    return table.astype(dict.fromkeys(_COUNTS, "Int64"))


def _rows(results: Results) -> Iterator[dict[str, Any]]:
    maps = {(each.node, each.label): each for each in results.maps}
    for control in dict.fromkeys(each.label for each in results.advantages):
        own = results["advantage"].sel(pair=control)
        pairs = own["study_pair"].item(), control
        for each in results.advantages:
            if each.label == control and each.analysed:
                study, other = (maps[each.node, pair] for pair in pairs)
                yield {
                    "control": control,
                    "analysis": each.analysis.title,
                    "of_study": study.values[each.best_voxel],
                    "of_control": other.values[each.best_voxel],
                    "advantage": each.values[each.best_voxel],
                    "p": each.p[each.best_voxel],
                    "better": each.survivors.sum(),
                    "better_in_study": (each.survivors & study.survivors).sum(),
                    "found_by_study": study.survivors.sum(),
                }
        if "ratings_p" in own and own["ratings_p"].notnull():
            first, second = results["ratings"]["partial_r"].sel(pair=list(pairs)).values
            yield {
                "control": control,
                "analysis": "Ratings",
                "of_study": first,
                "of_control": second,
                "advantage": own["ratings_r"].item(),
                "p": own["ratings_p"].item(),
            }
