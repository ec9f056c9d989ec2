"""Inter-subject correlation (Hasson et al., 2004) against phase surrogates of every subject."""

import numpy as np

from pftools.compute.arrays import (
    Array,
    beside,
    interleave,
    namespace,
    on_cpu,
    rfft,
    safe_divide,
    sum_squares,
)
from pftools.compute.statistic import Prepared, Statistic
from pftools.inference.surrogates import PHASES, parseval_weights, phase_steps
from pftools.perspective.kernels.segments import apply_map
from pftools.perspective.kernels.series import Cohort, standardise

# A real product with these gives the real and the imaginary part of a shifted coefficient.
_ROTATIONS = np.stack([PHASES.conj(), 1j * PHASES.conj()]).astype(np.complex64)

_KNOT_SPACING = 12  # volumes between estimates of a series' local power
_POWER_FLOOR = 0.1  # of its mean power, so that a silent stretch is not blown up


class IntersubjectCorrelation(Statistic):
    """Tests the mean pairwise correlation, (‖Σxₛ‖² − S) / (S(S − 1)) for unit-norm series.

    By Parseval the norm is a sum over frequencies, each one small matrix product, so the cost
    is linear in subjects. The leave-one-out ISC, of the series before `level_noise`, is an extra.
    """

    voxel_tile = 256
    floats_per_cell = 32
    _frequencies_at_once = 8  # their products stay in the processor's cache

    def __init__(self, cohort: Cohort, volumes: int, seed: int) -> None:
        self.cohort, self.volumes, self.seed = cohort, volumes, seed

    def prepare(self, series: Array) -> Prepared:
        xp = namespace(series)
        unit, present, covered = self.cohort.standardise(series)
        count = xp.sum(present, axis=0)
        spectrum = rfft(standardise(level_noise(unit), self.cohort.detrend)[0])
        spectrum *= beside(np.sqrt(parseval_weights(self.volumes), dtype=np.float32), series)
        by_frequency = interleave(xp.permute_dims(spectrum, (2, 1, 0)))
        extras = {"isc": leave_one_out_isc(unit, present), "valid_subjects": count}
        return Prepared((by_frequency.mT, count), covered & (count > 1), extras)

    def draw(self, permutations: range) -> np.ndarray:
        """(frequency, real or imaginary × permutation, subject × 2)."""
        steps = np.stack(
            [
                phase_steps(self.seed, "isc", subject, permutations, self.volumes).T
                for subject in self.cohort.subjects
            ],
            axis=-1,
        )
        return interleave(np.concatenate(_ROTATIONS.take(steps, axis=1), axis=1))

    def evaluate(self, draws: Array, *data: Array) -> Array:
        spectrum, count = data
        step = self._frequencies_at_once * (1 if on_cpu(spectrum) else 8)
        power = 0
        for at in range(0, len(spectrum), step):
            power += sum_squares(draws[at : at + step] @ spectrum[at : at + step], 0)
        xp = namespace(spectrum)
        norm = xp.sum(xp.reshape(power, (2, -1, 1, len(count))), axis=0)
        return safe_divide(norm - count, count * (count - 1))


def level_noise(unit: Array) -> Array:
    """Divide each unit-norm series by its own running amplitude.

    Surrogates are equally loud throughout. Listeners who are all noisier in one part of the scan
    correlate by chance more than those do, which would make the null too narrow.
    """
    volumes = unit.shape[-1]
    knots = max(2, round(volumes / _KNOT_SPACING) + 1)
    tents = np.maximum(0, 1 - abs(np.linspace(0, knots - 1, volumes) - np.arange(knots)[:, None]))
    power = apply_map(volumes * tents / tents.sum(axis=1, keepdims=True), unit * unit)
    levelled = apply_map(tents.T, (power + _POWER_FLOOR) ** -0.5)
    levelled *= unit
    return levelled


def leave_one_out_isc(unit: Array, present: Array) -> Array:
    """Each subject against the mean of the others: mean Fisher z, as r. (voxel,)"""
    xp = namespace(unit)
    total = xp.sum(unit, axis=0)
    with_total = xp.vecdot(unit, total)
    others_norm = xp.sqrt(xp.clip(xp.vecdot(total, total) - 2 * with_total + 1, 0, None))
    r = xp.clip(safe_divide(with_total - 1, others_norm), -1 + 1e-7, 1 - 1e-7)
    return xp.tanh(safe_divide(xp.sum(xp.atanh(r) * present, axis=0), xp.sum(present, axis=0)))
