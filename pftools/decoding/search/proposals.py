"""The words that the language model offers each hypothesis."""

from dataclasses import dataclass, fields

import numpy as np

from pftools.decoding.prior.spelling import Spelling
from pftools.decoding.prior.tree import EMPTY
from pftools.decoding.settings import SearchOptions
from pftools.decoding.vocabulary import NO_STEM, Vocabulary

ROUNDING = 1e-5  # of a log-probability


@dataclass(frozen=True)
class Candidates:
    """Sorted by parent."""

    parents: np.ndarray
    words: np.ndarray
    log_probability: np.ndarray  # of the word's first token
    floor: np.ndarray  # the least log-probability that the whole word may have

    def __getitem__(self, rows: np.ndarray) -> Candidates:
        return Candidates(*(getattr(self, field.name)[rows] for field in fields(self)))


class Proposer:
    """Chooses first tokens. A word's later tokens are scored only once it has been run.

    Until then they are taken to be as likely as its share of the words with that first token.
    """

    def __init__(self, vocabulary: Vocabulary, spelling: Spelling, options: SearchOptions) -> None:
        self.vocabulary, self.options = vocabulary, options
        first, counts = spelling.words[:, 0], vocabulary.counts
        is_whole = np.count_nonzero(spelling.words != EMPTY, axis=1) == 1
        self.log_share = np.where(is_whole, 0, np.log(counts / np.bincount(first, counts)[first]))
        self._by_token = np.argsort(first, kind="stable")
        self._sizes = np.bincount(first)
        self._starts = np.cumsum(self._sizes) - self._sizes

    def open(self, hypotheses: int) -> Candidates:
        openers = self.vocabulary.openers
        parents, words = np.repeat(range(hypotheses), len(openers)), np.tile(openers, hypotheses)
        return Candidates(parents, words, np.zeros(len(words)), np.full(len(words), -np.inf))

    def propose(self, log_probabilities: np.ndarray) -> Candidates:
        """From (hypothesis, first token)."""
        floor = log_probabilities.max(axis=1).astype(float) + np.log(self.options.ratio)
        parents, tokens = np.nonzero(log_probabilities >= floor[:, None].astype(np.float32))
        own = log_probabilities[parents, tokens].astype(float)
        order = np.lexsort((-own, parents))
        before = np.cumsum(np.exp(own[order])) - np.exp(own[order])
        nucleus = order[before - before[np.searchsorted(parents, parents)] < self.options.mass]

        sizes = self._sizes[tokens[nucleus]]
        rows = np.repeat(nucleus, sizes)
        nth = np.arange(len(rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        words = self._by_token[self._starts[tokens[rows]] + nth]
        return Candidates(parents[rows], words, own[rows], floor[parents[rows]])

    def doubt(self, candidates: Candidates) -> np.ndarray:
        """By how much each word's log-probability seems to fall short of its floor."""
        expected = candidates.log_probability + self.log_share[candidates.words]
        return np.maximum(candidates.floor - expected - ROUNDING, 0)

    def repeats(self, candidates: Candidates, recent: np.ndarray) -> np.ndarray:
        """Whether each repeats a bigram or a content word's stem of its parent's `recent` words."""
        past, words = recent[candidates.parents], candidates.words[:, None]
        bigram = (past[:, :-1] == past[:, -1:]) & (past[:, 1:] == words)
        stems = self.vocabulary.stems
        stem = (stems[past] == stems[words]) & (stems[words] != NO_STEM)
        return bigram.any(axis=1) | stem.any(axis=1)
