"""Everything a user keeps besides the store: maps, tables and the report."""

from pathlib import Path

import xarray as xr

from pftools.report.findings import summarise
from pftools.report.maps import write_maps
from pftools.report.page import render_page
from pftools.report.reading import Results
from pftools.report.sections import perspective_sections
from pftools.report.tables import study_tables, write_tsv


def write_outputs(results: xr.DataTree, folder: Path) -> None:
    """Write `maps/`, `tables/` and `report.html` into `folder`."""
    study = Results(results)
    for name in ("maps", "tables"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    write_maps(study, folder / "maps")
    for name, table in study_tables(study).items():
        write_tsv(table, folder / "tables" / f"{name}.tsv")
    page = render_page(results.attrs, summarise(results), perspective_sections(study))
    (folder / "report.html").write_text(page, encoding="utf-8")
