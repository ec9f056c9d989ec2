"""A vocabulary's words as one model's tokens."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pftools.decoding.prior.tree import EMPTY


@dataclass(frozen=True)
class Spelling:
    """Tokens are numbered by their place in `tokens`, where those that begin words come first."""

    tokens: np.ndarray  # the model's numbers: all that its output layer has to score
    beginnings: int
    words: np.ndarray  # (word, token) after a space
    openers: np.ndarray  # (word, token) at the start of a text, for the words that may be there

    @classmethod
    def of(cls, words: Sequence[Sequence[int]], openers: Mapping[int, Sequence[int]]) -> Self:
        first = np.unique([own[0] for own in words])
        every = [token for own in (*words, *openers.values()) for token in own]
        tokens = np.concatenate([first, np.setdiff1d(every, first)])
        place = {token: at for at, token in enumerate(tokens.tolist())}
        longest = max(map(len, (*words, *openers.values())))
        tables = np.full((2, len(words), longest), EMPTY)
        for table, spelled in zip(tables, (dict(enumerate(words)), openers), strict=True):
            for word, own in spelled.items():
                table[word, : len(own)] = [place[token] for token in own]
        return cls(tokens, len(first), tables[0], tables[1])

    def for_model(self, spelled: np.ndarray) -> np.ndarray:
        return np.where(spelled == EMPTY, EMPTY, self.tokens[spelled])
