"""Words from Gentle, Whisper and plain tables. A time that the aligner did not find is NaN."""

import json
import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from pftools.errors import InputError
from pftools.inputs.files import read_text, reading
from pftools.inputs.tables import Table, column_key, is_number, read_table
from pftools.inputs.tables.cells import read_rows
from pftools.inputs.words.textgrid import Interval

_GENTLE_COLUMNS = ["word", "aligned", "onset", "offset"]
_TOTALS = ("total", "totals", "sum", "")
_PUNCTUATION = re.compile(r"[^\w\s“‘(\[]*")


def read_word_table(path: Path) -> list[Interval]:
    """A table with a header, or Gentle's CSV, which has none."""
    table = _gentle_table(path) or read_table(path)
    words = table.text(table.require("word", "text", "token", "label"), gaps=True)
    onset = table.numbers(table.require("onset", "start", "start_time", "xmin"), gaps=True)
    ends = ("offset", "end", "stop", "end_time", "xmax")
    if table.find(*ends) is None and (duration := table.find("duration")) is not None:
        offset = onset + table.numbers(duration, gaps=True)
    else:
        offset = table.numbers(table.require(*ends), gaps=True)
    intervals = list(zip(words, onset, offset, strict=True))
    has_totals = len(words) > 5 and math.isclose(onset[-1], np.nansum(onset[:-1]), rel_tol=1e-3)
    return intervals[:-1] if has_totals and column_key(words[-1]) in _TOTALS else intervals


def _gentle_table(path: Path) -> Table | None:
    rows = [row for row in read_rows(path, spaces_separate=False) if any(row.cells)]
    cells = [row.cells + [""] * (len(_GENTLE_COLUMNS) - len(row.cells)) for row in rows]
    if not cells or any(any(row[4:]) for row in cells):
        return None
    first_timed = next((row for row in cells if row[2] and row[3]), None)
    if not first_timed or not all(map(is_number, cells[0][2:4] + first_timed[2:4])):
        return None
    if len(rows[0].cells) == 1 or " " in cells[0][0]:
        raise InputError(
            f"{path}, line {rows[0].line}: {cells[0][0][:60]!r} may be a title or an unaligned "
            "word. Gentle's CSV has nothing above its words; delete the line, or add a header."
        )
    return Table(path, _GENTLE_COLUMNS, cells, [row.line for row in rows])


def read_word_json(path: Path, punctuation: bool) -> list[Interval]:
    """Gentle's JSON, or that of Whisper, whisper-timestamped, WhisperX or transformers."""
    faults = (TypeError, AttributeError, KeyError, RecursionError)
    with reading(path, "the JSON of Gentle or Whisper", *faults):
        content = json.loads(read_text(path))
        transcript = content.get("transcript", "") if punctuation else ""
        return [_interval(word, transcript) for word in _listed_words(path, content)]


def _listed_words(path: Path, content: dict[str, Any]) -> list[dict[str, Any]]:
    within = [word for part in content.get("segments") or [] for word in part.get("words") or []]
    chunks = content.get("chunks") or []
    if any(len(chunk["text"].split()) > 2 for chunk in chunks):
        chunks = []
    if not (words := content.get("words") or within or chunks):
        raise InputError(
            f"{path} gives no times of single words. Run Whisper with `word_timestamps`, or "
            "align the text with Gentle."
        )
    # Gentle's name for a hesitation that it heard but the transcript lacks.
    return [word for word in words if word.get("case") != "not-found-in-transcript"]


def _interval(word: dict[str, Any], transcript: str) -> Interval:
    text = word["word"] if "word" in word else word["text"]
    if transcript and (marks := _PUNCTUATION.match(transcript, word["endOffset"])):
        text += marks[0]
    start, end = word.get("timestamp") or (word.get("start"), word.get("end"))
    return text.strip(), _seconds(start), _seconds(end)


def _seconds(time: Any) -> float:
    return math.nan if time is None else float(time)
