"""Each listener's data quality: how well they follow their group, and the signal's jumps."""

from functools import partial

import numpy as np
import xarray as xr

from pftools.perspective.kernels.series import Cohort, standardise
from pftools.perspective.listeners import Listeners
from pftools.perspective.sums import sum_over_voxels

_LONGEST_SHIFT = 6  # volumes


def quality_node(listeners: Listeners) -> xr.Dataset:
    """Means over all the voxels of `listeners`."""
    longest = min(_LONGEST_SHIFT, listeners.volumes // 4)
    shifts = np.arange(-longest, longest + 1)
    groups = [listeners.group[subject] for subject in listeners.subjects]
    cohort = Cohort(listeners.subjects, np.unique(groups, return_inverse=True)[1])
    sums = sum_over_voxels(partial(_sums, cohort, shifts), listeners)
    voxels, by_shift, changes = np.split(sums, [1, 1 + len(shifts)], axis=1)
    by_shift /= np.where(voxels > 0, voxels, np.nan)
    dvars = np.sqrt(changes)
    low, high = np.quantile(dvars, [0.25, 0.75], axis=1, keepdims=True)
    return xr.Dataset(
        {
            "isc": ("subject", by_shift[:, longest]),
            "isc_by_shift": (("subject", "shift"), by_shift),
            "best_shift": ("subject", np.where(voxels[:, 0] > 0, shifts[by_shift.argmax(1)], 0)),
            "spikes": ("subject", np.mean(dvars > high + 1.5 * (high - low), axis=1)),
        },
        coords={"subject": list(listeners.subjects), "shift": shifts},
    )


def _sums(cohort: Cohort, shifts: np.ndarray, series: np.ndarray) -> np.ndarray:
    """Per subject: the voxels present, their r at each shift, and each volume's squared change."""
    unit, present = standardise(series)
    totals = np.tensordot(cohort.membership, unit, axes=1)
    rows = []
    for own, group, count in zip(unit, cohort.labels, present.sum(axis=1), strict=True):
        others = totals[group] - own
        others /= np.maximum(np.linalg.norm(others, axis=1, keepdims=True), 1e-3)
        by_shift = [_shifted_product(own, others, shift) for shift in shifts]
        rows.append([count, *by_shift, *np.square(np.diff(own)).sum(axis=0)])
    return np.array(rows, dtype=float)


def _shifted_product(own: np.ndarray, others: np.ndarray, shift: int) -> float:
    """Σ own[t + shift] · others[t], over voxels and the volumes that overlap."""
    late, early = (own, others) if shift >= 0 else (others, own)
    return float(np.vecdot(late[:, abs(shift) :], early[:, : own.shape[1] - abs(shift)]).sum())
