"""The stages that finished, and a summary of the numbers that they stored."""

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from pftools.report.page import Block, Columns, Contents, Section, table_of

_figure = "{:.3g}".format
_COLUMNS: Columns = {
    "variable": ("Result", str),
    "meaning": ("Meaning", str),
    "values": ("Values", "{:,}".format),
    "lowest": ("Lowest", _figure),
    "median": ("Median", _figure),
    "highest": ("Highest", _figure),
}


def contents(results: xr.DataTree, maps: Path) -> Contents:
    stages = [step["title"] for step in results.attrs["provenance"]["timings"]]
    blocks = [Block("Stages", items=stages, folded=len(stages) > 12)]
    summary = pd.DataFrame(
        (f"{node.relative_to(results)}/{name}", values.attrs["long_name"], *_spread(finite))
        for node in results.leaves
        for name, values in node.data_vars.items()
        if values.dtype.kind == "f" and (finite := values.values[np.isfinite(values.values)]).size
    )
    if summary.empty:
        return {}, [Section("What finished", blocks=blocks)]
    summary.columns = list(_COLUMNS)
    caption = "unfinished/results.zarr holds these in full."
    table = table_of(summary, _COLUMNS, 2, caption)
    blocks.append(Block("Stored results", table=table, folded="story" in results.children))
    return {"finished": summary}, [Section("What finished", blocks=blocks)]


def _spread(values: np.ndarray) -> tuple[int, float, float, float]:
    return values.size, values.min(), float(np.median(values)), values.max()
