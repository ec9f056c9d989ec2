"""Whether one text stands in others, whatever its capitals and punctuation."""

import re
from collections.abc import Iterable, Sequence

_PUNCTUATION = re.compile(r"[^\w\s']|(?<!\w)'|'(?!\w)")
_PHRASE = 12  # words, which two stories share only if one quotes the other
_MOST_SHARED = 0.2  # of a reference's phrases


def plain_words(text: str) -> list[str]:
    """In lower case and without punctuation, as in a transcript."""
    return _PUNCTUATION.sub(" ", text.lower().replace("’", "'")).split()


def given_away(references: Sequence[str], known: Iterable[str]) -> list[bool]:
    """Whether much of each reference stands in the `known` texts."""
    phrases = [set(_phrases(text)) for text in references]
    wanted = set().union(*phrases)
    found = {phrase for text in known for phrase in _phrases(text) if phrase in wanted}
    return [len(own & found) > _MOST_SHARED * len(own) for own in phrases]


def _phrases(text: str) -> Iterable[tuple[str, ...]]:
    words = plain_words(text)
    return zip(*(words[at:] for at in range(_PHRASE)), strict=False)
