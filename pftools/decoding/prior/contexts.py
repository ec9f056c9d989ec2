"""What the language model has read of each hypothesis."""

import numpy as np
import torch

from pftools.decoding.prior.model import Prior
from pftools.decoding.prior.tree import EMPTY, Paths, grow, packed

_NODES_PER_PASS = 1024


class Contexts:
    """As in training, context grows to `context` words and restarts from the later half."""

    def __init__(self, prior: Prior, context: int, hypotheses: int) -> None:
        self.prior, self.context, self.spelling = prior, context, prior.spelling
        self.paths, self.words_read = Paths.roots(hypotheses), 0
        # (hypothesis, token that begins a word); none before the first word
        self.log_probabilities = np.zeros((hypotheses, 0), np.float32)

    def make_room(self, recent: np.ndarray) -> None:
        """Restart if one more word would not fit. `recent` is (hypothesis, word), oldest first."""
        longest = self.paths.lengths.max() - len(self.prior.opening) + self.spelling.words.shape[1]
        if self.words_read < self.context and (longest <= self.prior.room or not self.words_read):
            return
        spelled = self.spelling.words[recent[:, -min(self.context // 2, self.words_read) :]]
        sizes = np.count_nonzero(spelled != EMPTY, axis=2)[:, ::-1].cumsum(axis=1).max(axis=0)
        self.words_read = int(np.count_nonzero(sizes <= self.prior.room // 2))
        rows = np.arange(len(recent))
        self.paths = Paths.roots(len(recent))
        self._grow(rows, spelled[:, -self.words_read :].reshape(len(recent), -1))
        self._keep(rows)

    def extend(self, parents: np.ndarray, words: np.ndarray) -> np.ndarray:
        """The features of each word after its parent, for which only the lower layers run."""
        self._spelled = (self.spelling.words if self.words_read else self.spelling.openers)[words]
        self._grow(parents, self._spelled)
        return self._states[_last(self._growth.node_of)].float().cpu().numpy()

    def advance(self, chosen: np.ndarray) -> np.ndarray:
        """Make hypotheses of these extensions, and return the log-probability of the tokens
        that follow the first in each one's word."""
        logits, node_of = self._keep(chosen)
        spelled, later = self._spelled[chosen], np.zeros(len(chosen))
        row, column = np.nonzero(spelled[:, 1:] != EMPTY)
        before = node_of[row, column + (0 if self.words_read else len(self.prior.opening))]
        tokens = torch.from_numpy(spelled[row, column + 1]).long()
        each = logits[before].log_softmax(-1)[torch.arange(len(row)), tokens]
        np.add.at(later, row, each.cpu().numpy())
        self.words_read += 1
        return later

    def select(self, rows: np.ndarray) -> None:
        self.paths, self.log_probabilities = self.paths[rows], self.log_probabilities[rows]

    def _grow(self, parents: np.ndarray, spelled: np.ndarray) -> None:
        opening = [] if self.paths.slots.size else self.prior.opening
        tokens = (
            np.tile(np.array(opening, int), (len(parents), 1)),
            self.spelling.for_model(spelled),
        )
        self._growth = grow(self.paths, parents, packed(np.hstack(tokens)))
        nodes = self._growth.nodes
        with self.prior.multiplying():
            self._states = torch.cat([self.prior.runner.lower(nodes[at]) for at in _cuts(nodes)])

    def _keep(self, chosen: np.ndarray) -> tuple[torch.Tensor, np.ndarray]:
        """Run the upper layers on these rows' new nodes. Returns their logits and their places."""
        node_of = self._growth.node_of[chosen]
        needed = np.unique(node_of[node_of != EMPTY])
        node_of = np.where(node_of == EMPTY, EMPTY, np.searchsorted(needed, node_of))
        nodes, states = self._growth.nodes[needed], self._states[torch.from_numpy(needed)]
        with self.prior.multiplying():
            parts = [self.prior.runner.upper(nodes[at], states[at]) for at in _cuts(nodes)]
        logits, self.paths = torch.cat(parts).float(), self._growth.paths[chosen]
        following = logits[_last(node_of), : self.spelling.beginnings]
        self.log_probabilities = following.log_softmax(-1).cpu().numpy()
        return logits, node_of


def _last(rows: np.ndarray) -> np.ndarray:
    return rows[np.arange(len(rows)), np.count_nonzero(rows != EMPTY, axis=1) - 1]


def _cuts(nodes: Paths) -> list[slice]:
    count = -(-len(nodes) // _NODES_PER_PASS)
    return [slice(at * len(nodes) // count, (at + 1) * len(nodes) // count) for at in range(count)]
