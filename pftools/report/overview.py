"""`overview.json`: a study at a glance, for a terminal or a UI. Quick to import and to read."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pftools.inputs.locations import as_path
from pftools.store import objects

if TYPE_CHECKING:
    import pandas as pd

    from pftools.report.findings import Findings
    from pftools.report.pictures import Picture

OVERVIEW_NAME = "overview.json"
_MAIN_TABLES = ("accuracy", "clusters", "ratings", "scores", "comparisons")
_MOST_ROWS = 50


@dataclass(frozen=True)
class Overview:
    """All text is plain: escape it for wherever it is shown."""

    statements: list[str]
    cautions: list[str]
    synthetic: bool
    tables: dict[str, list[dict[str, Any]]]  # rows, by the table's name
    pictures: dict[str, bytes]  # PNG, by caption


def write_overview(
    folder: Path,
    findings: Findings,
    synthetic: bool,
    tables: Mapping[str, pd.DataFrame],
    key_pictures: Sequence[Picture],
) -> None:
    main = {name: tables[name].head(_MOST_ROWS) for name in _MAIN_TABLES if name in tables}
    overview = {
        "statements": findings.statements,
        "cautions": findings.cautions,
        "synthetic": synthetic,
        "tables": {
            name: json.loads(table.to_json(orient="records", double_precision=6))
            for name, table in main.items()
            if not table.empty
        },
        "pictures": {},
    }
    if picture := next((one for one in key_pictures if one.suffix == "png"), None):
        overview["pictures"] = {picture.caption: "figures/overview.png"}
        (folder / "figures/overview.png").write_bytes(picture.thumbnail())
    (folder / OVERVIEW_NAME).write_text(json.dumps(overview, indent=1), encoding="utf-8")


def read_overview(output: str | Path) -> Overview:
    folder = as_path(output)
    stored = json.loads(objects.read(folder / OVERVIEW_NAME))
    pictures = {text: objects.read(folder / name) for text, name in stored["pictures"].items()}
    return Overview(**stored | {"pictures": pictures})
