"""The one gate for brain data: labelled arrays in, per-subject series in a fixed order out."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from pftools.compute.fanout import VOXEL_CHUNK
from pftools.errors import InputError
from pftools.perspective.kernels.segments import overlap_weights
from pftools.perspective.kernels.series import Cohort, usable_voxels

logger = logging.getLogger("pftools")

MIN_VOLUMES = 8


@dataclass(frozen=True)
class Listeners:
    """Each subject's (voxel, time) series, in memory or in the store."""

    series: dict[str, Any]
    group: dict[str, str]  # by subject
    time: np.ndarray | None
    voxel: np.ndarray  # the labels of the voxel axis

    @property
    def subjects(self) -> tuple[str, ...]:
        """Sorted, so that the order in which they came changes nothing."""
        return tuple(sorted(self.series))

    @property
    def groups(self) -> list[str]:
        return sorted({group for name, group in self.group.items() if name in self.series})

    @property
    def arrays(self) -> list[Any]:
        return [self.series[subject] for subject in self.subjects]

    @property
    def volumes(self) -> int:
        return int(self.arrays[0].shape[1])

    def in_groups(self, groups: Sequence[str]) -> Self:
        kept = {name: values for name, values in self.series.items() if self.group[name] in groups}
        return replace(self, series=kept)

    def at_voxels(self, index: np.ndarray) -> Self:
        series = {name: values[index] for name, values in self.series.items()}
        return replace(self, series=series, voxel=self.voxel[index])

    def from_volume(self, first: int) -> Self:
        series = {name: values[:, first:] for name, values in self.series.items()}
        return replace(self, series=series, time=None if self.time is None else self.time[first:])

    def as_one_cohort(self, detrend: bool) -> Cohort:
        return Cohort(self.subjects, np.zeros(len(self.series), dtype=int), detrend)

    def as_groups(self, groups: Sequence[str], detrend: bool) -> Cohort:
        if not self.group:
            raise InputError("bold needs a `group` coordinate along `subject`.")
        sizes = Counter(self.group[subject] for subject in self.series)
        if len(groups) < 2 or set(sizes) != set(groups) or min(sizes.values()) < 2:
            raise InputError(
                f"Expected two or more groups ({', '.join(groups)}) of at least two subjects with"
                f" data, but bold has {dict(sizes)}. Select the subjects of those groups."
            )
        labels = np.array([groups.index(self.group[subject]) for subject in self.subjects])
        return Cohort(self.subjects, labels, detrend)

    def segment_weights(self, segments: pd.DataFrame) -> np.ndarray:
        """(segment, time) weights that average the volumes of each segment."""
        if self.time is None:
            raise InputError("bold needs a `time` coordinate: each volume's centre in seconds.")
        onset, offset = segment_times(segments)
        weights = overlap_weights(onset, offset, self.time)
        covered = weights.sum(axis=1, keepdims=True)
        if len(empty := np.flatnonzero(covered == 0)):
            raise InputError(
                f"{len(empty)} segments overlap no volume, the first from {onset[empty[0]]:g} to"
                f" {offset[empty[0]]:g} s, while bold runs from {self.time[0]:g} to"
                f" {self.time[-1]:g} s. Drop them, or put both on the story's clock."
            )
        return weights / covered


def segment_times(segments: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    if not isinstance(segments, pd.DataFrame) or not {"onset", "offset"} <= set(segments):
        raise InputError("segments must be a DataFrame with `onset` and `offset`.")
    onset, offset = (_seconds(segments[column].to_numpy()) for column in ("onset", "offset"))
    if not np.all(offset > onset):
        raise InputError(f"Segment {np.argmin(offset > onset)} must end after it starts.")
    return onset, offset


def as_listeners(bold: xr.DataArray | Listeners) -> Listeners:
    """Check `bold`, and leave out subjects who have no data at all."""
    if isinstance(bold, Listeners):
        return bold
    if not isinstance(bold, xr.DataArray) or set(bold.dims) != {"subject", "voxel", "time"}:
        found = getattr(bold, "dims", type(bold).__name__)
        raise InputError(f"bold must be a DataArray of (subject, voxel, time); got {found}.")
    if bold.sizes["time"] < MIN_VOLUMES or not bold.sizes["voxel"]:
        raise InputError(f"bold needs a voxel and {MIN_VOLUMES} volumes; got {dict(bold.sizes)}.")
    subjects = [str(subject) for subject in bold["subject"].values]
    if repeated := [name for name, count in Counter(subjects).items() if count > 1]:
        raise InputError(f"Subjects must have distinct IDs; repeated: {', '.join(repeated)}.")
    values = bold.variable.transpose("subject", "voxel", "time")
    series = {name: values[at] for at, name in enumerate(subjects)}
    for name in [name for name in subjects if not _has_data(series[name])]:
        logger.warning("%s is left out: every voxel is flat or missing.", name)
        del series[name]
    if not series:
        raise InputError("Every series in bold is flat or has missing values.")
    group = {}
    if "group" in bold.coords:
        labels = np.broadcast_to(bold["group"].values, len(subjects))
        if pd.isna(labels).any():
            raise InputError(f"{subjects[pd.isna(labels).argmax()]} has no group. Leave it out.")
        group = dict(zip(subjects, map(str, labels), strict=True))
    return Listeners(series, group, _time(bold), bold["voxel"].values)


def _has_data(series: xr.Variable) -> bool:
    starts = range(0, series.shape[0], VOXEL_CHUNK)
    return any(usable_voxels(series[at : at + VOXEL_CHUNK].values) for at in starts)


def _time(bold: xr.DataArray) -> np.ndarray | None:
    if "time" not in bold.coords:
        return None
    time = _seconds(bold["time"].values)
    steps = np.diff(time)
    if not (steps[0] > 0 and np.allclose(steps, steps[0], rtol=1e-2)):
        raise InputError("bold's `time` must rise in equal steps: phase surrogates allow no gaps.")
    return time


def _seconds(times: np.ndarray) -> np.ndarray:
    if times.dtype.kind == "m":
        return times / np.timedelta64(1, "s")
    if times.dtype.kind not in "iuf":
        raise InputError(f"Times must be seconds on the story's clock; got {times.dtype}.")
    return times.astype(float)
