"""Timed words, from any format, in one form."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from pftools.errors import InputError
from pftools.inputs.files import plain_text
from pftools.inputs.locations import as_path
from pftools.inputs.problems import listing
from pftools.inputs.tables import TABLE_SUFFIXES
from pftools.inputs.words.textgrid import Interval, read_textgrid
from pftools.inputs.words.timings import read_word_json, read_word_table

SUFFIXES = (".textgrid", ".json", ".txt", *TABLE_SUFFIXES)

# Aligners' marks for silence and noise: sp, {BR}, <unk>, [laughter], and LeBel's mistyped {LS).
_NOT_A_WORD = re.compile(
    r"(?i:sp|sil|spn|sentence_start|sentence_end|n/a)|br|lg|ls|ns|cg"
    r"|\{.*|.*\}|<.*>|\[.*\]|[\W_]*(?<![&%$])"
)
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")


def read_words(
    path: str | Path, tier: str | None = None, punctuation: bool = False
) -> pd.DataFrame:
    """The spoken words in order: `word`, and `onset` and `offset` on the file's own clock.

    Marks of silence and noise are left out. `tier` names the tier of a file that has several,
    none of them called `word` or `words`. Words that the aligner missed share the time between
    their neighbours. `punctuation` restores the marks that Gentle's JSON keeps apart.
    """
    path = as_path(path)
    intervals = _read_intervals(path, tier, punctuation)
    labels = [" ".join(_CONTROL_CHARACTERS.sub("", label).split()) for label, _, _ in intervals]
    rows = [
        (plain_text(label), onset, offset)
        for label, (_, onset, offset) in zip(labels, intervals, strict=True)
        if not _NOT_A_WORD.fullmatch(label)
    ]
    if not rows:
        raise InputError(f"{path} holds no words. Check the file, and the tier.")
    words = pd.DataFrame(rows, columns=["word", "onset", "offset"])
    words[["onset", "offset"]] = _without_gaps(path, words)
    return words.sort_values("onset", kind="stable", ignore_index=True)


def without_capitals(words: pd.DataFrame) -> pd.DataFrame:
    """Aligners often write every word in capitals, which a language model has seldom seen."""
    spelt = "".join(words["word"])
    is_shouted = sum(map(str.isupper, spelt)) > sum(map(str.islower, spelt))
    return words.assign(word=words["word"].str.lower()) if is_shouted else words


def _read_intervals(path: Path, tier: str | None, punctuation: bool) -> list[Interval]:
    suffix = path.suffix.lower()
    if not path.name.lower().endswith(SUFFIXES):
        raise InputError(
            f"{path} is not in a known format of word timings. Use one of: {listing(SUFFIXES)}."
        )
    if suffix == ".textgrid":
        return read_textgrid(path, tier)
    if tier is not None:
        raise InputError(f"{path} is no TextGrid, and has no tiers. Remove `tier`.")
    return read_word_json(path, punctuation) if suffix == ".json" else read_word_table(path)


def _without_gaps(path: Path, words: pd.DataFrame) -> np.ndarray:
    """(word, 2) times, in which each run of untimed words divides its gap evenly."""
    times = words[["onset", "offset"]].to_numpy(float, copy=True)
    known = np.isfinite(times)
    if known.mean() < 0.5:
        raise InputError(f"{path}: most words have no times. Align the text with its audio again.")
    if len(backward := np.flatnonzero(times[:, 1] < times[:, 0] - 1e-3)):
        word, onset, offset = words.iloc[backward[0]]
        raise InputError(
            f"{path}: {word!r} starts at {onset:g} and ends at {offset:g}. Give its end, which "
            "is later than its start, as the offset."
        )
    # Word n runs from n to n + 1, and a gap starts at the end of the timed word before it.
    places = np.arange(len(times))[:, None] + np.array([0, 1])
    filled = np.interp(places, places[known], times[known]).round(6)
    # Timed neighbours may overlap, and leave no gap.
    next_onset = words["onset"].bfill().to_numpy(float)
    filled[:, 0] = np.fmin(filled[:, 0], next_onset)
    return np.maximum.accumulate(np.where(known, times, filled), axis=1)
