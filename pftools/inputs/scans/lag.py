"""The haemodynamic lag at which the auditory cortex follows the sound best."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import scipy

from pftools.errors import InputError
from pftools.inputs.envelopes import Envelope
from pftools.inputs.problems import suggest
from pftools.inputs.scans.scan import Scan, read_scan
from pftools.inputs.tables import matches
from pftools.spaces import Space, VolumeSpace
from pftools.spaces.volume import NIFTI_MNI

LAGS = np.arange(0, 12.01, 0.25)
MOST_SUBJECTS = 10
HESCHLS_GYRI = np.array([(-46.0, -20.0, 8.0), (48.0, -18.0, 8.0)])  # MNI, mm
RADIUS = 12.0
_READ_AT_ONCE = 2
_REMEDY = "Check the onset and the `clock_offset`, or give `bold.lag` in seconds (often 4.5)."


@dataclass(frozen=True)
class LagEstimate:
    lag: float
    r: float
    subjects: int


def auditory_voxels(space: Space, regions: Sequence[str] | None) -> np.ndarray:
    """Flag the named regions, or else whatever lies around Heschl's gyri in MNI space."""
    if regions:
        known = sorted(set(space.region_names.tolist()) - {""})
        for region in regions:
            if not any(matches(region, name) for name in known):
                hint = suggest(region, known) if known else "Give a `bold.atlas`."
                raise InputError(f"`bold.auditory`: there is no region {region!r}. {hint}")
        chosen = [name for name in known if any(matches(region, name) for region in regions)]
        return np.isin(space.region_names, chosen)
    distance = np.linalg.norm(space.coordinates[:, None] - HESCHLS_GYRI, axis=2).min(axis=1)
    near = distance <= RADIUS
    if not near.any() or (isinstance(space, VolumeSpace) and space.xform_code != NIFTI_MNI):
        raise InputError(
            "the auditory cortex cannot be found by its place in MNI space. Name its regions as "
            "`bold.auditory`, or give `bold.lag` in seconds."
        )
    return near


def estimate_lag(
    scans: Sequence[Scan], space: Space, auditory: np.ndarray, sound: Envelope
) -> LagEstimate:
    """From a sample of the subjects, spread over their IDs without regard to their groups."""
    picks = np.unique(np.linspace(0, len(scans) - 1, MOST_SUBJECTS).round().astype(int))
    sample, tr = [replace(scans[pick], lag=0) for pick in picks], scans[0].tr
    # At every lag the same volumes are compared, and none holds the response to the first sound.
    start = max(sound.time[0] + LAGS[-1] + tr, *(scan.start for scan in sample))
    end = min(sound.time[-1], *(scan.end for scan in sample))
    time = sample[0].start + (np.arange(sample[0].volumes) + 0.5) * tr
    time = time[(time >= start + tr / 2) & (time <= end - tr / 2)]
    if len(time) < 30:
        raise InputError(f"the scans and {sound.name} share only {len(time)} volumes. {_REMEDY}")

    def response(scan: Scan) -> np.ndarray:
        series = read_scan(scan, space, time)[auditory]
        return _unit(_unit(series[np.isfinite(series).all(axis=1)]).sum(axis=0))

    with ThreadPoolExecutor(_READ_AT_ONCE) as pool:
        mean = _unit(np.sum(list(pool.map(response, sample)), axis=0))
    r = _unit(np.array([sound.within(time - lag, tr) for lag in LAGS])) @ mean
    best = int(r.argmax())
    if best in (0, len(LAGS) - 1) or r[best] < max(0.15, 3.5 / np.sqrt(len(time))):
        raise InputError(
            f"the auditory response follows {sound.name} at no clear lag from 0 to {LAGS[-1]:g} s "
            f"(at best r = {r[best]:.2f}, at {LAGS[best]:g} s). {_REMEDY}"
        )
    return LagEstimate(float(LAGS[best]), float(r[best]), len(sample))


def _unit(series: np.ndarray) -> np.ndarray:
    """Detrended and of unit norm; flat series stay zero."""
    if not series.size:
        return series
    series = scipy.signal.detrend(series.astype(float))
    return series / np.maximum(np.linalg.norm(series, axis=-1, keepdims=True), 1e-300)
