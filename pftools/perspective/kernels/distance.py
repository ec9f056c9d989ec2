"""Whether two groups' responses differ most where two models do, under two nulls."""

import numpy as np

from pftools.compute.arrays import Array, beside, namespace, rfft, safe_divide, sum_squares
from pftools.compute.statistic import Prepared, Statistic
from pftools.inference.surrogates import PHASES, phase_steps, shuffled_labels
from pftools.perspective.kernels.segments import SurrogateMap, apply_map
from pftools.perspective.kernels.series import Cohort


class _Distance(Statistic):
    """Pearson r of each (map, segment) model distance with |difference of the group means|."""

    def __init__(
        self, cohort: Cohort, weights: np.ndarray, distances: np.ndarray, seed: int
    ) -> None:
        self.cohort, self.weights, self.seed = cohort, weights, seed
        segments = self.floats_per_cell = len(weights)
        rows = np.vstack([distances - distances.mean(axis=1, keepdims=True), np.ones(segments)])
        # The last row gives the neural distance's mean in the same product.
        self.probes = (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)

    def correlate(self, difference: Array) -> Array:
        """(permutation, segment, voxel) differences, at any scale, give the statistic."""
        xp = namespace(difference)
        products = beside(self.probes, difference) @ xp.abs(difference)
        squares = sum_squares(difference, 1) - products[:, -1] ** 2
        r = safe_divide(products[:, :-1], xp.sqrt(xp.clip(squares, 0, None))[:, None])
        return xp.clip(r, -1, 1)

    def deviations(self, series: Array) -> tuple[Array, Array]:
        """Each series less the mean of those present, and the voxels with enough of them.

        One group's sum of these is proportional to the difference of the group means.
        """
        xp = namespace(series)
        unit, present, covered = self.cohort.standardise(series)
        unit -= safe_divide(xp.sum(unit, axis=0), xp.sum(present, axis=0)[:, None])
        unit[present == 0] = 0
        return unit, covered


class DistanceAgainstPhases(_Distance):
    """The null is phase surrogates of the difference, drawn on volumes."""

    def __init__(
        self, cohort: Cohort, weights: np.ndarray, distances: np.ndarray, seed: int
    ) -> None:
        super().__init__(cohort, weights, distances, seed)
        self.surrogates = SurrogateMap(weights)

    def prepare(self, series: Array) -> Prepared:
        deviations, covered = self.deviations(series)
        first = beside(self.cohort.membership[0], series)
        return Prepared((rfft(namespace(series).tensordot(first, deviations, axes=1)),), covered)

    def draw(self, permutations: range) -> np.ndarray:
        volumes = self.surrogates.volumes
        return PHASES[phase_steps(self.seed, "distance", self.cohort.name, permutations, volumes)]

    def evaluate(self, draws: Array, *data: Array) -> Array:
        return self.correlate(self.surrogates(draws, *data))


class DistanceAgainstLabels(_Distance):
    """The null is shuffled group labels."""

    voxel_tile = 64

    def prepare(self, series: Array) -> Prepared:
        deviations, covered = self.deviations(series)
        values = apply_map(self.weights, deviations).mT
        return Prepared((namespace(series).reshape(values, (len(values), -1)),), covered)

    def draw(self, permutations: range) -> np.ndarray:
        """(permutation, subject): 1 for the first group."""
        subjects, labels = self.cohort.subjects, self.cohort.labels
        shuffled = shuffled_labels(self.seed, "distance labels", subjects, labels, permutations)
        return (shuffled == 0).astype(np.float32)

    def evaluate(self, draws: Array, *data: Array) -> Array:
        shape = (len(draws), len(self.weights), -1)
        return self.correlate(namespace(draws).reshape(draws @ data[0], shape))
