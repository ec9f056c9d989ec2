"""Each run's group, from its subject's `scans.tsv` and from `participants.tsv`."""

from collections.abc import Sequence
from pathlib import Path

from pftools.errors import InputError
from pftools.inputs.bids.names import applicable_files, entities_of, has_entities, label_key
from pftools.inputs.bids.runs import Run
from pftools.inputs.locations import is_there
from pftools.inputs.participants import ID_COLUMNS, name_key
from pftools.inputs.problems import Problems, listing, suggest
from pftools.inputs.tables import MISSING, Table, read_table

USUAL_COLUMNS = ("group", "condition")
ONE_GROUP = "all"


def read_groups(runs: Sequence[Run], root: Path, column: str | None) -> tuple[list[str], str]:
    """A group per run, and the column that gave them; one group if the dataset states none."""
    file = root / "participants.tsv"
    participants = read_table(file) if is_there(file) else None
    scans = [list(map(read_table, applicable_files(r.path, root, "_scans.tsv"))) for r in runs]
    for name in (column,) if column else USUAL_COLUMNS:
        problems, stated = Problems(), []
        for run, tables in zip(runs, scans, strict=True):
            with problems.catching():
                stated.append(_group_of(run, tables, participants, name))
        problems.raise_any()
        if all(stated):
            return stated, name
        if any(stated):
            lacking = listing(r.subject for r, group in zip(runs, stated, strict=True) if not group)
            raise InputError(
                f"{lacking}: no {name!r} is given in {file} or in the subject's scans.tsv. Fill "
                "it in, or list them under `bold.exclude`."
            )
    if column:
        tables = [*scans[0], *([participants] if participants else [])]
        hint = suggest(column, (name for table in tables for name in table.names))
        raise InputError(f"neither {file} nor any scans.tsv gives a {column!r}. {hint}")
    return [ONE_GROUP] * len(runs), ""


def _group_of(run: Run, scans: list[Table], participants: Table | None, column: str) -> str:
    stated = [(table.path, group) for table in scans for group in _in_scans(run, table, column)]
    if participants:
        stated += [(participants.path, g) for g in _in_participants(run, participants, column)]
    stated = [(path, group) for path, group in stated if group.casefold() not in MISSING]
    if len({name_key(group) for _, group in stated}) > 1:
        each = " and ".join(f"{group!r} in {path}" for path, group in stated)
        raise InputError(f"the {column} of {run.subject} is {each}. Correct one.")
    return stated[0][1] if stated else ""


def _in_scans(run: Run, table: Table, column: str) -> list[str]:
    if (values := table.find(column)) is None:
        return []
    groups = []
    for row, name in zip(table.rows, table.text(table.require("filename")), strict=True):
        listed = entities_of(name.replace("\\", "/").rpartition("/")[2])
        del listed["extension"]
        listed.pop("echo", None)
        if listed.pop("suffix") == "bold" and has_entities(run.entities, listed):
            groups.append(row[values])
    return groups


def _in_participants(run: Run, table: Table, column: str) -> list[str]:
    if (values := table.find(column)) is None:
        return []
    subjects = table.text(table.require(*ID_COLUMNS))
    rows = [row for row, each in enumerate(subjects) if label_key(each) == label_key(run.subject)]
    if len(rows) > 1:
        lines = listing(table.lines[row] for row in rows)
        raise InputError(f"{table.path} lists {run.subject} on lines {lines}. Keep one row.")
    if not rows:
        return []
    cells, tasks = table.rows[rows[0]], table.find("task")
    groups = _split(cells[values])
    if len(groups) == 1:
        return groups
    # Narratives lists each subject's tasks, and their conditions in the same order.
    heard = [] if tasks is None else _split(cells[tasks])
    if len(heard) != len(groups):
        raise InputError(
            f"{table.where(rows[0], values)}: {cells[values]!r} is not one group, nor one for "
            "each entry of a `task` column. Write the group in which this story was heard."
        )
    return [g for task, g in zip(heard, groups, strict=True) if task == run.entities["task"]]


def _split(cell: str) -> list[str]:
    return [part.strip() for part in cell.split(",")]
