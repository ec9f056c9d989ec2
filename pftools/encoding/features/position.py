"""Where in its story a moment lies. Brains answer the start and the end of any story."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from pftools.encoding.features.base import Events, FeatureSpace, FileDigest
from pftools.encoding.stories import Story

# Seconds from the start, or before the last word. The responses are fast near each and fade slowly.
_KNOTS = np.array([0, 4, 8, 16, 32, 64, 128])
_STEP = 0.1


class Position(FeatureSpace):
    type: Literal["position"] = "position"

    def describe(self) -> str:
        return f"the time from the story's start and to its last word, up to {_KNOTS[-1]} s"

    def inputs(self, story: Story, file_digest: FileDigest) -> Any:
        return story.word_times[-1]

    def extract(self, story: Story, layers: Sequence[int], device: str | None) -> list[Events]:
        last = story.word_times[-1]
        times = np.arange(0, last + _KNOTS[3], _STEP)
        return [Events(np.hstack([_tents(times), _tents(last - times)]), times)]


def _tents(distance: np.ndarray) -> np.ndarray:
    """A basis of the curves that are straight between the knots, and zero past the last."""
    peaks = np.eye(len(_KNOTS))[:-1]
    return np.column_stack([np.interp(distance, _KNOTS, peak) for peak in peaks])
