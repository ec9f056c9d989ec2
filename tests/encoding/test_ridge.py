"""The estimators against himalaya, scikit-learn and brute force."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, TimeSeriesSplit
from sklearn.utils.estimator_checks import check_estimator

from pftools import BandedRidgeCV, InputError, RidgeCV
from pftools.compute.devices import choose_device
from pftools.encoding.folds import folds_by_chunk, folds_by_group

ALPHAS = np.logspace(-1, 6, 8)


def problem(rows, columns, voxels=30, seed=0, dtype=np.float64):
    """Correlated columns with offsets, and voxels from pure noise to nearly pure signal."""
    random = np.random.default_rng(seed)
    x = random.standard_normal((rows, columns)) + random.standard_normal((rows, 1))
    signal = x @ random.standard_normal((columns, voxels)) / np.sqrt(columns)
    y = signal * np.linspace(0, 3, voxels) + random.standard_normal((rows, voxels))
    return (x + 0.5).astype(dtype), (y + 0.3).astype(dtype)


def brute_force_errors(x, y, alphas, splits, intercept=True):
    """(penalty, voxel) held-out squared error, from one scikit-learn fit per fold and penalty."""
    x, y = x.astype(float), y.astype(float)

    def error(alpha, train, test):
        model = Ridge(alpha, fit_intercept=intercept, solver="svd").fit(x[train], y[train])
        return ((model.predict(x[test]) - y[test]) ** 2).sum(axis=0)

    return np.array([sum(error(alpha, *split) for split in splits) for alpha in alphas])


def assert_matches_scikit_learn(model, x, y, splits, tolerance=1e-7):
    intercept = model.fit_intercept
    errors = brute_force_errors(x, y, model.alphas, splits, intercept)
    chosen = errors[np.searchsorted(model.alphas, model.best_alphas_), range(y.shape[1])]
    np.testing.assert_allclose(chosen, errors.min(axis=0), rtol=tolerance)
    oracle = Ridge(model.best_alphas_, fit_intercept=intercept, solver="svd")
    oracle.fit(x.astype(float), y.astype(float))
    np.testing.assert_allclose(model.predict(x), oracle.predict(x), atol=30 * tolerance)
    np.testing.assert_allclose(model.coef_, oracle.coef_, atol=30 * tolerance)
    return oracle


@given(
    rows=st.integers(12, 60),
    columns=st.integers(1, 70),
    intercept=st.booleans(),
    form=st.sampled_from(["auto", "primal", "kernel"]),
    cv=st.sampled_from([KFold(3), TimeSeriesSplit(2), ShuffleSplit(3, random_state=0)]),
)
def test_any_shape_form_and_splitter_gives_scikit_learns_answer(rows, columns, intercept, form, cv):
    x, y = problem(rows, columns, voxels=6, seed=rows)
    model = RidgeCV(ALPHAS, cv=cv, fit_intercept=intercept, form=form).fit(x, y)
    oracle = assert_matches_scikit_learn(model, x, y, list(cv.split(x)))
    np.testing.assert_allclose(model.intercept_, oracle.intercept_, atol=1e-5)


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("shape", [(900, 530), (340, 500)])
def test_float32_gives_himalayas_penalties_and_predictions(shape, intercept):
    ridge = pytest.importorskip("himalaya.ridge")
    x, y = problem(*shape, voxels=60, dtype=np.float32)
    ours = RidgeCV(ALPHAS[2:], cv=4, fit_intercept=intercept).fit(x, y)
    with warnings.catch_warnings(action="ignore"):
        peer = ridge.RidgeCV(ALPHAS[2:], cv=4, fit_intercept=intercept)
        peer.fit(x.astype(float), y.astype(float))
    np.testing.assert_allclose(ours.best_alphas_, peer.best_alphas_, rtol=1e-6)
    np.testing.assert_allclose(ours.predict(x), peer.predict(x.astype(float)), atol=2e-3)
    assert ours.coef_.dtype == np.float32


def test_the_score_is_the_pooled_held_out_r2():
    x, y = problem(100, 10)
    model, splits = RidgeCV(ALPHAS).fit(x, y), list(KFold(5).split(x))
    errors = brute_force_errors(x, y, [*ALPHAS, 1e30], splits)
    np.testing.assert_allclose(model.cv_scores_, 1 - errors[:-1].min(0) / errors[-1], atol=1e-9)


@pytest.mark.parametrize("form", ["primal", "kernel"])
@pytest.mark.parametrize(
    "design", ["duplicates", "low rank", "equal eigenvalues", "unequal scales", "zeros"]
)
def test_awkward_designs_in_float32(design, form):
    x, y = problem(360, 280, voxels=8)
    x = {
        "duplicates": np.hstack([x[:, :140], x[:, :140], np.ones((360, 1))]),
        "low rank": x[:, :5] @ x[:5],
        "equal eigenvalues": np.tile(np.eye(90), (4, 1)),
        "unequal scales": x[:, :20] * np.logspace(0, 4 if form == "primal" else 1, 20),
        "zeros": np.zeros((360, 3)),
    }[design].astype(np.float32)
    model = RidgeCV(np.array([1e-3, 10, 1e3]), cv=4, form=form).fit(x, y.astype(np.float32))
    assert_matches_scikit_learn(model, x, y, list(KFold(4).split(x)), tolerance=2e-4)


def test_constant_and_missing_voxels_leave_the_others_alone():
    x, y = problem(80, 12, voxels=6, dtype=np.float32)
    clean = RidgeCV(ALPHAS).fit(x, y)
    y[:, 0], y[3, 1], y[5, 2] = 7.3, np.nan, np.inf
    model = RidgeCV(ALPHAS).fit(x, y)
    assert not model.coef_[0].any()
    assert model.cv_scores_[0] == 0
    np.testing.assert_allclose(model.predict(x)[:, 0], 7.3)
    for values in (model.coef_, model.best_alphas_, model.cv_scores_, model.predict(x).T):
        assert np.isnan(values[1:3]).all()
    np.testing.assert_allclose(model.coef_[3:], clean.coef_[3:], atol=1e-6)


def test_a_small_signal_on_a_large_mean_survives_float32():
    x, y = problem(80, 12, dtype=np.float32)
    lifted = RidgeCV(ALPHAS).fit(x, y.astype(float) + 1e7)
    np.testing.assert_allclose(lifted.coef_, RidgeCV(ALPHAS).fit(x, y).coef_, atol=1e-5)


def test_voxels_past_one_chunk_and_on_torch():
    x, y = problem(60, 9, voxels=2100)
    for form in ("primal", "kernel"):
        options = {"alphas": ALPHAS, "bands": [4, 5], "candidates": 3, "chunk": 7, "form": form}
        whole = BandedRidgeCV(**options, device=choose_device()).fit(x, y)
        last = BandedRidgeCV(**options).fit(x, y[:, 2000:])
        np.testing.assert_allclose(whole.coef_[2000:], last.coef_, atol=1e-9)


@given(st.lists(st.integers(1, 30), min_size=2, max_size=12), st.integers(2, 6))
def test_folds_hold_whole_stories_and_every_row_once(lengths, count):
    stories = np.repeat(range(len(lengths)), lengths)
    folds = folds_by_group(stories, count)
    assert len(folds) == min(count, len(lengths))
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(stories)))
    assert all(not set(stories[fold.train]) & set(stories[fold.test]) for fold in folds)


def test_groups_and_chunks_choose_the_folds():
    x, y = problem(120, 8)
    stories = np.repeat(list("abc"), [30, 40, 50])
    by_story = list(GroupKFold(3).split(x, groups=stories))
    assert_matches_scikit_learn(RidgeCV(ALPHAS).fit(x, y, groups=stories), x, y, by_story)
    by_chunk = [(fold.train, fold.test) for fold in folds_by_chunk(120, 3, chunk=10)]
    assert list(by_chunk[1][1][:12]) == [*range(10, 20), 40, 41]
    assert_matches_scikit_learn(RidgeCV(ALPHAS, cv=3, chunk=10).fit(x, y), x, y, by_chunk)


def banded_problem(rows):
    """Half of the voxels follow a narrow band, which a wide band of noise would drown."""
    random = np.random.default_rng(1)
    bands = [random.standard_normal((rows, width)) for width in (3, 60, 20)]
    y = random.standard_normal((rows, 60))
    y[:, :30] += bands[0] @ random.standard_normal((3, 30)) / 3
    y[:, 30:] += bands[2] @ random.standard_normal((20, 30)) / 5
    return np.hstack(bands), y


@pytest.mark.parametrize("form", ["primal", "kernel"])
def test_banded_ridge_equals_himalayas_on_the_same_candidates(form):
    ridge = pytest.importorskip("himalaya.ridge")
    x, y = banded_problem(200)
    gammas = np.random.default_rng(0).dirichlet([0.5] * 3, 6)
    ours = BandedRidgeCV(ALPHAS, bands=[3, 60, 20], candidates=gammas, form=form).fit(x, y)
    search = {"n_iter": gammas, "alphas": ALPHAS, "progress_bar": False}
    peer = ridge.GroupRidgeCV("input", solver_params=search, fit_intercept=True)
    peer.fit(np.split(x, [3, 63], axis=1), y)
    np.testing.assert_allclose(ours.band_alphas_, np.exp(-peer.deltas_.T), rtol=1e-6)
    np.testing.assert_allclose(ours.predict(x), x @ peer.coef_ + peer.intercept_, atol=1e-8)
    np.testing.assert_allclose(ours.coef_, peer.coef_.T, atol=1e-8)


def test_default_banded_ridge_scores_as_well_as_himalayas_hundred_draws():
    ridge = pytest.importorskip("himalaya.ridge")
    x, y = banded_problem(2200)
    search = {"n_iter": 100, "alphas": ALPHAS, "progress_bar": False}
    peer = ridge.GroupRidgeCV(
        np.repeat(range(3), [3, 60, 20]), solver_params=search, random_state=0
    )
    theirs = peer.fit(x[:200], y[:200]).score(x[200:], y[200:]).mean()
    options = {"alphas": ALPHAS, "fit_intercept": False}
    ours = BandedRidgeCV(bands=[3, 60, 20], **options).fit(x[:200], y[:200]).score(x[200:], y[200:])
    assert ours > theirs - 0.003
    assert ours > RidgeCV(**options).fit(x[:200], y[:200]).score(x[200:], y[200:]) + 0.05


@pytest.mark.parametrize("estimator", [RidgeCV(), BandedRidgeCV()])
def test_scikit_learns_conventions(estimator):
    with warnings.catch_warnings(action="ignore"):
        outcomes = check_estimator(estimator, on_fail=None)
    assert not [
        (one["check_name"], one["exception"]) for one in outcomes if one["status"] == "failed"
    ]


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (RidgeCV([1, 0]), "above 0"),
        (RidgeCV(form="dual"), "primal or kernel"),
        (RidgeCV(cv=[]), "no folds"),
        (BandedRidgeCV(bands=[1, 1]), "sum to X's 3"),
        (BandedRidgeCV(bands=[1, 2], candidates=[[1, -1]]), "weights of 0 or more"),
    ],
)
def test_bad_settings_are_named(estimator, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(*problem(20, 3))


@pytest.mark.parametrize("model", [RidgeCV(ALPHAS), BandedRidgeCV(ALPHAS, bands=[2, 2])])
def test_voxels_that_take_turns_get_the_same_fit(model, monkeypatch):
    x, y = problem(60, 4, voxels=200)
    at_once = clone(model).fit(x, y)
    monkeypatch.setattr("pftools.encoding.kernels.ridge._SLAB_VALUES", 24 * 30)
    in_turns = clone(model).fit(x, y)
    for name in ("coef_", "best_alphas_", "cv_scores_"):
        np.testing.assert_allclose(getattr(in_turns, name), getattr(at_once, name), atol=1e-10)
