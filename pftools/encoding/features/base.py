"""What a feature space provides."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from pftools.encoding.stories import Recording, Story
from pftools.errors import InputError
from pftools.inputs.audio import audio_seconds
from pftools.inputs.options import ModelName, Options, distinct, one_or_many
from pftools.inputs.problems import Problems
from pftools.language.hub import (
    check_model,
    model_config,
    model_depth,
    model_folder,
    model_identity,
)

FileDigest = Callable[[Path], str]
_AUDIO_SLACK = 2.0  # seconds


@dataclass(frozen=True)
class Events:
    """A vector per word, phoneme or frame of sound."""

    values: np.ndarray  # (event, unit)
    times: np.ndarray | None  # on the audio's clock; None if there is a row per volume already


class FeatureSpace(Options, ABC):
    """A section of the study file that turns a story into events."""

    type: str
    components: int | None = Field(None, ge=1, le=100_000)
    """Keep only this many principal components of the training stories"""

    runs_a_model: ClassVar[bool] = False

    @property
    def layers(self) -> list[int]:
        return [0]

    @property
    def choices(self) -> list[list[int]]:
        """The sets of layers between which the training stories decide."""
        return [self.layers]

    def check(self, recordings: Sequence[Recording]) -> None:
        """Refuse stories that lack what this space needs. Quick, and without the network."""

    def identity(self) -> Any:
        """Changes when the network behind the space does, which a saved model must notice."""

    @abstractmethod
    def describe(self) -> str:
        """A noun phrase for the methods text."""

    @abstractmethod
    def inputs(self, story: Story, file_digest: FileDigest) -> Any:
        """All that decides one layer's events, as JSON data."""

    @abstractmethod
    def extract(self, story: Story, layers: Sequence[int], device: str | None) -> list[Events]:
        """The events of each of these layers."""


class LayeredSpace(FeatureSpace, ABC):
    """The hidden states of a network."""

    model: ModelName
    """A Hugging Face name, or a folder with safetensors weights, such as a perspective study's
    `results/models/VARIANT`"""
    layer: Annotated[
        list[Annotated[int, Field(ge=0, le=1000)]],
        BeforeValidator(one_or_many),
        Field(min_length=1),
        AfterValidator(distinct),
    ]
    """One layer or a list. 0 is the embedding."""
    combine: Literal["best", "concatenate"] = "best"
    """`best`: cross-validation chooses one layer per person. `concatenate`: all side by side,
    usually with `components`."""

    runs_a_model: ClassVar[bool] = True

    @property
    def layers(self) -> list[int]:
        return sorted(self.layer)

    @property
    def choices(self) -> list[list[int]]:
        return [[layer] for layer in self.layers] if self.combine == "best" else [self.layers]

    def check(self, recordings: Sequence[Recording]) -> None:
        check_model(self.model)
        depth = model_depth(model_config(self.model, download=False))
        if depth and max(self.layers) > depth:
            raise InputError(
                f"'{self.model}' has the layers 0 to {depth}. Choose `layer` from those."
            )

    def fetch(self) -> list[str]:
        model_folder(self.model)
        return [self.model]

    def identity(self) -> str:
        return model_identity(self.model)

    def describe_layers(self) -> str:
        if len(self.layers) == 1:
            return f"layer {self.layers[0]}"
        listed = ", ".join(map(str, self.layers))
        return f"{'the best of ' if self.combine == 'best' else ''}layers {listed}"


def spoken(story: Story) -> list[Any]:
    """The words and their times, for a stage's key."""
    return [list(story.words["word"]), story.word_times]


@functools.lru_cache(maxsize=1)
def loaded(reader: Callable[..., Any], model: str, identity: str, device: str | None) -> Any:
    """A network, kept from story to story. `identity` is there to drop one that was rewritten."""
    return reader(model, device)


def audio_of(story: Story) -> Path:
    if story.audio is None:
        raise InputError(f"the story {story.name!r} has no audio. Name its WAV file as `audio`.")
    return story.audio


def check_stories(recordings: Sequence[Recording], check: Callable[[Story], Any]) -> None:
    """Check each story once, however many people heard it, and report every fault."""
    problems = Problems()
    for story in dict.fromkeys(recording.story for recording in recordings):
        with problems.catching():
            check(story)
    problems.raise_any()


def check_audio(story: Story) -> None:
    heard, last_word = audio_seconds(audio_of(story)), story.words["onset"].max()
    if last_word > heard + _AUDIO_SLACK:
        raise InputError(
            f"{story.audio} lasts {heard:.0f} s, but the words of {story.name} go on until "
            f"{last_word:.0f} s. Name the recording that was transcribed."
        )
