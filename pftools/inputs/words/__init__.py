"""Timed words. A new format is a module with one function like `read_textgrid`, listed here."""

import re
from pathlib import Path

import pandas as pd

from pftools.errors import InputError
from pftools.inputs.problems import listing
from pftools.inputs.words.textgrid import read_textgrid

READERS = {".textgrid": read_textgrid}

# Aligners' marks for silence and noise: sp, {BR}, <unk>, [laughter], and LeBel's mistyped {LS).
_NOT_A_WORD = re.compile(
    r"(?i:sp|sil|spn|sentence_start|sentence_end)|br|lg|ls|ns|cg"
    r"|\{.*|.*\}|<.*>|\[.*\]|[\W_]*(?<![&%$])"
)
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")


def read_words(path: str | Path, tier: str | None = None) -> pd.DataFrame:
    """The spoken words in order: `word`, and `onset` and `offset` on the file's own clock.

    Marks of silence and noise are left out. `tier` names the tier of a file that has several,
    none of them called `word` or `words`.
    """
    path = Path(path)
    if path.suffix.lower() not in READERS:
        raise InputError(
            f"{path} is not in a known format of word timings. Use one of: {listing(READERS)}."
        )
    intervals = READERS[path.suffix.lower()](path, tier)
    labels = [" ".join(_CONTROL_CHARACTERS.sub("", label).split()) for label, _, _ in intervals]
    rows = [
        (label, onset, offset)
        for label, (_, onset, offset) in zip(labels, intervals, strict=True)
        if not _NOT_A_WORD.fullmatch(label)
    ]
    if not rows:
        raise InputError(f"{path} holds no words. Check the file, and the tier.")
    words = pd.DataFrame(rows, columns=["word", "onset", "offset"])
    return words.sort_values("onset", kind="stable", ignore_index=True)
