"""Subjects and runs to leave out, listed in the study or in files."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pftools.errors import InputError
from pftools.inputs.bids.names import entities_of, has_entities
from pftools.inputs.files import read_text, reading
from pftools.inputs.participants import ID_COLUMNS
from pftools.inputs.problems import listing
from pftools.inputs.tables import TABLE_SUFFIXES, column_key
from pftools.inputs.tables.cells import read_rows

SUFFIXES = (".json", ".txt", *TABLE_SUFFIXES)


@dataclass(frozen=True)
class Exclusions:
    """Each entry is a file, an ID, or the start of a BIDS name such as `sub-01_task-a_run-2`."""

    entries: Sequence[str | Path] = ()

    def apply(self, scans: Sequence[tuple[str, Path]]) -> tuple[list[int], list[str]]:
        """The positions of the (subject, file) pairs that stay, and any notes."""
        described = [entities_of(path.name) | {"sub": subject} for subject, path in scans]
        tasks = {entities.get("task") for entities in described}
        excluded: set[int] = set()
        notes = []
        for entry in self.entries:
            unmatched = []
            if not (listed := [entry] if isinstance(entry, str) else _read_names(entry)):
                notes.append(f"{entry} lists nobody to exclude.")
            for name in listed:
                wanted = _wanted(name)
                matches = {at for at, each in enumerate(described) if has_entities(each, wanted)}
                excluded |= matches
                of_other_task = "task" in wanted and not tasks & {None, wanted["task"]}
                if not matches and not (of_other_task and not isinstance(entry, str)):
                    unmatched.append(name)
            if unmatched and isinstance(entry, str):
                raise InputError(f"`bold.exclude`: {entry!r} is not in the study. Correct it.")
            if unmatched:
                notes.append(f"{entry} lists {listing(unmatched, 6)}, which match no scan.")
        if len(excluded) == len(scans):
            raise InputError("`bold.exclude` leaves nobody. List only those to leave out.")
        kept = [at for at in range(len(scans)) if at not in excluded]
        stay = {scans[at][0] for at in kept}
        names = sorted(
            scans[at][1].name if scans[at][0] in stay else scans[at][0] for at in excluded
        )
        if names:
            notes.append(f"Excluded as listed: {listing(names, 100)}.")
        return kept, notes


def _wanted(name: str) -> dict[str, str]:
    entities = entities_of(name.replace("\\", "/").rpartition("/")[2])
    del entities["suffix"], entities["extension"]
    return entities if "sub" in entities and len(entities) > 1 else {"sub": name}


def _read_names(path: Path) -> list[str]:
    if path.suffix.lower() == ".json":
        with reading(path, "a JSON list of exclusions", RecursionError):
            return list(_leaves(json.loads(read_text(path))))
    rows = [row.cells for row in read_rows(path, spaces_separate=False)]
    rows = [cells for cells in rows if any(cells)]
    for at, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            if column_key(cell) in ID_COLUMNS:
                return [name for row in rows[at + 1 :] for name in row[column : column + 1] if name]
    # Without a header nothing says which cells are IDs, so none is passed over in silence.
    cells = [cell for row in rows if not row[0].startswith("#") for cell in row]
    if any(cell.isdecimal() for row in rows for cell in row[1:]):
        raise InputError(f"{path} has several columns. Head that of the IDs `participant_id`.")
    return [name for cell in cells for name in cell.partition("#")[0].split()]


def _leaves(content: Any) -> Iterator[str]:
    """The names in a list, or in lists nested by task and subject as in Narratives."""
    if isinstance(content, dict | list):
        for part in content.values() if isinstance(content, dict) else content:
            yield from _leaves(part)
    else:
        yield str(content)
