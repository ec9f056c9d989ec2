"""Whether a difference between two groups has to do with the models, or only happens to fit."""

from collections.abc import Sequence

import numpy as np

from pftools.compute.arrays import Array, beside, namespace, rfft, safe_divide, sum_squares
from pftools.compute.statistic import Prepared, Statistic
from pftools.inference.surrogates import PHASES, phase_steps
from pftools.perspective.kernels.regression import regression_basis
from pftools.perspective.kernels.segments import SurrogateMap
from pftools.perspective.kernels.series import Cohort


class LeaningAdvantage(Statistic):
    """How far the two groups' means lean towards their own models, in adjusted R²: under the first
    set of models less under each other set.

    Both means get the same phases, so surrogates keep the groups' difference and lose only its
    link to the models. `weights` is (segment, time).
    """

    voxel_tile = 512

    def __init__(
        self, cohort: Cohort, weights: np.ndarray, models: Sequence[Sequence[np.ndarray]], seed: int
    ) -> None:
        self.cohort, self.seed, segments = cohort, seed, len(weights)
        self.surrogates = SurrogateMap(weights - weights.mean(axis=0))
        rows, signs = [], []
        for at, pair in enumerate(models):
            # The study's models count for every control, and a control's against itself.
            of_maps = (at == 0) - np.eye(len(models))[at, 1:]
            for side, (basis, rank) in zip((1, -1), map(regression_basis, pair), strict=True):
                rows.append(basis[:rank])
                signs += [side * of_maps * (segments - 1) / (segments - rank - 1)] * rank
        self.bases, self.signs = np.vstack(rows).astype("f4"), np.array(signs, "f4").T
        self.floats_per_cell = segments + len(self.bases)

    def prepare(self, series: Array) -> Prepared:
        unit, _, covered = self.cohort.standardise(series)
        sums = namespace(unit).tensordot(beside(self.cohort.membership, unit), unit, axes=1)
        return Prepared((rfft(sums[0]), rfft(sums[1])), covered)

    def draw(self, permutations: range) -> np.ndarray:
        volumes = self.surrogates.volumes
        return PHASES[phase_steps(self.seed, "leaning", self.cohort.name, permutations, volumes)]

    def evaluate(self, draws: Array, *data: Array) -> Array:
        first, second = (self._leaning(self.surrogates(draws, spectrum)) for spectrum in data)
        return first - second

    def _leaning(self, values: Array) -> Array:
        """Of (permutation, segment, voxel) values."""
        coordinates = beside(self.bases, values) @ values
        coordinates *= coordinates
        return safe_divide(
            beside(self.signs, values) @ coordinates, sum_squares(values, 1)[:, None]
        )
