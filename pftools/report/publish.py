"""Everything a user keeps besides the store: findings, maps, tables, figures and the report.

Each kind of study has a folder here, with `findings.summarise(results)` and
`sections.contents(results, maps_folder)`. Plotting libraries load only when a report is written.
"""

from importlib import import_module
from pathlib import Path
from typing import Any

import xarray as xr

from pftools.errors import InputError
from pftools.report.findings import Findings
from pftools.report.overview import write_overview
from pftools.report.tables import write_tsv

_KINDS = ("perspective", "encoding", "decoding")


def summarise(results: xr.DataTree) -> Findings:
    parts = [module.summarise(results) for module in _modules(results, "findings")]
    return Findings(
        [sentence for part in parts for sentence in part.statements],
        [sentence for part in parts for sentence in part.cautions],
    )


def write_outputs(results: xr.DataTree, folder: Path) -> None:
    """Write `report.html`, `overview.json`, `figures/`, `maps/` and `tables/` into `folder`."""
    from pftools.report.maps import describe_dataset
    from pftools.report.methods import with_closing_sections
    from pftools.report.rendering import export_figures, key_picture, render_page

    findings, tables, sections = summarise(results), {}, []
    for name in ("figures", "maps", "tables"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for module in _modules(results, "sections"):
        more_tables, more_sections = module.contents(results, folder / "maps")
        tables |= more_tables
        sections += more_sections
    describe_dataset(results.attrs, folder / "maps")
    for name, table in tables.items():
        write_tsv(table, folder / "tables" / f"{name}.tsv")
    sections = export_figures(with_closing_sections(results.attrs, sections), folder / "figures")
    write_overview(folder, findings, results.attrs["synthetic"], tables, key_picture(sections))
    page = render_page(results.attrs, findings, sections)
    (folder / "report.html").write_text(page, encoding="utf-8")


def _modules(results: xr.DataTree, name: str) -> list[Any]:
    """The module of this name in each folder that has a share in the report."""
    kind = results.attrs["kind"]
    if kind not in _KINDS:
        raise InputError(f"There is no report of the kind {kind!r}. Name the output of a study.")
    folders = [kind, *(["questions"] if "questions" in results.children else [])]
    return [import_module(f"pftools.report.{folder}.{name}") for folder in folders]
