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
from pftools.perspective.kernels.series import Cohort

# A real product with these gives the real and the imaginary part of a shifted coefficient.
_ROTATIONS = np.stack([PHASES.conj(), 1j * PHASES.conj()]).astype(np.complex64)


class IntersubjectCorrelation(Statistic):
    """Tests the mean pairwise correlation, (‖Σxₛ‖² − S) / (S(S − 1)) for unit-norm series.

    By Parseval the norm is a sum over frequencies, each one small matrix product, so the cost
    is linear in subjects. The leave-one-out ISC is an extra.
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
        spectrum = rfft(unit)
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


def leave_one_out_isc(unit: Array, present: Array) -> Array:
    """Each subject against the mean of the others: mean Fisher z, as r. (voxel,)"""
    xp = namespace(unit)
    total = xp.sum(unit, axis=0)
    with_total = xp.vecdot(unit, total)
    others_norm = xp.sqrt(xp.clip(xp.vecdot(total, total) - 2 * with_total + 1, 0, None))
    r = xp.clip(safe_divide(with_total - 1, others_norm), -1 + 1e-7, 1 - 1e-7)
    return xp.tanh(safe_divide(xp.sum(xp.atanh(r) * present, axis=0), xp.sum(present, axis=0)))
