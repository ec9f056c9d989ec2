"""Which group's model fits each listener best, against shuffled group labels."""

from collections.abc import Sequence

import numpy as np

from pftools.compute.arrays import Array, namespace, safe_divide, sum_squares
from pftools.compute.statistic import Prepared, Statistic
from pftools.inference.surrogates import shuffled_labels
from pftools.perspective.kernels.regression import adjusted_r2, regression_basis
from pftools.perspective.kernels.segments import apply_map
from pftools.perspective.kernels.series import Cohort


class _ModelFits(Statistic):
    """A statistic of each subject's fit to each model, which no label changes.

    `weights` is (segment, time). `models` holds, for each map, one (segment, component) array
    per group.
    """

    voxel_tile = 256

    def __init__(
        self, cohort: Cohort, weights: np.ndarray, models: Sequence[Sequence[np.ndarray]], seed: int
    ) -> None:
        self.cohort, self.seed, self.groups = cohort, seed, len(models[0])
        self.weights = weights - weights.mean(axis=0)
        bases = (regression_basis(model) for per_group in models for model in per_group)
        self.bases = [basis[:rank] for basis, rank in bases]
        self.floats_per_cell = 4 * len(self.bases)

    def fits(self, unit: Array) -> Array:
        """Adjusted R², (group, subject, map, voxel)."""
        xp = namespace(unit)
        values = apply_map(self.weights, unit)
        total = sum_squares(values, -1)
        fits = [
            adjusted_r2(sum_squares(apply_map(basis, values), -1), total, *basis.shape[::-1])
            for basis in self.bases
        ]
        by_map = xp.reshape(xp.stack(fits), (-1, self.groups, *total.shape))
        return xp.permute_dims(by_map, (1, 2, 0, 3))

    def draw(self, permutations: range) -> np.ndarray:
        """(group, permutation, subject), as 0 and 1."""
        cohort = self.cohort
        labels = shuffled_labels(self.seed, "labels", cohort.subjects, cohort.labels, permutations)
        return (labels == np.arange(self.groups)[:, None, None]).astype(np.float32)


class Classification(_ModelFits):
    """Balanced accuracy of giving each subject the group whose model fits best."""

    def prepare(self, series: Array) -> Prepared:
        xp = namespace(series)
        unit, present, covered = self.cohort.standardise(series)
        assigned = (present[:, None] > 0) & covered
        predicted = xp.where(assigned, xp.argmax(self.fits(unit), axis=0), -1)
        hits = xp.astype(xp.stack([predicted == group for group in range(self.groups)]), xp.float32)
        return Prepared(
            (xp.reshape(hits, (*hits.shape[:2], -1)), present),
            covered,
            {"predicted": xp.astype(predicted, xp.int8)},
        )

    def evaluate(self, draws: Array, *data: Array) -> Array:
        hits, present = data
        xp = namespace(hits)
        sizes = (draws @ present)[:, :, None]
        correct = xp.reshape(draws @ hits, (*draws.shape[:2], -1, present.shape[1]))
        return xp.mean(safe_divide(correct, sizes), axis=0)


class Contrast(_ModelFits):
    """Two-sample t, first group against second, of the first model's R² minus the second's."""

    def prepare(self, series: Array) -> Prepared:
        xp = namespace(series)
        unit, present, covered = self.cohort.standardise(series)
        # A large t magnifies rounding, which would break the ties of small groups.
        fits, present = xp.astype(self.fits(unit), xp.float64), xp.astype(present, xp.float64)
        count = xp.sum(present, axis=0)
        gain = (fits[0] - fits[1]) * present[:, None]
        gain = (gain - safe_divide(xp.sum(gain, axis=0), count)) * present[:, None]
        data = (xp.reshape(gain, (len(gain), -1)), sum_squares(gain, 0), present, count)
        return Prepared(data, covered)

    def evaluate(self, draws: Array, *data: Array) -> Array:
        gain, squares, present, count = data
        xp = namespace(gain)
        first = xp.astype(draws[0], xp.float64)
        size = (first @ present)[:, None]
        spread = count / xp.clip(size * (count - size), 1, None)
        total = xp.reshape(first @ gain, (len(first), *squares.shape))
        variance = xp.clip(squares - total**2 * spread, 0, None) / xp.clip(count - 2, 1, None)
        return safe_divide(total * xp.sqrt(spread), xp.sqrt(variance))


class ContrastAdvantage(Contrast):
    """The same t, of the first set of models' difference in R² less each other set's."""

    def fits(self, unit: Array) -> Array:
        fits = super().fits(unit)
        return fits[:, :, :1] - fits[:, :, 1:]
