"""Spans of a story, and the few of them that a teacher is asked about."""

import hashlib
import heapq
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

_HELD_OUT_SHARE = 0.15


class Sample(NamedTuple):
    """Neighbouring spans overlap, so the two parts come from different stories."""

    train: list[str]
    held_out: list[str]

    @property
    def texts(self) -> list[str]:
        return [*self.train, *self.held_out]


def spans_of(words: Sequence[str], length: int) -> list[str]:
    """One per word: that word and those before it."""
    return [" ".join(words[max(end - length, 0) : end]) for end in range(1, len(words) + 1)]


def draw_sample(stories: Mapping[str, Sequence[str]], size: int) -> Sample:
    """Up to `size` of the stories' spans. A larger sample contains a smaller one.

    No question has a say, so adding one leaves the sample as it is. The held-out part is drawn
    at random, so that agreement on it holds for spans at large.
    """
    if len(stories) == 1:
        stories = _in_parts(*stories.values())
    names = sorted(stories, key=_shuffled)
    aside = max(round(_HELD_OUT_SHARE * len(names)), 1)
    taught = {span for name in names[aside:] for span in stories[name]}
    unseen = {span for name in names[:aside] for span in stories[name]} - taught
    held_out = sorted(unseen, key=_shuffled)[: math.ceil(_HELD_OUT_SHARE * size)]
    return Sample(_most_varied(sorted(taught, key=_shuffled), size - len(held_out)), held_out)


def _in_parts(spans: Sequence[str]) -> dict[str, Sequence[str]]:
    """A single story, cut so that no two parts share a word."""
    overlap = max(len(span.split()) for span in spans) - 1
    step = math.ceil(_HELD_OUT_SHARE * len(spans))
    return {str(at): spans[at + overlap : at + step] for at in range(0, len(spans), step)}


def _shuffled(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def _most_varied(spans: list[str], count: int) -> list[str]:
    """Greedily, the spans whose words are common in the stories and still rare in the sample."""
    words = [set(span.casefold().split()) for span in spans]
    frequency = Counter(word for own in words for word in own)
    # Whole numbers, so that every machine breaks ties alike.
    worth = {word: math.isqrt(times << 40) for word, times in frequency.items()}
    heap = [(-sum(map(worth.__getitem__, own)), at) for at, own in enumerate(words)]
    heapq.heapify(heap)
    chosen: list[str] = []
    while heap and len(chosen) < count:
        promised, at = heapq.heappop(heap)
        if (gain := sum(map(worth.__getitem__, words[at]))) < -promised:
            heapq.heappush(heap, (-gain, at))
            continue
        chosen.append(spans[at])
        for word in words[at]:
            worth[word] //= 3
    return chosen
