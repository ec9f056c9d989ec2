"""What a decoder remembers of its training, so that it can refuse to be tested on it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

_WITNESSES = 4  # voxels
_SAME = 0.9999  # a correlation that a second hearing never reaches


@dataclass(frozen=True, eq=False)
class Familiarity:
    stories: list[str]
    phrases: np.ndarray  # of those stories, and of any text that the prior was tuned on
    voxels: np.ndarray
    traces: np.ndarray  # (voxel, volume): those few voxels through all of training
    story_of: np.ndarray  # (volume,)

    @staticmethod
    def witnesses(voxels: np.ndarray) -> np.ndarray:
        return voxels[:: -(-len(voxels) // _WITNESSES)]

    @classmethod
    def of(cls, traces: Mapping[str, np.ndarray], voxels: np.ndarray, phrases: np.ndarray) -> Self:
        """`traces` are by story."""
        story_of = np.repeat(range(len(traces)), [story.shape[1] for story in traces.values()])
        return cls(list(traces), phrases, voxels, np.hstack(list(traces.values())), story_of)

    def story_recorded(self, responses: np.ndarray) -> str | None:
        """The training story of which (volume, voxel) z-scores are a copy or an excerpt."""
        length = len(responses)
        if length > len(self.story_of):
            return None
        correlate = scipy.signal.correlate
        for own, trace in zip(responses[:, self.voxels].T, self.traces.astype(float), strict=True):
            sums, squares = (correlate(trace**n, np.ones(length), "valid") for n in (1, 2))
            spread = np.sqrt(np.maximum(squares - sums**2 / length, 1e-6) * length)
            r = correlate(trace, own, "valid") / spread
            if r.max() > _SAME:
                return self.stories[self.story_of[r.argmax()]]
        return None
