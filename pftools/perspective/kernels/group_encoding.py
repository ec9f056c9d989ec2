"""How well a model's components fit a group's mean response."""

import numpy as np

from pftools.compute.arrays import Array, beside, namespace, rfft, sum_squares
from pftools.compute.statistic import Prepared, Statistic
from pftools.inference.surrogates import PHASES, phase_steps
from pftools.perspective.kernels.regression import adjusted_r2, regression_basis
from pftools.perspective.kernels.segments import SurrogateMap
from pftools.perspective.kernels.series import Cohort


class GroupEncoding(Statistic):
    """Adjusted R² of the group's mean per segment, against phase surrogates of its volumes.

    `weights` is (segment, time) and `components` is (segment, component). The first `held` volumes
    stay as they are in every surrogate.
    """

    def __init__(
        self, cohort: Cohort, weights: np.ndarray, components: np.ndarray, seed: int, held: int = 0
    ) -> None:
        basis, self.rank = regression_basis(components)
        self.cohort, self.seed, self.segments = cohort, seed, len(weights)
        self.held, self.opening = held, (basis @ weights[:, :held]).astype(np.float32)
        self.surrogates = SurrogateMap(basis @ weights[:, held:])
        self.floats_per_cell = self.segments

    def prepare(self, series: Array) -> Prepared:
        unit, _, covered = self.cohort.standardise(series)
        total = namespace(unit).sum(unit, axis=0)
        opening = beside(self.opening, total) @ total[:, : self.held].T
        return Prepared((rfft(total[:, self.held :]), opening), covered)

    def draw(self, permutations: range) -> np.ndarray:
        volumes = self.surrogates.volumes
        return PHASES[phase_steps(self.seed, "encoding", self.cohort.name, permutations, volumes)]

    def evaluate(self, draws: Array, *data: Array) -> Array:
        spectrum, opening = data
        coordinates = self.surrogates(draws, spectrum)
        coordinates += opening
        explained = sum_squares(coordinates[:, : self.rank], 1)
        total = explained + sum_squares(coordinates[:, self.rank :], 1)
        return adjusted_r2(explained, total, self.segments, self.rank)[:, None]
