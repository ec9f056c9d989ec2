"""The participants table: who listened, in which group, and where their scan is."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pftools.inputs.bids.names import label_key
from pftools.inputs.files import resolve_path
from pftools.inputs.locations import (
    identity,
)
from pftools.inputs.problems import Problems, listing
from pftools.inputs.tables import MISSING, Table, column_key, read_table

ID_COLUMNS = ("participant_id", "subject", "subject_id", "participant")


@dataclass(frozen=True)
class Participant:
    subject: str
    group: str
    path: Path
    onset: float | None  # where it differs from the study's
    confounds: Path | None = None
    sidecars: tuple[Path, ...] = ()  # inherited ones, the most specific first


def name_key(name: str) -> str:
    """Groups and labels that differ only in case, spacing or a final full stop are the same."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")


def read_participants(path: Path, groups: Iterable[str] = ()) -> list[Participant]:
    """The participants, sorted by ID. A group is spelled as in `groups`, if it is there."""
    table = read_table(path)
    problems = Problems()
    columns = []
    for names in (ID_COLUMNS, ("group",), ("path",)):
        with problems.catching():
            columns.append(table.text(table.require(*names)))
    with problems.catching():
        onsets = _onsets(table, problems)
    problems.raise_any()
    subjects, written_groups, written_paths = columns

    paths = []
    for line, group, written in zip(table.lines, written_groups, written_paths, strict=True):
        with problems.catching(f"{path}, line {line}"):
            paths.append(resolve_path(written, path.parent))
        if "," in group or group.casefold() in MISSING:
            problems.add(
                f"{path}, line {line}: {group!r} is not one group. Write the group in which "
                "this participant heard the story, or delete the row."
            )
    problems.raise_any()
    for what, keys, cells in (
        ("participant", map(label_key, subjects), subjects),
        ("scan", map(identity, paths), written_paths),
    ):
        for rows in _repeats(keys):
            where = listing(f"{cells[row]!r} on line {table.lines[row]}" for row in rows)
            problems.add(f"{path} lists one {what} more than once: {where}. Keep one row.")
    problems.raise_any()

    rows_of = zip(subjects, respell(written_groups, groups), paths, onsets, strict=True)
    participants = [
        Participant(subject, group, scan, None if math.isnan(onset) else onset, confounds)
        for (subject, group, scan, onset), confounds in zip(rows_of, _confounds(table), strict=True)
    ]
    return sorted(participants, key=lambda participant: participant.subject)


def _confounds(table: Table) -> list[Path | None]:
    column = table.find("confounds")
    cells = [""] * len(table.rows) if column is None else table.text(column, gaps=True)
    return [
        None if cell.casefold() in MISSING else resolve_path(cell, table.path.parent)
        for cell in cells
    ]


def _onsets(table: Table, problems: Problems) -> list[float]:
    column = table.find("onset")
    if column is not None:
        return table.numbers(column, gaps=True).tolist()
    for name in table.names:
        if column_key(name).startswith("onset") or sorted(column_key(name)) == sorted("onset"):
            problems.add(
                f"{table.path}: the column {name!r} would be ignored. "
                "Name it 'onset' if it holds the story's start in seconds, or else remove it."
            )
    return [math.nan] * len(table.rows)


def _repeats(keys: Iterable[str]) -> list[list[int]]:
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    return [same for same in rows.values() if len(same) > 1]


def respell(written: list[str], preferred: Iterable[str]) -> list[str]:
    """Each group in its preferred spelling, or else its commonest, whatever the rows' order."""
    counts = Counter(written)
    spellings = [*sorted(counts, key=lambda group: (counts[group], group)), *preferred]
    spelling = {name_key(group): group for group in spellings}
    return [spelling[name_key(group)] for group in written]
