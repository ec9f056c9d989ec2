"""Timed words, cut into overlapping windows of text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pftools.encoding.stories import Story
from pftools.inputs.words.overlap import plain_words
from pftools.inputs.words.segmenting import join_clitics

_ROUNDING = 1e-6  # seconds


@dataclass(frozen=True, eq=False)
class TimedText:
    words: Sequence[str]
    times: np.ndarray  # ascending

    @classmethod
    def of(cls, story: Story) -> Self:
        joined = Story(story.name, join_clitics(story.words))
        order = np.argsort(joined.word_times, kind="stable")
        return cls(list(joined.words["word"].iloc[order]), joined.word_times[order])

    def within(self, spans: np.ndarray) -> list[str]:
        edges = np.searchsorted(self.times, spans)
        return [" ".join(plain_words(" ".join(self.words[a:b]))) for a, b in edges]


@dataclass(frozen=True, eq=False)
class Windows:
    """One a second, wherever the reference has a word. The last ones run on into the beginning.

    Without those a circular shift would have a seam, and its test would reject too often.
    """

    start: float  # of the run
    end: float
    spans: np.ndarray  # (window, start or end)

    @classmethod
    def every(cls, start: float, end: float, seconds: float, step: float = 1) -> Self:
        starts = np.arange(start, end - _ROUNDING, step)
        return cls(start, end, np.column_stack([starts, starts + min(seconds, end - start)]))

    @classmethod
    def of(cls, start: float, end: float, reference: TimedText, seconds: float) -> Self:
        every = cls.every(start, end, seconds)
        return cls(start, end, every.spans[[bool(text) for text in every.cut(reference)]])

    @property
    def inside(self) -> int:
        """How many come before those that run on."""
        return int(np.sum(self.spans[:, 1] <= self.end + _ROUNDING))

    def cut(self, text: TimedText, rows: np.ndarray | slice = slice(None)) -> list[str]:
        return self._twice(text).within(self.spans[rows])

    def cut_evenly(self, text: TimedText, step: float = 1) -> tuple[list[str], np.ndarray]:
        """Passages of one length, evenly spread over the text's words, and which is at each window.

        Long windows resemble each other, so `cut` lets the times alone make two texts alike.
        """
        twice, duration = self._twice(text), self.end - self.start
        words, count = len(twice.words) // 2, math.ceil((duration - _ROUNDING) / step)
        length = max(round(words * float(np.ptp(self.spans[0])) / duration), 1)
        firsts = np.rint(np.arange(count) * words / count)
        by_number = TimedText(twice.words, np.arange(2 * words))
        middles = np.searchsorted(twice.times, self.spans).mean(axis=1)
        nearest = np.rint((middles - length / 2) * count / max(words, 1)).astype(int) % count
        return by_number.within(np.column_stack([firsts, firsts + length])), nearest

    def _twice(self, text: TimedText) -> TimedText:
        first, stop = np.searchsorted(text.times, [self.start, self.end]).tolist()
        times = text.times[first:stop]
        return TimedText([*text.words[first:stop]] * 2, np.r_[times, times + self.end - self.start])
