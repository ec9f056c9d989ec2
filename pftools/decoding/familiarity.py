"""What a decoder remembers of its training, so that it can refuse to be tested on it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.signal import correlate

_WITNESSES = 4  # voxels
_SAME = 0.9999  # a correlation that a second hearing never reaches


@dataclass(frozen=True, eq=False)
class Familiarity:
    stories: list[str]
    texts: list[str]  # a digest of each story's words
    voxels: np.ndarray
    traces: np.ndarray  # (voxel, volume): those few voxels through all of training
    story_of: np.ndarray  # (volume,)

    @staticmethod
    def witnesses(voxels: np.ndarray) -> np.ndarray:
        return voxels[:: -(-len(voxels) // _WITNESSES)]

    @classmethod
    def of(
        cls, texts: dict[str, Sequence[str]], voxels: np.ndarray, traces: Sequence[np.ndarray]
    ) -> Self:
        story_of = np.repeat(range(len(traces)), [story.shape[1] for story in traces])
        digests = [text_digest(words) for words in texts.values()]
        return cls(list(texts), digests, voxels, np.hstack(traces), story_of)

    def story_recorded(self, responses: np.ndarray) -> str | None:
        """The training story of which (volume, voxel) z-scores are a copy or an excerpt."""
        length = len(responses)
        if length > len(self.story_of):
            return None
        for own, trace in zip(responses[:, self.voxels].T, self.traces.astype(float), strict=True):
            sums, squares = (correlate(trace**n, np.ones(length), "valid") for n in (1, 2))
            spread = np.sqrt(np.maximum(squares - sums**2 / length, 1e-6) * length)
            r = correlate(trace, own, "valid") / spread
            if r.max() > _SAME:
                return self.stories[self.story_of[r.argmax()]]
        return None

    def story_told(self, words: Sequence[str]) -> str | None:
        return dict(zip(self.texts, self.stories, strict=False)).get(text_digest(words))


def text_digest(words: Sequence[str]) -> str:
    letters = filter(str.isalnum, "".join(words).casefold())
    return hashlib.sha256("".join(letters).encode()).hexdigest()[:32]
