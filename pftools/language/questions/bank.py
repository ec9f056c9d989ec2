"""The built-in questions, which are model-written, and a user's own file of questions."""

import csv
import re
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path

from pftools.errors import InputError
from pftools.inputs.files import plain_text, read_text
from pftools.inputs.problems import suggest
from pftools.inputs.tables import read_table

MOST_QUESTIONS, LONGEST_QUESTION = 2000, 500
_LIST_MARK = re.compile(r"\A\s*(?:[-*•]|\(?\d+[.)])\s+")
_MOST_BYTES = 2**22


def built_in(compact: bool, themes: Sequence[str] | None = None) -> list[str]:
    rows = _bank()
    known = list(dict.fromkeys(row["theme"] for row in rows))
    for theme in themes or ():
        if theme not in known:
            raise InputError(f"{theme!r} is not a theme. {suggest(theme, known)}")
    return [
        row["question"]
        for row in rows
        if row["theme"] in (themes or known) and (row["compact"] == "yes" or not compact)
    ]


def read_questions(path: Path) -> list[str]:
    """A text file with a question per line, or a table with the column `question`."""
    if path.suffix.lower() in ("", ".txt", ".md"):
        lines = read_text(path, _MOST_BYTES).split("\n")
        written = [line for line in lines if not line.lstrip().startswith("#")]
    else:
        table = read_table(path)
        remedy = "Add it, or save the questions as a .txt file, one to a line."
        written = table.text(table.require("question", "questions", remedy=remedy), gaps=True)
    return checked(written, str(path))


def checked(written: Iterable[str], origin: str) -> list[str]:
    """Tidied, and each once. A title or a stray cell must not be paid for as a question."""
    questions: dict[str, str] = {}
    for question in filter(None, map(tidied, written)):
        if not re.search("[?？؟]", question) or len(question) > LONGEST_QUESTION:
            raise InputError(
                f"{origin}: {question[:80]!r} is no question of up to {LONGEST_QUESTION} "
                "characters. End it with a question mark, or remove it."
            )
        questions.setdefault(question.casefold(), question)
    if not 0 < len(questions) <= MOST_QUESTIONS:
        raise InputError(
            f"{origin} has {len(questions):,} questions. Give 1 to {MOST_QUESTIONS:,}."
        )
    return list(questions.values())


def tidied(line: str) -> str:
    """Without a list's bullet or number, and with single spaces."""
    return " ".join(_LIST_MARK.sub("", plain_text(line)).split())


def _bank() -> list[dict[str, str]]:
    lines = (files(__package__) / "bank.tsv").read_text(encoding="utf-8").splitlines()
    return list(csv.DictReader(lines, delimiter="\t"))
