"""The number of words per volume."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from pftools.encoding.features.base import Events, FeatureSpace, FileDigest
from pftools.encoding.stories import Story


class WordRate(FeatureSpace):
    type: Literal["word_rate"] = "word_rate"

    def describe(self) -> str:
        return "the word rate"

    def inputs(self, story: Story, file_digest: FileDigest) -> Any:
        return story.word_times

    def extract(self, story: Story, layers: Sequence[int], device: str | None) -> list[Events]:
        return [Events(np.ones((len(story.words), 1)), story.word_times)]
