"""How often each phoneme is heard, from a TextGrid's phone tier."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from pftools.encoding.features.base import Events, FeatureSpace, FileDigest, check_stories
from pftools.encoding.stories import Recording, Story
from pftools.errors import InputError
from pftools.inputs.options import Name, Names
from pftools.inputs.problems import listing
from pftools.inputs.words import read_words

ARPABET = (
    "AA AE AH AO AW AY B CH D DH EH ER EY F G HH IH IY JH K "
    "L M N NG OW OY P R S SH T TH UH UW V W Y Z ZH"
)


class Phonemes(FeatureSpace):
    type: Literal["phonemes"] = "phonemes"
    tier: Name = "phone"
    """The tier of phones"""
    inventory: Names | None = None
    """The phonemes to count; by default ARPAbet's 39, without stress"""

    @property
    def phonemes(self) -> list[str]:
        return self.inventory or ARPABET.split()

    def check(self, recordings: Sequence[Recording]) -> None:
        check_stories(recordings, self._events)

    def describe(self) -> str:
        return f"the counts of {len(self.phonemes)} phonemes"

    def inputs(self, story: Story, file_digest: FileDigest) -> Any:
        return [self.tier, self.phonemes, story.transcript and file_digest(story.transcript)]

    def extract(self, story: Story, layers: Sequence[int], device: str | None) -> list[Events]:
        return [self._events(story)]

    def _events(self, story: Story) -> Events:
        if story.transcript is None or story.transcript.suffix.lower() != ".textgrid":
            raise InputError(
                f"phonemes come from a TextGrid. Give the words of {story.name} as one."
            )
        phones = Story(story.name, read_words(story.transcript, self.tier))
        labels = phones.words["word"]
        if self.inventory is None:  # without marks of stress and of the place in the word
            labels = labels.str.upper().str.replace(r"\d?(_[BIES])?$", "", regex=True)
        is_phoneme = labels.to_numpy(str)[:, None] == np.array(self.phonemes)
        known = is_phoneme.any(axis=1)
        if known.mean() < 0.5:
            raise InputError(
                f"most labels of the tier {self.tier!r} in {story.transcript} are unknown: "
                f"{listing(labels[~known].unique())}. List your phonemes as `inventory`."
            )
        return Events(is_phoneme, phones.word_times)
