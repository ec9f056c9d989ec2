"""Prompts that begin alike, as one sequence in which each token sees only its own prompt."""

from collections.abc import Sequence

import numpy as np


class PrefixTree:
    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.positions: list[int] = []
        self.ends: list[int] = []  # each prompt's last node
        self._nodes: dict[tuple[int, int], int] = {}  # by parent and token

    def add(self, prompt: Sequence[int]) -> None:
        node = -1
        for position, token in enumerate(prompt):
            node = self._nodes.setdefault((node, token), len(self.tokens))
            if node == len(self.tokens):
                self.tokens.append(token)
                self.positions.append(position)
        self.ends.append(node)

    def visible(self) -> np.ndarray:
        """(node, node): each node sees itself and its ancestors."""
        sees = np.eye(len(self.tokens), dtype=bool)
        for (parent, _), node in self._nodes.items():
            if parent >= 0:
                sees[node] |= sees[parent]
        return sees
