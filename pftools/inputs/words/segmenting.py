"""From timed words to the segments and the text that a model reads."""

import re
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pandas as pd

from pftools.errors import InputError

_CLITIC = re.compile(r"['’](s|m|d|ll|re|ve)\W*|n['’]t\W*", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?!(?:(?i:Mrs?|Ms|Dr|St|Prof)|[A-HJ-Z])\.$).*[.!?…][\W]*")


def join_clitics(words: pd.DataFrame) -> pd.DataFrame:
    """Make one word again of `what`, `'s` and of `did`, `n't`."""
    starts_word = np.array([not _CLITIC.fullmatch(word) for word in words["word"]])
    joined = words.groupby(starts_word.cumsum()).agg(
        {"word": "sum", "onset": "first", "offset": "last"}
    )
    return joined.reset_index(drop=True)


def cut_at_pauses(
    words: pd.DataFrame, pause: float, min_duration: float, max_duration: float
) -> pd.DataFrame:
    """Segments (`onset`, `offset`, `text`) that end wherever the speaker pauses for `pause` s."""
    words = join_clitics(words)
    return _cut(words, _gaps(words)[1:-1] >= pause, min_duration, max_duration)


def cut_at_sentences(words: pd.DataFrame, min_duration: float, max_duration: float) -> pd.DataFrame:
    words = join_clitics(words)
    ends = np.array([bool(_SENTENCE_END.fullmatch(word)) for word in words["word"]])[:-1]
    if ends.sum() < max(1, len(words) / 200):
        raise InputError(
            "the words have no punctuation that would end sentences. Cut them `by: pause` or "
            "`by: duration`, or use the aligner's JSON, which keeps it."
        )
    return _cut(words, ends, min_duration, max_duration)


def cut_by_duration(words: pd.DataFrame, duration: float) -> pd.DataFrame:
    """The words whose midpoints share a window of this length, counted from the first word."""
    words = join_clitics(words)
    middle = (words["onset"] + words["offset"]).to_numpy() / 2 - words["onset"].min()
    window = np.maximum.accumulate(np.round(middle / duration, 6) // 1)
    return _cut(words, np.diff(window) > 0, 0, np.inf)


def _gaps(words: pd.DataFrame) -> np.ndarray:
    """The silence before each word, and after the last."""
    between = words["onset"].to_numpy()[1:] - words["offset"].to_numpy()[:-1]
    # Rounded so that the clock's offset and unit cannot decide a tie.
    return np.r_[np.inf, between.round(6), np.inf]


def _cut(
    words: pd.DataFrame, ends: np.ndarray, min_duration: float, max_duration: float
) -> pd.DataFrame:
    """Cut after each word but the last that `ends` flags.

    A segment shorter than `min_duration` joins its nearer neighbour, unless that would pass
    `max_duration`. One longer than `max_duration` is split at its longest pause.
    """
    onset, offset = words["onset"].to_numpy(), words["offset"].to_numpy()
    gap_before = _gaps(words)

    def duration(first: int, stop: int) -> float:
        return round(offset[stop - 1] - onset[first], 6)

    cuts = [0]
    pending = (np.flatnonzero(np.r_[ends, True]) + 1)[::-1].tolist()
    while pending:
        first, stop = cuts[-1], pending[-1]
        if stop - first > 1 and duration(first, stop) > max_duration:
            inner = range(first + 1, stop)
            pending.append(max(inner, key=lambda i: (gap_before[i], -abs(2 * i - first - stop))))
        else:
            cuts.append(pending.pop())

    for cut in sorted(cuts[1:-1], key=lambda cut: gap_before[cut]):
        at = cuts.index(cut)
        before, after = cuts[at - 1], cuts[at + 1]
        has_short_side = min(duration(before, cut), duration(cut, after)) < min_duration
        if has_short_side and duration(before, after) <= max_duration:
            del cuts[at]

    spoken = words["word"].tolist()
    rows = [(onset[a], offset[a:b].max(), " ".join(spoken[a:b])) for a, b in pairwise(cuts)]
    return pd.DataFrame(rows, columns=["onset", "offset", "text"])


def text_of_spans(words: pd.DataFrame, spans: Iterable[tuple[float, float]]) -> list[str]:
    """For each span, the words whose midpoint lies in it."""
    words = join_clitics(words)
    middle = ((words["onset"] + words["offset"]) / 2).to_numpy()
    spoken = words["word"].to_numpy(dtype=object)
    return [" ".join(spoken[(middle >= start) & (middle < end)]) for start, end in spans]
