"""How far a failed run came."""

import xarray as xr

from pftools.report.findings import Findings
from pftools.report.wording import count


def summarise(results: xr.DataTree) -> Findings:
    stages = count(len(results.attrs["provenance"]["timings"]), "stage")
    return Findings(
        [f"{stages} had finished. They are cached, so running the study again resumes after them."],
        [f"The run stopped with {results.attrs['failure']}"],
    )
