"""A made-up study of the paper's size."""

import numpy as np
import pandas as pd
import xarray as xr

from pftools.perspective.listeners import Listeners
from pftools.perspective.study import StudyTests
from pftools.store.series import StoredSeries, write_series

SUBJECTS, VOLUMES, SEGMENTS, COMPONENTS, PAIRS = 40, 450, 179, 32, 5
VOXELS, LOCKED, PERMUTATIONS = 60_000, 11_783, 1000
TIME = 1.5 * (np.arange(VOLUMES) + 0.5)
SPECTRUM = 2 * (VOLUMES // 2 + 1)  # real numbers
GROUP = {f"s{number:02}": "ab"[number % 2] for number in range(SUBJECTS)}


def noise(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)


def study_tests(permutations):
    edges = np.linspace(0, 1.5 * VOLUMES, SEGMENTS + 1)
    embeddings = {
        name: xr.DataArray(noise(at, SEGMENTS, 768), dims=("segment", "component"))
        for at, name in enumerate("ABCDEFG")
    }
    segments = pd.DataFrame({"onset": edges[:-1], "offset": edges[1:]})
    controls = ["AG", "GB", "CD", "EF"]
    return StudyTests(
        segments, embeddings, {"a": "A", "b": "B"}, controls, COMPONENTS, permutations
    )


def write_subject(number, folder, voxels=VOXELS):
    values = noise(number, voxels, VOLUMES)
    locked = np.random.default_rng(0).choice(voxels, LOCKED, replace=False)
    values[locked] += 0.5 * noise(SUBJECTS, LOCKED, VOLUMES)
    return write_series(folder, values)


def listeners_of(series):
    arrays = {subject: StoredSeries.of(stored) for subject, stored in series.items()}
    return Listeners(arrays, GROUP, TIME, np.arange(arrays["s00"].shape[0]))
