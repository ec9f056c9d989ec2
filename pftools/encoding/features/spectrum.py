"""The sound's log power in mel bands."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field

from pftools.encoding.features.base import (
    Events,
    FeatureSpace,
    FileDigest,
    audio_of,
    check_audio,
    check_stories,
)
from pftools.encoding.stories import Recording, Story
from pftools.inputs.audio import RATE, read_audio

_FRAME, _HOP = 512, 160  # 32 ms, every 10 ms
_RANGE = 1e-8  # of power, so that digital silence is no outlier


class SoundSpectrum(FeatureSpace):
    type: Literal["spectrum"] = "spectrum"
    bands: int = Field(40, ge=1, le=80)
    """Mel bands up to 8 kHz"""

    def check(self, recordings: Sequence[Recording]) -> None:
        check_stories(recordings, check_audio)

    def describe(self) -> str:
        return f"the sound's log power in {self.bands} mel bands"

    def inputs(self, story: Story, file_digest: FileDigest) -> Any:
        return [self.bands, file_digest(audio_of(story))]

    def extract(self, story: Story, layers: Sequence[int], device: str | None) -> list[Events]:
        from scipy.signal import spectrogram
        from transformers.audio_utils import mel_filter_bank

        samples = read_audio(audio_of(story))
        hertz, times, power = spectrogram(samples, RATE, "hann", _FRAME, _FRAME - _HOP)
        mel = power.T @ mel_filter_bank(len(hertz), self.bands, 0, RATE / 2, RATE)
        # Silence is 0, like the time before and after the recording.
        floor = max(mel.max() * _RANGE, 1e-30)
        return [Events(np.log10(1 + mel / floor), times)]
