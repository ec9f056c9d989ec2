"""What every analysis does first: detrend, scale, and find the series that are missing."""

from dataclasses import dataclass

import numpy as np

from pftools.compute.arrays import Array, beside, namespace, sum_squares

MIN_COVERAGE = 0.8  # the share of every group that a voxel needs
_FLAT = 1e-10  # share of a series' power that rounding alone can leave after detrending


@dataclass(frozen=True)
class Cohort:
    """Who is analysed, in the order of the subject axis."""

    subjects: tuple[str, ...]
    labels: np.ndarray  # (subject,): each one's group, from 0
    detrend: bool = True

    @property
    def name(self) -> str:
        """Names the random stream of a series that belongs to them all."""
        return "\n".join(self.subjects)

    @property
    def membership(self) -> np.ndarray:
        """(group, subject), as 0 and 1."""
        return (self.labels == np.arange(self.labels.max() + 1)[:, None]).astype(np.float32)

    def standardise(self, series: Array) -> tuple[Array, Array, Array]:
        """Unit-norm series, who is present (subject, voxel), and which voxels have enough."""
        xp = namespace(series)
        unit, present = standardise(series, self.detrend)
        membership = self.membership
        needed = np.ceil(MIN_COVERAGE * membership.sum(axis=1, keepdims=True, dtype=float) - 1e-9)
        counts = beside(membership, series) @ present
        return unit, present, xp.all(counts >= beside(needed, series), axis=0)


def standardise(series: Array, detrend: bool = True) -> tuple[Array, Array]:
    """Centre each (..., time) series, remove its linear trend, and scale it to unit norm.

    Flat and non-finite series become 0. The second result is 0 for them and 1 for the others.
    """
    xp = namespace(series)
    volumes = series.shape[-1]
    # Removing the level before narrowing keeps a small signal on a large mean exact.
    rows = xp.reshape(xp.astype(series - series[..., :1], xp.float32, copy=False), (-1, volumes))
    trends = np.vander(np.linspace(-1, 1, volumes), 2 if detrend else 1)
    trends = beside((trends / np.linalg.norm(trends, axis=0)).astype(np.float32), rows)
    fitted = rows @ trends
    rows -= fitted @ trends.T
    power = xp.vecdot(rows, rows)
    present = xp.isfinite(power) & (power > _FLAT * sum_squares(fitted, -1))
    rows *= (xp.where(present, power, 1.0) ** -0.5)[:, None]
    rows[~present] = 0
    presence = xp.astype(xp.reshape(present, series.shape[:-1]), xp.float32)
    return xp.reshape(rows, series.shape), presence


def usable_voxels(series: np.ndarray) -> int:
    """How many of a subject's (voxel, time) series are finite and not flat."""
    with np.errstate(invalid="ignore", over="ignore"):
        values = series.astype(np.result_type(series.dtype, "float32"), copy=False)
        return int(standardise(values)[1].sum())
