"""Answers that were made elsewhere: a column per question, and a row per text or per volume."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pftools.errors import InputError
from pftools.inputs.files import plain_text, require_file, version_of
from pftools.inputs.tables import MISSING, Table, read_table
from pftools.language.questions.answers import Answer, Asked

_WORDS = {"yes": "1", "true": "1", "no": "0", "false": "0"} | dict.fromkeys(MISSING, "")


@dataclass(frozen=True, eq=False)
class AnswerTable:
    """Has either `texts` or `volumes`, each of which leads to rows of `values`."""

    path: Path
    questions: list[str]
    values: np.ndarray  # (row, question), NaN where missing
    texts: dict[str, int]
    volumes: dict[str, np.ndarray]  # by story

    def __contains__(self, text: str) -> bool:
        return _as_key(text) in self.texts

    def answer(self, asked: Asked) -> Iterator[list[Answer]]:
        """A text that the table lacks has no answers."""
        column = {question: at for at, question in enumerate(self.questions)}
        for text, questions in asked.items():
            row = self.values[self.texts[_as_key(text)]] if text in self else None
            found = [np.nan if row is None else float(row[column[each]]) for each in questions]
            yield [
                Answer(text, question, None if np.isnan(yes) else yes)
                for question, yes in zip(questions, found, strict=True)
            ]


def read_answer_table(path: Path) -> AnswerTable:
    require_file(path)
    return _read(path, str(version_of(path)))


@functools.lru_cache(maxsize=2)
def _read(path: Path, version: str) -> AnswerTable:
    """`version` is there to make the memo forget a file that was rewritten."""
    table = read_table(path)
    keys = {name: table.find(name) for name in ("text", "story", "row")}
    by_volume = None not in (keys["story"], keys["row"])
    if keys["text"] is None and not by_volume:
        raise InputError(
            f"{path} needs a column `text`, or the columns `story` and `row`, and then a column "
            "for each question. Add them."
        )
    columns = [at for at, name in enumerate(table.names) if name and at not in keys.values()]
    questions = [" ".join(plain_text(table.names[at]).split()) for at in columns]
    if not questions or len(set(questions)) < len(questions):
        raise InputError(f"{path} must have one column for each question, headed by the question.")
    values = np.column_stack([_column(table, at) for at in columns]).astype(np.float32)
    if by_volume:
        volumes = _volumes(table)
        rises = [(np.diff(values[own], axis=0) > 0) for own in volumes.values()]
        if len(steps := np.vstack(rises)) > 2 and (is_clock := steps.all(axis=0)).any():
            raise InputError(
                f"{path}: the column {questions[is_clock.argmax()]!r} rises through every story, "
                "like a time and unlike answers. Remove it."
            )
        return AnswerTable(path, questions, values, {}, volumes)
    if len(outside := np.argwhere((values < 0) | (values > 1))):
        where = table.where(int(outside[0, 0]), columns[outside[0, 1]])
        raise InputError(f"{where} is no probability. Write yes, no, or a number from 0 to 1.")
    texts: dict[str, int] = {}
    for row, text in enumerate(table.text(table.require("text"))):
        first = texts.setdefault(_as_key(text), row)
        if not np.array_equal(values[first], values[row], equal_nan=True):
            raise InputError(
                f"{path}, lines {table.lines[first]} and {table.lines[row]} give one text "
                "different answers. Keep one."
            )
    return AnswerTable(path, questions, values, texts, {})


def _column(table: Table, column: int) -> np.ndarray:
    """Each distinct cell is read once, since most columns hold only two."""
    cells = table.text(column, gaps=True)
    first_row = {cell: row for row, cell in reversed(list(enumerate(cells)))}
    distinct = Table(
        table.path,
        [table.names[column]],
        [[_WORDS.get(cell.casefold(), cell)] for cell in first_row],
        [table.lines[row] for row in first_row.values()],
    )
    numbers = distinct.numbers(0, gaps=True)
    if (infinite := np.abs(numbers) > np.finfo(np.float32).max).any():
        raise InputError(f"{distinct.where(int(infinite.argmax()), 0)} is too large. Correct it.")
    return np.array(list(map(dict(zip(first_row, numbers, strict=True)).get, cells)))


def _volumes(table: Table) -> dict[str, np.ndarray]:
    numbers = table.numbers(table.require("row"))
    rows: dict[str, list[int]] = {}
    for row, story in enumerate(table.text(table.require("story"))):
        rows.setdefault(story, []).append(row)
    volumes = {story: np.array(own)[np.argsort(numbers[own])] for story, own in rows.items()}
    for story, own in volumes.items():
        if numbers[own[0]] not in (0, 1) or (np.diff(numbers[own]) != 1).any():
            raise InputError(
                f"{table.path}: the rows of {story} must count up from 0 or 1, without gaps or "
                "repeats. Give each volume one row."
            )
    return volumes


def _as_key(text: str) -> str:
    return " ".join(plain_text(text).casefold().split())
