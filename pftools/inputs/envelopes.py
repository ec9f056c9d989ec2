"""How much is being heard at each moment: a recording's loudness, or the rate of words."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pftools.inputs.audio import open_wav

_FRAME_SECONDS = 0.05


@dataclass(frozen=True)
class Envelope:
    name: str
    time: np.ndarray  # seconds on the story's clock
    total: np.ndarray  # the sound heard up to each time

    def within(self, centres: np.ndarray, length: float) -> np.ndarray:
        """The sound in a window of this length around each centre."""
        start, end = (
            np.interp(centres + side * length / 2, self.time, self.total) for side in (-1, 1)
        )
        return end - start


def audio_envelope(path: Path, clock_offset: float) -> Envelope:
    rate, samples = open_wav(path)
    length = max(2, round(rate * _FRAME_SECONDS))
    frames = range(0, len(samples) - length + 1, length)
    loudness = [samples[first : first + length].std(axis=0).mean() for first in frames]
    time = np.arange(len(loudness) + 1) * length / rate - clock_offset
    return Envelope("the audio envelope", time, np.cumsum([0, *loudness], dtype=float))


def word_envelope(words: pd.DataFrame) -> Envelope:
    """Each word is heard evenly from its onset to its offset."""
    times = np.maximum.accumulate(words[["onset", "offset"]].to_numpy().ravel())
    return Envelope("the word rate", times, (np.arange(len(times)) + 1) // 2)
