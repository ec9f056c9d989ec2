"""Every statistic, and every value of its null, against a naive float64 computation."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import pftools
from tests.perspective import oracles

N, SEED = 19, 3
OPTIONS = {"permutations": N, "seed": SEED}


@pytest.fixture(params=["odd length", "even length", "missing", "more voxels than segments"])
def study(request):
    shape = {"even length": {"volumes": 60}, "more voxels than segments": {"voxels": 23}}
    bold, segments, embeddings = oracles.make_study(**shape.get(request.param, {}))
    if request.param == "missing":
        in_a, in_b = (np.flatnonzero(bold["group"] == group)[0] for group in "ab")
        bold[in_a, 0, 7], bold[in_b, 0], bold[in_b, 2, 0] = np.nan, 5.0, np.inf
    return bold, segments, embeddings


def assert_same_test(result, statistic, expected, prefix=""):
    observed, null, p_fwer = expected
    assert_allclose(result[statistic], observed, atol=3e-5)
    assert_allclose(result[f"{prefix}null_max"], null.max(axis=1), atol=3e-5)
    assert_allclose(result[f"{prefix}p_fwer"], p_fwer)


def test_isc(study):
    bold = study[0] + np.random.default_rng(0).normal(0, 3, study[0].shape) * (study[0] != 5)
    result = pftools.isc(bold, **OPTIONS)
    observed, null, _ = oracles.permuted(lambda k: oracles.pairwise_isc(bold, k, SEED), N)
    p = (1 + (null >= observed).sum(axis=0)) / (1 + N)
    assert_allclose(result["isc"], oracles.leave_one_out_isc(bold), atol=1e-5)
    assert_allclose(result["null_max"], null.max(axis=1), atol=1e-5)
    assert_allclose(result["p"], p)
    assert_allclose(result["q"], stats.false_discovery_control(p))


def test_isc_equals_brainiak():
    from brainiak.isc import isc

    bold = oracles.make_study(voxels=40)[0]
    bold /= bold.std("time")  # BrainIAK leaves z-scoring to its caller
    expected = isc(bold.transpose("time", "voxel", "subject").values, summary_statistic="mean")
    assert_allclose(pftools.isc(bold, detrend=False, **OPTIONS)["isc"], expected, atol=1e-5)


def test_group_encoding(study):
    bold, segments, embeddings = study
    result = pftools.group_encoding(bold, segments, embeddings["a"], **OPTIONS)
    expected = oracles.permuted(
        lambda k: oracles.group_encoding(bold, segments, embeddings["a"], k, SEED), N
    )
    assert_same_test(result, "r2_adj", expected)
    assert_allclose(result["null_mean"], expected[1].mean(axis=0), atol=1e-5)


def test_dependent_and_unevenly_scaled_components_count_by_their_rank():
    bold, segments, embeddings = oracles.make_study()
    plain = embeddings["a"]
    awkward = xr.concat([plain * [1e-4, 1, 1e4], plain[:, :1], 0 * plain[:, :1] + 7], "component")
    first, second = (pftools.group_encoding(bold, segments, e, **OPTIONS) for e in (plain, awkward))
    xr.testing.assert_allclose(first, second, atol=1e-5)


def test_classification_and_contrast(study):
    bold, segments, embeddings = study
    result = pftools.classify_perspective(bold, segments, embeddings, **OPTIONS)
    fits = oracles.subject_fits(bold, segments, embeddings)
    accuracy = oracles.permuted(lambda k: oracles.accuracy(bold, fits, k, SEED), N)
    assert_same_test(result, "accuracy", accuracy)
    contrast = oracles.permuted(lambda k: oracles.contrast(bold, fits, k, SEED), N)
    assert_same_test(result, "t", contrast, prefix="t_")
    guesses = [fit.idxmax(axis=1).reindex(range(len(bold)), fill_value="") for fit in fits]
    assert_array_equal(result["predicted"].T, guesses)


def test_classification_of_three_groups():
    bold, segments, embeddings = oracles.make_study(sizes=(3, 6, 4))
    embeddings = {group: embeddings[group] for group in "cab"}
    result = pftools.classify_perspective(bold, segments, embeddings, **OPTIONS)
    fits = oracles.subject_fits(bold, segments, embeddings)
    expected = oracles.permuted(lambda k: oracles.accuracy(bold, fits, k, SEED), N)
    assert_same_test(result, "accuracy", expected)


def test_distance(study):
    bold, segments, _ = study
    model = np.random.default_rng(1).random(len(segments))
    result = pftools.distance_correlation(bold, segments, model, **OPTIONS)
    r, phases, p_phases = oracles.permuted(
        lambda k: oracles.distance(bold, segments, model, k, 0, SEED), N
    )
    _, labels, p_labels = oracles.permuted(
        lambda k: oracles.distance(bold, segments, model, 0, k, SEED), N
    )
    assert_same_test(result, "r", (r, phases, np.maximum(p_phases, p_labels)))
    assert_allclose(result["null_max_labels"], labels.max(axis=1), atol=3e-5)


def test_ratings():
    segments, random = oracles.make_study()[1], np.random.default_rng(2)
    model = random.random(len(segments))
    ratings = pd.DataFrame(model[:, None] + random.random((len(segments), 4)) * [1, 2, 3, 4])
    result = pftools.ratings_correlation(ratings, segments, model, **OPTIONS)

    log_duration = np.log(segments["offset"] - segments["onset"])
    design = np.column_stack([np.ones(len(model)), log_duration, segments.index])

    def net(values):
        return values - design @ np.linalg.lstsq(design, values)[0]

    def partial(k):
        return [
            stats.pearsonr(net(model), net(oracles.surrogate(net(mean), "ratings", "", k, SEED)))[0]
        ]

    mean = stats.zscore(ratings.to_numpy()).mean(axis=1)
    observed, null, p = oracles.permuted(partial, N)
    assert_allclose(result["r"], stats.pearsonr(mean, model)[0])
    assert_allclose([result["partial_r"], result["p"]], [observed[0], p[0]], atol=1e-6)
    assert_allclose(result["null_r"], null[:, 0], atol=1e-6)
    covariance = ratings.cov().to_numpy()
    assert_allclose(result["cronbach_alpha"], 4 / 3 * (1 - covariance.trace() / covariance.sum()))


def test_components_share_one_basis():
    embeddings = oracles.make_study(components=9)[2]
    reduced = pftools.reduce_embeddings(embeddings, 4)
    stacked = np.vstack([embeddings["a"], embeddings["b"]])
    _, strengths, axes = np.linalg.svd(stacked - stacked.mean(axis=0), full_matrices=False)
    a, b = np.split((stacked - stacked.mean(axis=0)) @ axes[:4].T, 2)
    cosine = (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
    assert_allclose(pftools.model_distance(reduced["a"], reduced["b"]), 1 - cosine)
    assert_allclose(reduced["a"].variance_kept, (strengths[:4] ** 2).sum() / (strengths**2).sum())


def test_alice_gives_the_published_isc(real_data, caplog):
    files = sorted((real_data / "alice" / "rois").iterdir())
    coords = {"subject": [file.name[:3] for file in files]}
    bold = xr.DataArray([np.loadtxt(f) for f in files], coords, ("subject", "time", "voxel"))
    result = pftools.isc(bold)
    assert_allclose(result["isc"], [0.2931, 0.1817, 0.3878, 0.2658, 0.2173, 0.1422], atol=5e-5)
    assert (result["valid_subjects"] == 27).all()
    assert "s33 is left out" in caplog.text
