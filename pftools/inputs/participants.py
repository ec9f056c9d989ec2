"""The participants table: who listened, in which group, and where their scan is."""

import math
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pftools.inputs.files import resolve_path
from pftools.inputs.problems import Problems, listing
from pftools.inputs.tables import MISSING, Table, column_key, read_table


@dataclass(frozen=True)
class Participant:
    subject: str
    group: str
    path: Path
    onset: float | None  # where it differs from the study's


def name_key(name: str) -> str:
    """Groups and labels that differ only in case, spacing or a final full stop are the same."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")


def read_participants(path: Path, groups: Iterable[str] = ()) -> list[Participant]:
    """The participants, sorted by ID. A group is spelled as in `groups`, if it is there."""
    table = read_table(path)
    problems = Problems()
    columns = []
    for names in (
        ("participant_id", "subject", "subject_id", "participant"),
        ("group",),
        ("path",),
    ):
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
        ("participant", map(_subject_key, subjects), subjects),
        ("scan", map(os.path.realpath, paths), written_paths),
    ):
        for rows in _repeats(keys):
            where = listing(f"{cells[row]!r} on line {table.lines[row]}" for row in rows)
            problems.add(f"{path} lists one {what} more than once: {where}. Keep one row.")
    problems.raise_any()

    spelling = _spellings(written_groups) | {name_key(group): group for group in groups}
    participants = [
        Participant(subject, spelling[name_key(group)], scan, None if math.isnan(onset) else onset)
        for subject, group, scan, onset in zip(subjects, written_groups, paths, onsets, strict=True)
    ]
    return sorted(participants, key=lambda participant: participant.subject)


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


def _subject_key(subject: str) -> str:
    return re.sub(r"^(sub-)?0*", "", subject.casefold())


def _repeats(keys: Iterable[str]) -> list[list[int]]:
    rows = defaultdict(list)
    for row, key in enumerate(keys):
        rows[key].append(row)
    return [same for same in rows.values() if len(same) > 1]


def _spellings(groups: list[str]) -> dict[str, str]:
    """The commonest spelling of each group, whatever the order of the rows."""
    counts = Counter(groups)
    return {name_key(group): group for group in sorted(counts, key=lambda g: (counts[g], g))}
