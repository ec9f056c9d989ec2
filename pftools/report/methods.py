"""The end of every report: the methods with their references, and the provenance."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pftools.report.page import Block, Section, Table
from pftools.report.references import REFERENCES
from pftools.report.wording import listing, number

METHODS = "Methods"


def with_closing_sections(attrs: Mapping[Any, Any], sections: Sequence[Section]) -> list[Section]:
    """All methods sections as one, after the results and before the provenance."""
    parts = [section for section in sections if section.title == METHODS]
    results = [section for section in sections if section.title != METHODS]
    return [*results, *([_methods(attrs, parts)] if parts else []), _provenance(attrs)]


def flatten_settings(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from flatten_settings(value, f"{prefix}{name}.")
        elif value is not None:
            yield f"{prefix}{name}", str(value)


def _methods(attrs: Mapping[Any, Any], parts: Sequence[Section]) -> Section:
    blocks = [block for part in parts for block in part.blocks]
    packages = listing(f"{name} {version}" for name, version in attrs["versions"].items())
    software = f"The analyses ran in pftools {attrs['pftools_version']}, with {packages}."
    if models := attrs.get("provenance", {}).get("models"):
        revisions = listing(f"{name} at {revision[:12]}" for name, revision in models.items())
        software += f" The models' revisions were {revisions}."
    text = " ".join(block.text for block in blocks)
    known = REFERENCES | {key: work for part in parts for key, work in part.references.items()}
    cited = sorted({work for citation, work in known.items() if citation in text})
    blocks.append(Block("Software", text=software))
    if cited:
        blocks.append(Block("References", items=cited))
    return Section(METHODS, "Written from the settings and the results of this run.", blocks)


def _provenance(attrs: Mapping[Any, Any]) -> Section:
    record, settings = attrs.get("provenance", {}), list(flatten_settings(attrs["study"]))
    timings = [
        (step["title"], "cached" if step["seconds"] is None else number(step["seconds"], 1))
        for step in record.get("timings", [])
    ]
    seeds = [row for row in settings if row[0].rpartition(".")[2] in ("seed", "seeds")]
    versions = {"pftools": attrs["pftools_version"]} | attrs["versions"]
    tables = {
        "The resolved study": Table(["Setting", "Value"], settings, 2),
        "Input checksums": Table(["File", "Checksum"], list(record.get("inputs", {}).items()), 2),
        "Model revisions": Table(["Model", "Revision"], list(record.get("models", {}).items()), 2),
        "Seeds": Table(["Setting", "Value"], seeds, 2),
        "Timings": Table(["Stage", "Seconds"], timings),
        "Versions": Table(["Package", "Version"], list(versions.items()), 2),
    }
    written = f"Written on {record['written']}, on {record['platform']}. " if record else ""
    return Section(
        "Provenance",
        f"{written}All of this is in the attributes of results.zarr.",
        [Block(title, table=table, folded=True) for title, table in tables.items() if table.rows],
    )
