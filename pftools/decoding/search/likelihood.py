"""ℓ = −½ Σₜ (Wᵀxₜ − rₜ)ᵀ P (Wᵀxₜ − rₜ), word by word and without voxels.

A word moves its features from the mean word's by δ, and so ℓ by gᵀδ − ½ δᵀHδ. H is made of the
blocks of WPWᵀ, and is shared by all hypotheses. Each keeps what its own words have added to the
gradient of the few volumes that the next word can reach.
"""

from collections.abc import Callable, Sequence

import numpy as np

from pftools.encoding.design import delayed, lanczos_weights
from pftools.encoding.stories import Grid

Product = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Likelihood:
    """Scores are ℓ less its value when every word is the mean word.

    `evidence` is (volume, column), the rows of R·P·Wᵀ; `curvature` is WPWᵀ; and `resting` is
    (volume, unit), the scaled features of mean words at these `times`, which must ascend.
    """

    def __init__(
        self,
        evidence: np.ndarray,
        curvature: np.ndarray,
        resting: np.ndarray,
        delays: Sequence[int],
        times: np.ndarray,
        grid: Grid,
        product: Product = np.matmul,
    ) -> None:
        self._delays, self._volumes, self._product = np.array(delays), grid.volumes, product
        self._weights, self.units = lanczos_weights(times, grid).tocsc(), resting.shape[1]
        by_column = evidence - product(delayed(resting, delays), curvature)
        by_delay = by_column.reshape(grid.volumes, len(delays), self.units)
        self._gradient = np.zeros_like(resting)  # by volume of the features, before any word
        for at, delay in enumerate(delays):
            self._gradient[: max(grid.volumes - delay, 0)] += by_delay[delay:, at]

        count = len(delays)
        grid_of_blocks = curvature.reshape(count, self.units, count, self.units)
        blocks = grid_of_blocks.transpose(0, 2, 1, 3).reshape(count**2, self.units, self.units)
        moved, felt = np.repeat(delays, count), np.tile(delays, count)
        self._by_pair = moved, felt, blocks
        # Until the run's end cuts off some delays, pairs of delays with one lag act as one.
        lags, first = np.unique(moved - felt, return_index=True)
        sums = np.stack([blocks[moved - felt == lag].sum(axis=0) for lag in lags])
        self._by_lag = moved[first], felt[first], sums

        self._blocks: np.ndarray
        self.scores = np.zeros(1)
        self._first, self._added = 0, np.zeros((1, 0, self.units), resting.dtype)

    def begin(self, word: int) -> None:
        """Prepare g and H of the word with this number."""
        cells = slice(*self._weights.indptr[word : word + 2])
        reached, weights = self._weights.indices[cells], self._weights.data[cells]
        first, size = reached.min(), np.ptp(reached) + 1 + np.ptp(self._delays)
        own = np.zeros(size, np.float32)
        own[reached - first] = weights
        added = np.zeros((len(self.scores), size, self.units), self._added.dtype)
        still = self._added[:, first - self._first :][:, :size]
        added[:, : still.shape[1]] = still
        self._first, self._added = first, added
        self._g = weights @ self._gradient[reached] + own @ added

        is_inside = reached.max() + self._delays.max() < self._volumes
        moved, felt, self._blocks = self._by_lag if is_inside else self._by_pair
        # (volume, block): the word's weight in the row in which that volume feels that block.
        rows = np.arange(size)[:, None] + felt
        exists = (rows >= moved) & (rows - moved < size) & (first + rows < self._volumes)
        self._coupling = np.where(exists, own[np.clip(rows - moved, 0, size - 1)], 0)
        self._h = np.tensordot(own @ self._coupling, self._blocks, 1)

    def score(self, parents: np.ndarray, changes: np.ndarray) -> np.ndarray:
        """Of each parent, were the word's features to differ by its row of `changes`."""
        slope = self._g[parents] - 0.5 * self._product(changes, self._h)
        return self.scores[parents] + np.einsum("ij,ij->i", slope, changes)

    def score_sums(
        self, parents: np.ndarray, by_parent: np.ndarray, words: np.ndarray, by_word: np.ndarray
    ) -> np.ndarray:
        """`score(parents, by_parent[parents] + by_word[words])`, at the cost of the few rows."""
        distinct, words = np.unique(words, return_inverse=True)
        both = np.vstack([by_parent, by_word[distinct]])
        bent, count = self._product(both, self._h), len(by_parent)
        alone = -0.5 * np.einsum("ij,ij->i", bent, both)
        of_parent = self.scores + alone[:count] + np.einsum("ij,ij->i", self._g, by_parent)
        together = self._product(self._g - bent[:count], both[count:].T)
        return of_parent[parents] + alone[count:][words] + together[parents, words]

    def advance(self, parents: np.ndarray, changes: np.ndarray, scores: np.ndarray) -> None:
        """Make hypotheses of these extensions."""
        pushes = np.stack([self._product(changes, block) for block in self._blocks], axis=1)
        self._added = self._added[parents] - self._coupling @ pushes
        self.scores = scores
