"""The hidden states of a speech model: Whisper's encoder, wav2vec 2.0, HuBERT or WavLM."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from pftools.encoding.features.base import (
    Events,
    FileDigest,
    LayeredSpace,
    audio_of,
    check_audio,
    check_stories,
    loaded,
)
from pftools.encoding.stories import Recording, Story
from pftools.inputs.audio import read_audio


class Speech(LayeredSpace):
    type: Literal["speech"] = "speech"
    window: float = Field(16.0, ge=0.1, le=30)
    """Seconds of sound per pass"""
    stride: float = Field(0.1, ge=0.05, le=2)
    """Seconds between passes. An hour of sound takes 36,000 passes at the default, so use a GPU or
    raise it."""

    def check(self, recordings: Sequence[Recording]) -> None:
        super().check(recordings)
        check_stories(recordings, check_audio)

    def describe(self) -> str:
        return (
            f"the state of {self.model} ({self.describe_layers()}) at the end of a window of "
            f"{self.window:g} s, every {self.stride:g} s"
        )

    def inputs(self, story: Story, file_digest: FileDigest) -> Any:
        return [self.identity(), self.window, self.stride, file_digest(audio_of(story))]

    def extract(self, story: Story, layers: Sequence[int], device: str | None) -> list[Events]:
        from pftools.language.speech_states import SpeechReader  # torch is slow to import

        reader = loaded(SpeechReader, self.model, self.identity(), device)
        samples = read_audio(audio_of(story))
        times, states = reader.states(samples, layers, self.window, self.stride)
        return [Events(values, times) for values in states]
