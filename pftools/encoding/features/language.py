"""The hidden states of a causal or masked language model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from pftools.encoding.features.base import Events, FileDigest, LayeredSpace, loaded, spoken
from pftools.encoding.stories import Story
from pftools.inputs.words.segmenting import join_clitics


class Language(LayeredSpace):
    type: Literal["language"] = "language"
    context: int | None = Field(None, ge=1, le=100_000)
    """The most words that the model reads at once; by default 512 if causal, 16 if masked"""

    def describe(self) -> str:
        context = f" after up to {self.context} words" if self.context else ""
        return f"the state of {self.model} ({self.describe_layers()}) at each word{context}"

    def inputs(self, story: Story, file_digest: FileDigest) -> Any:
        return [self.identity(), self.context, spoken(story)]

    def extract(self, story: Story, layers: Sequence[int], device: str | None) -> list[Events]:
        from pftools.language.word_states import WordReader  # torch is slow to import

        joined = replace(story, words=join_clitics(story.words))
        reader = loaded(WordReader, self.model, self.identity(), device)
        states = reader.states(list(joined.words["word"]), layers, self.context)
        return [Events(values, joined.word_times) for values in states]
