"""Everything a user keeps besides the store: findings, maps, tables, figures and the report.

Each kind of study has a folder here, with `findings.summarise(results)` and
`sections.contents(results, maps_folder)`. Plotting libraries load only when a report is written.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xarray as xr

from pftools.errors import InputError
from pftools.report.findings import Findings
from pftools.report.overview import write_overview
from pftools.report.tables import write_tsv

if TYPE_CHECKING:
    from pftools.report.page import Contents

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
    from pftools.report.rendering import key_pictures, named_pictures, render_page, write_figures

    findings = summarise(results)
    for name in ("figures", "maps", "tables"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    tables, sections = report_sections(results, folder / "maps")
    sections = with_closing_sections(results.attrs, named_pictures(sections))
    describe_dataset(results.attrs, folder / "maps")
    for name, table in tables.items():
        write_tsv(table, folder / "tables" / f"{name}.tsv")
    write_figures(sections, folder / "figures")
    write_overview(folder, findings, results.attrs["synthetic"], tables, key_pictures(sections))
    page = render_page(results.attrs, findings, sections)
    (folder / "report.html").write_text(page, encoding="utf-8")


def report_sections(results: xr.DataTree, maps: Path) -> Contents:
    """The tables and the sections. The maps are written on the way."""
    parts = [module.contents(results, maps) for module in _modules(results, "sections")]
    return (
        {name: table for tables, _ in parts for name, table in tables.items()},
        [section for _, sections in parts for section in sections],
    )


def _modules(results: xr.DataTree, name: str) -> list[Any]:
    """The module of this name in each folder that has a share in the report."""
    kind = results.attrs["kind"]
    if kind not in _KINDS:
        raise InputError(f"There is no report of the kind {kind!r}. Name the output of a study.")
    if "failure" in results.attrs:  # only a perspective study can be shown node by node
        folders = ["unfinished", *([kind] if "story" in results.children else [])]
    else:
        folders = [kind, *(["questions"] if "questions" in results.children else [])]
    return [import_module(f"pftools.report.{folder}.{name}") for folder in folders]
