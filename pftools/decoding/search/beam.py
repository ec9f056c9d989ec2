"""The search: propose, run the most promising, and keep the best."""

import numpy as np

from pftools.decoding.prior.contexts import Contexts
from pftools.decoding.prior.model import Prior
from pftools.decoding.search.judges import Judge
from pftools.decoding.search.proposals import ROUNDING, Candidates, Proposer
from pftools.decoding.search.ranking import lacking, places

_HYPOTHESES_PER_DOUBTFUL_WORD = 25


class Beam:
    """Several independent searches can share the model's passes, as `groups`.

    Hypotheses stay in the order of the tree, so that neighbours share most of their words.
    """

    def __init__(
        self,
        prior: Prior,
        proposer: Proposer,
        judge: Judge,
        times: np.ndarray,
        context: int,
        groups: int = 1,
    ) -> None:
        self.proposer, self.judge, self.options = proposer, judge, proposer.options
        self.contexts = Contexts(prior, context, groups)
        self._unrepeatable = np.arange(len(times)) - np.searchsorted(
            times, times - self.options.repeat_seconds
        )
        self._remembered = max(context // 2, self._unrepeatable.max(initial=0))
        self.groups, self.recent = np.arange(groups), np.zeros((groups, 0), int)
        self.log_probability, self.scores = np.zeros(groups), np.zeros(groups)
        self._history: list[np.ndarray] = []  # per word: each hypothesis's parent and word

    def __len__(self) -> int:
        return len(self._history)

    def propose(self) -> tuple[Candidates, np.ndarray]:
        """The next word's candidates, and the judge's guess of their scores.

        Of the doubtful words, a few that promise most are tried, so that each can be reached.
        """
        candidates = self._fresh_words() if self._history else self.proposer.open(len(self.groups))
        guess, doubt = self.judge.guess(len(self), candidates), self.proposer.doubt(candidates)
        place = places(np.where(doubt > 0, guess - doubt, -np.inf), self.groups[candidates.parents])
        is_tried = (doubt == 0) | (place < self.options.beam / _HYPOTHESES_PER_DOUBTFUL_WORD)
        return candidates[is_tried], guess[is_tried]

    def step(self) -> None:
        candidates, guess = self.propose()
        if self.options.shortlist:
            promising = self.best(candidates, guess, self.options.shortlist)
            candidates, guess = candidates[promising], guess[promising]
        features = self.contexts.extend(candidates.parents, candidates.words)
        scores = self.judge.score(candidates, features, guess)
        chosen = self.best(candidates, scores)

        whole_word = candidates.log_probability[chosen] + self.contexts.advance(chosen)
        is_likely = whole_word >= candidates.floor[chosen] - ROUNDING
        is_likely |= lacking(is_likely, self.groups[candidates.parents[chosen]])
        self.contexts.select(np.flatnonzero(is_likely))
        chosen = chosen[is_likely]

        self.judge.advance(candidates, chosen)
        parents, words = candidates.parents[chosen], candidates.words[chosen]
        self.groups, self.scores = self.groups[parents], scores[chosen]
        self.log_probability = self.log_probability[parents] + whole_word[is_likely]
        self.recent = np.column_stack([self.recent[parents], words])[:, -self._remembered :]
        self._history.append(np.array([parents, words], np.int32))

    def best(self, candidates: Candidates, scores: np.ndarray, slack: float = 1) -> np.ndarray:
        """The rows that survive. The likelier a parent's text, the more extensions it may keep."""
        rank = 1 + places(-self.log_probability, self.groups)
        quota = np.ceil(self.options.extensions * rank / np.bincount(self.groups)[self.groups])
        parents = candidates.parents
        allowed = np.flatnonzero(places(scores, parents) < slack * quota[parents])
        place = places(scores[allowed], self.groups[parents[allowed]])
        return allowed[place < slack * self.options.beam]

    def texts(self) -> np.ndarray:
        """(group, word): the best hypothesis of each."""
        return self._trace(np.flatnonzero(places(self.scores, self.groups) == 0), 0)

    def settled(self, since: int) -> np.ndarray:
        """The words after the first `since` on which all hypotheses agree."""
        first, last = self._trace(np.array([0, len(self.groups) - 1]), since)
        return first[: np.argmin(np.append(first == last, False))]

    def _fresh_words(self) -> Candidates:
        self.contexts.make_room(self.recent)
        candidates = self.proposer.propose(self.contexts.log_probabilities)
        recent = self.recent[:, self.recent.shape[1] - self._unrepeatable[len(self)] :]
        is_fresh = ~self.proposer.repeats(candidates, recent)
        return candidates[is_fresh | lacking(is_fresh, self.groups[candidates.parents])]

    def _trace(self, rows: np.ndarray, since: int) -> np.ndarray:
        words = np.empty((len(rows), len(self) - since), int)
        for at in reversed(range(since, len(self))):
            rows, words[:, at - since] = self._history[at][:, rows]
        return words
