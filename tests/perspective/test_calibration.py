"""A quick version of `benchmarks/calibration.py`: a gross loss of level fails here."""

from collections import Counter

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

import pftools
from benchmarks.calibration import LEVEL, count_rejections
from pftools.simulate.null import NULL_CASES, autocorrelated

DATASETS = 30  # per case


def test_each_test_holds_its_level():
    random = np.random.default_rng(0)
    edges = np.cumsum([0, *random.lognormal(1.15, 0.6, 60)])
    segments = pd.DataFrame({"onset": edges[:-1], "offset": edges[1:]})
    base = autocorrelated(random, (60, 12), 0.6)
    # Short segments have noisier embeddings, so the models' distance depends on duration.
    variants = base + random.standard_normal((2, 60, 12)) / np.sqrt(np.diff(edges))[:, None]
    embeddings = xr.DataArray(variants, dims=("group", "segment", "component"))
    components = pftools.reduce_embeddings(dict(zip("ab", embeddings, strict=True)), 8)

    total = Counter()
    for number, (name, case) in enumerate(NULL_CASES.items()):
        seeds = range(number * DATASETS, (number + 1) * DATASETS)
        counts = count_rejections(case, segments, components, seeds)
        assert counts.pop("datasets with a selection") >= 0.9 * DATASETS, name
        assert max(counts.values()) <= stats.binom.isf(2e-4, DATASETS, LEVEL), (name, counts)
        total.update(counts)
    assert len(total) == 7
    assert max(total.values()) <= stats.binom.isf(2e-3, len(NULL_CASES) * DATASETS, LEVEL), total
    assert sum(total.values()) >= 20, total  # a test that never rejects would pass the rest


def test_isc_holds_its_level_when_everybody_gets_noisier():
    noise = np.random.default_rng(0).standard_normal((8, 2000, 200)) * np.geomspace(1, 4, 200)
    p = pftools.isc(xr.DataArray(noise, dims=("subject", "voxel", "time")), permutations=199)["p"]
    assert 0.035 < (p <= LEVEL).mean() < 0.07  # unlevelled, about 0.1
