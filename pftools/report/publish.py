"""Everything a user keeps besides the store: findings, maps, tables and the report.

Each kind of study fills them. Plotting libraries load only when a report is written.
"""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import xarray as xr

from pftools.errors import InputError
from pftools.report import findings
from pftools.report.encoding import findings as encoding_findings
from pftools.report.tables import study_tables, write_tsv

if TYPE_CHECKING:
    from pftools.report.page import Section

Contents = tuple[dict[str, pd.DataFrame], list["Section"]]


def summarise(results: xr.DataTree) -> findings.Findings:
    return _KINDS[_kind_of(results)][0](results)


def write_outputs(results: xr.DataTree, folder: Path) -> None:
    """Write `maps/`, `tables/` and `report.html` into `folder`."""
    from pftools.report.page import render_page

    write_maps = _KINDS[_kind_of(results)][1]
    for name in ("maps", "tables"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    tables, sections = write_maps(results, folder / "maps")
    for name, table in tables.items():
        write_tsv(table, folder / "tables" / f"{name}.tsv")
    page = render_page(results.attrs, summarise(results), sections)
    (folder / "report.html").write_text(page, encoding="utf-8")


def _perspective(results: xr.DataTree, maps: Path) -> Contents:
    from pftools.report.maps import write_maps
    from pftools.report.reading import Results
    from pftools.report.sections import perspective_sections

    study = Results(results)
    write_maps(study, maps)
    return study_tables(study), perspective_sections(study)


def _encoding(results: xr.DataTree, maps: Path) -> Contents:
    from pftools.report.encoding.exports import encoding_tables, write_maps
    from pftools.report.encoding.reading import read_subjects
    from pftools.report.encoding.sections import encoding_sections

    subjects = read_subjects(results)
    write_maps(subjects, maps)
    return encoding_tables(subjects), encoding_sections(results.attrs, subjects)


# By kind: what words its findings, and what writes its maps and returns its tables and sections.
_KINDS = {
    "perspective": (findings.summarise, _perspective),
    "encoding": (encoding_findings.summarise, _encoding),
}


def _kind_of(results: xr.DataTree) -> str:
    kind = results.attrs["kind"]
    if kind not in _KINDS:
        raise InputError(f"There is no report of the kind {kind!r}. Name the output of a study.")
    return str(kind)
