"""What chooses among the proposed words: the recorded responses, or chance."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from pftools.decoding.search.likelihood import Likelihood
from pftools.decoding.search.proposals import Candidates
from pftools.decoding.vocabulary import Vocabulary


class Judge(Protocol):
    def guess(self, word: int, candidates: Candidates) -> np.ndarray:
        """Rough scores for the word with this number, before the language model has run."""

    def score(self, candidates: Candidates, features: np.ndarray, guess: np.ndarray) -> np.ndarray:
        """The scores of those that were run."""

    def advance(self, candidates: Candidates, chosen: np.ndarray) -> None:
        """Keep these rows of what was last scored."""


class Responses:
    """`to_changes` turns a model's states into scaled deviations from the mean word."""

    def __init__(
        self,
        likelihood: Likelihood,
        vocabulary: Vocabulary,
        to_changes: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        self.likelihood, self.vocabulary, self.to_changes = likelihood, vocabulary, to_changes
        self._carried = np.zeros((1, likelihood.units), np.float32)

    def guess(self, word: int, candidates: Candidates) -> np.ndarray:
        self.likelihood.begin(word)
        return self.likelihood.score_sums(
            candidates.parents, self._carried, candidates.words, self.vocabulary.typical
        )

    def score(self, candidates: Candidates, features: np.ndarray, guess: np.ndarray) -> np.ndarray:
        self._changes = self.to_changes(features)
        self._scores = self.likelihood.score(candidates.parents, self._changes)
        return self._scores

    def advance(self, candidates: Candidates, chosen: np.ndarray) -> None:
        changes = self._changes[chosen]
        self.likelihood.advance(candidates.parents[chosen], changes, self._scores[chosen])
        self._carried = changes @ self.vocabulary.carry


class Chance:
    """Every proposal is as good as another, except that a doubtful word goes by its share."""

    def __init__(self, random: np.random.Generator, log_share: np.ndarray) -> None:
        self.random, self.log_share = random, log_share

    def guess(self, word: int, candidates: Candidates) -> np.ndarray:
        return self.random.gumbel(self.log_share[candidates.words])

    def score(self, candidates: Candidates, features: np.ndarray, guess: np.ndarray) -> np.ndarray:
        return guess

    def advance(self, candidates: Candidates, chosen: np.ndarray) -> None:
        pass
