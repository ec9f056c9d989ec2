"""Hypotheses as paths through a tree of tokens, so that what they share is kept and run once."""

from dataclasses import dataclass

import numpy as np

EMPTY = -1  # pads paths and spellings


@dataclass(frozen=True)
class Paths:
    """A row of slots for each hypothesis, from the root on. A slot stands for one node."""

    slots: np.ndarray  # (row, depth)
    token_in: np.ndarray  # (slot,)

    @classmethod
    def roots(cls, count: int) -> Paths:
        return cls(np.full((count, 0), EMPTY), np.zeros(0, int))

    def __len__(self) -> int:
        return len(self.slots)

    def __getitem__(self, rows: np.ndarray | slice) -> Paths:
        return Paths(self.slots[rows], self.token_in)

    @property
    def lengths(self) -> np.ndarray:
        return np.count_nonzero(self.slots != EMPTY, axis=1)

    @property
    def tips(self) -> np.ndarray:
        return self.slots[np.arange(len(self)), self.lengths - 1]


@dataclass(frozen=True)
class Growth:
    paths: Paths  # the rows that were asked for
    nodes: Paths  # the path to each new node, parents before their children
    node_of: np.ndarray  # (row, added token): its row in `nodes`, or EMPTY


def grow(paths: Paths, parents: np.ndarray, tokens: np.ndarray) -> Growth:
    """Add a padded row of `tokens` to each of `parents`. Slots off their paths are used again."""
    lengths, added = paths.lengths[parents], np.count_nonzero(tokens != EMPTY, axis=1)
    first = _first_to_add(paths.tips[parents] if lengths.any() else lengths, tokens)
    is_new = first == np.arange(len(tokens))[:, None]
    rows, columns = np.nonzero(is_new)
    numbers = np.cumsum(is_new).reshape(is_new.shape) - 1
    node_of = np.where(first == EMPTY, EMPTY, np.take_along_axis(numbers, first, axis=0))

    slots = np.full((len(parents), (lengths + added).max()), EMPTY)
    slots[:, : lengths.max()] = paths.slots[parents, : lengths.max()]
    is_free = np.ones(len(paths.token_in) + len(rows), bool)
    is_free[slots[slots != EMPTY]] = False
    free = np.flatnonzero(is_free)[: len(rows)]
    token_in = np.pad(paths.token_in, (0, max(0, int(free[-1]) + 1 - len(paths.token_in))))
    token_in[free] = tokens[rows, columns]
    row, column = np.nonzero(node_of != EMPTY)
    slots[row, lengths[row] + column] = free[node_of[row, column]]
    leads_there = np.arange(slots.shape[1]) <= (lengths[rows] + columns)[:, None]
    nodes = Paths(np.where(leads_there, slots[rows], EMPTY), token_in)
    return Growth(Paths(slots, token_in), nodes, node_of)


def _first_to_add(tips: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    """For each token, the first row that adds it after the same tokens."""
    first, before, kinds = np.full(tokens.shape, EMPTY), tips.copy(), tokens.max() + 1
    for column, own in enumerate(tokens.T):
        rows = np.flatnonzero(own != EMPTY)
        _, earliest, same = np.unique(before[rows] * kinds + own[rows], True, True)
        first[rows, column] = before[rows] = rows[earliest[same]]
    return first


def packed(rows: np.ndarray) -> np.ndarray:
    """With each row's padding moved to its end."""
    moved = np.take_along_axis(rows, np.argsort(rows == EMPTY, axis=1, kind="stable"), axis=1)
    return moved[:, : np.count_nonzero(moved != EMPTY, axis=1).max()]
