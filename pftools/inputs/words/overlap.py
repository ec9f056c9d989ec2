"""Whether one text stands in others, whatever its capitals and punctuation."""

import re
import zlib
from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_PUNCTUATION = re.compile(r"[^\w\s']|(?<!\w)'|'(?!\w)")
_PHRASE = 12  # words, which two stories share only if one quotes the other
_MOST_SHARED = 0.2  # of a reference's phrases
_WEIGHTS = np.full(_PHRASE, 0x100000001B3, np.int64).cumprod()  # FNV's prime; products wrap


def plain_words(text: str) -> list[str]:
    """In lower case and without punctuation, as in a transcript."""
    return _PUNCTUATION.sub(" ", text.lower().replace("’", "'")).split()


def phrases_of(texts: Iterable[str]) -> np.ndarray:
    """Sorted digests of every phrase. Saved decoders hold these, so they must never change."""
    found = [np.empty(0, np.int64)]
    for text in texts:
        codes = np.array([zlib.crc32(word.encode()) for word in plain_words(text)], np.int64)
        if len(codes) >= _PHRASE:
            found.append(sliding_window_view(codes, _PHRASE) @ _WEIGHTS)
    return np.unique(np.concatenate(found))


def is_given_away(reference: np.ndarray, known: np.ndarray) -> bool:
    """Whether many of a reference's phrases are among the known ones."""
    shared = np.searchsorted(known, reference, "right") - np.searchsorted(known, reference)
    return bool(shared.sum() > _MOST_SHARED * len(reference))
