"""The segment table, and its agreement with the timed words."""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
import pandas as pd

from pftools.errors import InputError
from pftools.inputs.files import plain_text
from pftools.inputs.problems import listing
from pftools.inputs.tables import Table, read_table
from pftools.inputs.words.segmenting import join_clitics, text_of_spans

COLUMN_NAMES = {
    "onset": ("onset", "start"),
    "offset": ("offset", "end", "stop"),
    "text": ("text", "transcript", "sentence"),
}
_PER_SECOND = {"s": 1, "ms": 1000}
_CLOCK_REMEDY = "Set the `clock_offset` or `unit` of one of the two files."


def on_story_clock(timed: pd.DataFrame, clock_offset: float, unit: str) -> pd.DataFrame:
    """`clock_offset` is the time on the file's clock, in seconds, at which the story's reads 0."""
    return timed.assign(
        **{name: timed[name] / _PER_SECOND[unit] - clock_offset for name in ("onset", "offset")}
    )


def read_segments(
    path: Path, columns: Mapping[str, str] | None = None, header_rows: int = 1
) -> pd.DataFrame:
    """`onset`, `offset` and `text`, which is empty where the table has none.

    `columns` gives the table's own names for any of the three.
    """
    table = read_table(path, header_rows)
    columns = columns or {}

    def column(role: str) -> int:
        names = (columns[role],) if role in columns else COLUMN_NAMES[role]
        return table.require(*names, remedy=f"Name the right column as `columns: {{{role}: ...}}`.")

    def absent(role: str) -> bool:
        return role not in columns and table.find(*COLUMN_NAMES[role]) is None

    duration = table.find("duration") if absent("offset") else None
    used = {"onset": column("onset"), "end": column("offset") if duration is None else duration}
    if not absent("text"):
        used["text"] = column("text")
    table = table.without_footer(used.values())
    onset = table.numbers(used["onset"])
    offset = table.numbers(used["end"]) + (0 if duration is None else onset)
    _check_order(table, onset, offset)
    cells = table.text(used["text"], gaps=True) if "text" in used else [""] * len(onset)
    text = ["" if cell == "n/a" else " ".join(plain_text(cell).split()) for cell in cells]
    return pd.DataFrame({"onset": onset, "offset": offset, "text": text})


def _check_order(table: Table, onset: np.ndarray, offset: np.ndarray) -> None:
    for row in range(len(onset)):
        where = f"{table.path}, line {table.lines[row]}: the segment"
        if offset[row] <= onset[row]:
            raise InputError(
                f"{where} starts at {onset[row]:g} and ends at {offset[row]:g}. Give its end, "
                "which is later than its start, as the offset."
            )
        if row and onset[row] < (onset[row - 1] + offset[row - 1]) / 2:
            raise InputError(
                f"{where} starts at {onset[row]:g}, but the one before it runs from "
                f"{onset[row - 1]:g} to {offset[row - 1]:g}. List each segment once, in order."
            )


def fill_text(segments: pd.DataFrame, words: pd.DataFrame) -> pd.DataFrame:
    """Give segments without text the words spoken in them. Both are on the story's clock."""
    _check_same_clock(segments, words)
    spoken = text_of_spans(words, zip(segments["onset"], segments["offset"], strict=True))
    text = [written or heard for written, heard in zip(segments["text"], spoken, strict=True)]
    if silent := [number for number, each in enumerate(text, 1) if not each]:
        raise InputError(
            f"no word falls in segment {listing(silent)}. The segments run from "
            f"{_span(segments)}, and the words from {_span(words)}. {_CLOCK_REMEDY} "
            "If those segments are silent, delete their rows."
        )
    return segments.assign(text=text)


def _span(timed: pd.DataFrame) -> str:
    return f"{timed['onset'].min():.1f} to {timed['offset'].max():.1f} s"


def _tokens(texts: pd.Series) -> tuple[list[str], np.ndarray]:
    """Bare lower-case words, and the row that each came from."""
    found = [re.findall(r"\w+", text.casefold()) for text in texts]
    rows = np.repeat(np.arange(len(found)), [len(tokens) for tokens in found])
    return [token for tokens in found for token in tokens], rows


def _check_same_clock(segments: pd.DataFrame, words: pd.DataFrame) -> None:
    """Match the two texts, and see whether the words are spoken during their own segments."""
    words = join_clitics(words)
    (written, segment_of), (spoken, word_of) = _tokens(segments["text"]), _tokens(words["word"])
    if len(written) < 10:
        return
    blocks = SequenceMatcher(None, written, spoken).get_matching_blocks()
    pairs = np.array([(a + i, b + i) for a, b, size in blocks for i in range(size)])
    if len(pairs) < min(len(written), len(spoken)) / 4:
        raise InputError("their texts have little in common. Check that both are of this story.")
    own = segments.iloc[segment_of[pairs[:, 0]]]
    heard = words[["onset", "offset"]].to_numpy()[word_of[pairs[:, 1]]].mean(axis=1)
    late = heard - own[["onset", "offset"]].to_numpy().mean(axis=1)
    if np.mean(np.abs(late) <= (own["offset"] - own["onset"]).to_numpy() / 2 + 0.5) < 0.6:
        shift = float(np.median(late))
        raise InputError(
            f"the words are spoken about {abs(shift):.0f} s {'after' if shift > 0 else 'before'} "
            f"the segments that hold their text. {_CLOCK_REMEDY}"
        )
