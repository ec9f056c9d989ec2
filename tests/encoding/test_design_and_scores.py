"""Resampling, scaling, scores and their tests, against their definitions and planted truths."""

import importlib

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import fft, signal, stats
from sklearn.decomposition import PCA
from sklearn.metrics import r2_score

from pftools.compute.devices import choose_device
from pftools.compute.fanout import Execution
from pftools.encoding.design import Scaling, delayed, lanczos_weights
from pftools.encoding.kernels.scores import noise_ceiling, signal_share, z_scored
from pftools.encoding.kernels.significance import PairedTest, PredictionTest, swapped_blocks
from pftools.encoding.scoring import compare_predictions, partition_variance, score_predictions
from pftools.encoding.settings import RidgeSettings
from pftools.encoding.stories import Grid

VOLUMES = {"one": 91, "two": 120}


def smooth_noise(random, *shape):
    return signal.lfilter([1], [1, -0.6], random.standard_normal(shape)).astype(np.float32)


def by_story(series):
    return np.split(series, [VOLUMES["one"]], axis=-1)


def centred(series):
    return np.concatenate([each - each.mean(-1, keepdims=True) for each in by_story(series)], -1)


@given(st.lists(st.floats(-20, 80), min_size=1, max_size=30), st.sampled_from([0.8, 2.0]))
def test_lanczos_weights_follow_their_formula(times, tr):
    grid = Grid(11.0, tr, 25)
    u = (grid.times[:, None] - np.array(times)) / tr
    expected = np.sinc(u) * np.sinc(u / 3) * (np.abs(u) <= 3)
    np.testing.assert_allclose(lanczos_weights(times, grid).toarray(), expected, atol=1e-6)


def test_delays_look_back_and_start_with_zeros():
    assert delayed(np.array([[1], [2], [3]]), [0, 2, 5]).tolist() == [
        [1, 0, 0],
        [2, 0, 0],
        [3, 1, 0],
    ]
    assert RidgeSettings().delays_at(2.0) == [1, 2, 3, 4]
    assert RidgeSettings().delays_at(1.5) == [1, 2, 3, 4, 5]
    assert RidgeSettings().delays_at(0.25) == list(range(8, 33, 2))


def test_scaling_is_z_scoring_then_pca_and_silences_constant_units():
    random = np.random.default_rng(0)
    rows = (random.standard_normal((200, 6)) @ random.standard_normal((6, 6)) + 50).astype("f4")
    reduced = Scaling.fit([rows], components=2).apply(rows)
    expected = PCA(2).fit_transform(stats.zscore(rows.astype(float)))
    np.testing.assert_allclose(np.abs(reduced), np.abs(expected), atol=1e-3)
    rows[:, 0] = 0.1
    assert not Scaling.fit([rows]).apply(rows + 1, own_mean=False)[:, 0].any()


def test_z_scores_skip_gaps_and_zero_flat_voxels():
    run = np.random.default_rng(0).standard_normal((50, 4)) + 10_000
    run[:, 1], run[:, 2], run[7, 3] = 0.1, np.nan, np.inf
    scores = z_scored(run)
    np.testing.assert_allclose(scores[:, 0], stats.zscore(run[:, 0]), atol=1e-6)
    np.testing.assert_allclose(
        np.delete(scores[:, 3], 7), stats.zscore(np.delete(run[:, 3], 7)), atol=1e-6
    )
    assert not scores[:, 1:3].any()
    assert scores[7, 3] == 0


def test_the_ceiling_is_the_true_signals_correlation_with_the_mean():
    random = np.random.default_rng(0)
    truth = random.standard_normal((20_000, 3)) * [1, 0.3, 0]
    repeats = truth + random.standard_normal((5, 20_000, 3))
    reached = stats.pearsonr(truth[:, :2], repeats.mean(axis=0)[:, :2]).statistic
    np.testing.assert_allclose(noise_ceiling(signal_share(repeats)), [*reached, 0.25], atol=0.015)


def test_scores_match_scipy_and_a_missing_voxel_moves_no_other():
    random = np.random.default_rng(0)
    responses = smooth_noise(random, 8, 211)
    predicted = 0.5 * responses + smooth_noise(random, 8, 211)
    responses[0], predicted[1] = 0, np.nan
    scores = score_predictions(responses, {"m": predicted}, VOLUMES, permutations=50).sel(
        features="m"
    )
    for name in ("r", "r2", "p", "q", "p_fwer"):
        assert np.isnan(scores[name][:2]).all()
    y, p = centred(responses[2:]), centred(predicted[2:])
    np.testing.assert_allclose(scores["r"][2:], stats.pearsonr(y, p, axis=1).statistic, atol=1e-5)
    np.testing.assert_allclose(
        scores["r2"][2:], r2_score(y.T, p.T, multioutput="raw_values"), atol=1e-5
    )
    second = stats.pearsonr(by_story(y)[1], by_story(p)[1], axis=1).statistic
    np.testing.assert_allclose(scores["story_r"].sel(story="two")[2:], second, atol=1e-5)
    others = score_predictions(responses[2:], {"m": predicted[2:]}, VOLUMES, permutations=50)
    xr.testing.assert_allclose(
        scores.isel(voxel=slice(2, None)), others.sel(features="m"), atol=1e-6
    )


def test_a_small_region_is_found_although_the_first_permutations_cannot_show_it():
    responses, predicted = smooth_noise(np.random.default_rng(5), 2, 4000, 211)
    predicted[:10] += responses[:10]

    def score(**options):
        return score_predictions(responses, {"m": predicted}, VOLUMES, **options).isel(features=0)

    assert score(max_permutations=1000)["q"].min() > 0.05
    refined = score()
    assert (refined["q"][:10] < 0.05).all()
    assert (refined["q"][10:] < 0.05).sum() <= 2
    assert (refined["permutations"] > 1000).mean() < 0.03
    at_once = score(permutations=10_000, max_permutations=1)
    middling = refined["permutations"] == 10_000
    np.testing.assert_allclose(refined["p"][middling], at_once["p"][middling])


@pytest.mark.parametrize("backend", ["numpy", "torch"])
def test_a_surrogate_equals_turning_the_predictions_cosines_by_hand(backend):
    convert = importlib.import_module(backend).asarray
    series = smooth_noise(np.random.default_rng(1), 2, 3, 211)
    test = PredictionTest(VOLUMES, 2.0, seed=4)
    draws = test.draw(range(3))
    null = test.evaluate(convert(draws), *test.prepare(convert(series)).data)
    assert (draws[0] == 1).all()
    for permutation, signs in enumerate(draws):
        responses, surrogates = [], []
        for story, own in zip(by_story(series), np.split(signs, [91 - 24]), strict=True):
            time = np.arange(story.shape[-1] - 20)
            y, p = (
                fft.dct([row - np.polynomial.Polynomial.fit(time, row, 3)(time) for row in rows])
                for rows in story[..., 20:]
            )
            responses.append(fft.idct(y * (time >= 4)))
            surrogates.append(fft.idct(p * np.pad(own, (4, 0))))
        expected = stats.pearsonr(np.hstack(responses), np.hstack(surrogates), axis=1).statistic
        np.testing.assert_allclose(null[permutation, 0], expected, atol=1e-5)


def test_surrogates_of_slow_series_vary_as_much_as_the_observed_score():
    white = np.random.default_rng(0).standard_normal((2, 40_000, 120))
    series = signal.lfilter([1], [1, -0.7], white).astype(np.float32)
    test = PredictionTest({"story": 120}, 2.0, seed=0)
    scores = test.evaluate(test.draw(range(200)), *test.prepare(series).data)
    assert scores[0].var() / scores[1:].var() == pytest.approx(1, abs=0.025)


def test_a_paired_permutation_equals_swapping_blocks_by_hand():
    random, lengths = np.random.default_rng(2), [31, 30, 30, 30, 30, 30, 30]
    series = smooth_noise(random, 3, 4, 211) + smooth_noise(random, 4, 211)
    test = PairedTest(VOLUMES, [(0, 1)], 2.0, seed=0)
    signs = test.draw(range(6))
    of_stories, within = test.evaluate(signs, *test.prepare(series).data).swapaxes(0, 1)
    swapped = np.repeat(signs < 0, lengths, axis=1)[:, None]
    assert not swapped[0].any()
    assert swapped[1:].any()

    def mixed(a, b):
        return np.stack([np.where(swapped, b, a), np.where(swapped, a, b)])

    y, *predictions = stats.zscore(centred(series), axis=-1)
    r = (y * mixed(*predictions)).mean(-1) / np.sqrt((mixed(*predictions) ** 2).mean(-1))
    np.testing.assert_allclose(of_stories, np.abs(r[0] - r[1]), atol=2e-3)
    blocks = np.split(series[1:], np.cumsum(lengths[:-1]), axis=-1)
    scores = [np.pad(stats.zscore(each[..., 2:], -1), [(0, 0), (0, 0), (2, 0)]) for each in blocks]
    r = (y * mixed(*np.concatenate(scores, axis=-1))).mean(-1)
    np.testing.assert_allclose(within, np.abs(r[0] - r[1]), atol=1e-5)


def test_models_that_are_equally_good_seldom_differ_on_the_mean_of_many_voxels():
    def differ(seed):
        random = np.random.default_rng(seed)
        # A model's few features make its errors alike in all voxels.
        errors = random.standard_normal((3, 300, 4), np.float32) @ smooth_noise(random, 3, 4, 300)
        y, a, b = errors / 2 + smooth_noise(random, 300, 300)
        found = compare_predictions(y, {"a": a, "b": b}, {"s": 300}, [["a", "b"]], permutations=99)
        return found["mean_difference_p"].item() <= 0.05

    assert sum(map(differ, range(200))) <= 18


def test_the_model_with_the_higher_r_is_never_called_better_for_the_others_merit():
    quick, noise = smooth_noise(np.random.default_rng(0), 2, 5, 600)
    slow = np.tile(np.repeat([3, -3], 300), (5, 1)).astype(np.float32)
    predictions = {"slow": slow + noise, "quick": quick, "flat": slow}
    pairs = [["slow", "quick"], ["flat", "quick"]]
    found = compare_predictions(slow + quick, predictions, {"s": 600}, pairs)
    assert (found["difference"] > 0.3).all()
    for name in ("difference_p", "difference_q", "difference_p_fwer", "mean_difference_p"):
        assert (found[name] == 1).all()


def test_both_tests_hold_their_level_under_drift_and_a_common_onset():
    random, time = np.random.default_rng(3), np.arange(291)
    onset = 4 * np.exp(-time / 4)
    series = smooth_noise(random, 3, 3000, 291) + onset + np.linspace(-1, 1, 291) * 2
    predictions = {"a": series[1], "b": series[2]}
    options = {"volumes": {"story": 291}, "permutations": 199}
    scored = score_predictions(series[0], predictions, **options)
    compared = compare_predictions(series[0], predictions, pairs=[["a", "b"]], **options)
    assert scored["r"].mean() > 0.3
    assert 0.035 < (scored["p"] <= 0.05).mean() < 0.065
    assert 0.005 < (compared["difference_p"] <= 0.05).mean() < 0.065


def test_a_planted_difference_is_found_whatever_the_blocks_and_the_backend():

    random = np.random.default_rng(4)
    responses, better, worse = smooth_noise(random, 3, 40, 600)
    better[:20] += responses[:20]
    arguments = responses, {"a": worse, "b": better}, {"story": 600}, [["a", "b"]]
    promising = {"a": np.zeros(40, bool), "b": np.arange(40) < 30}
    found = compare_predictions(*arguments, promising=promising).sel(comparison="a vs b")
    r = [stats.pearsonr(responses, each, axis=1).statistic for each in (worse, better)]
    np.testing.assert_allclose(found["difference"], r[0] - r[1], atol=1e-5)
    assert (found["difference_q"][:20] < 0.05).all()
    assert np.isnan(found["difference_q"][30:]).all()
    assert found["mean_difference_p"] < 0.01
    elsewhere = Execution(choose_device(), block_voxels=7, block_permutations=300)
    again = compare_predictions(*arguments, promising=promising, execution=elsewhere)
    xr.testing.assert_allclose(found, again.sel(comparison="a vs b"), atol=1e-5)
    xr.testing.assert_allclose(
        score_predictions(*arguments[:3]),
        score_predictions(*arguments[:3], execution=elsewhere),
        atol=1e-5,
    )


def test_variance_is_partitioned_wherever_two_models_make_up_a_third():
    spaces = {"a": ["a"], "b": ["b"], "c": ["c"], "bc": ["b", "c"], "all": ["a", "b", "c"]}
    r2 = xr.DataArray(
        [[0.3], [0.1], [0.1], [0.2], [0.4]], {"features": list(spaces)}, ("features", "voxel")
    )
    parts = partition_variance(r2, spaces)["variance"].isel(voxel=0).to_series().to_dict()
    assert parts == pytest.approx(
        {
            "bc: only b": 0.1,
            "bc: only c": 0.1,
            "bc: b and c share": 0,
            "all: only a": 0.2,
            "all: only bc": 0.1,
            "all: a and bc share": 0.1,
        }
    )


def test_openings_and_swapped_blocks_last_as_long_at_a_short_tr():
    responses, one, other = np.random.default_rng(0).standard_normal((3, 30, 600), np.float32)
    for series in (responses, one):
        series[:, 40:70] += 20 * np.hanning(30)  # from 20 to 35 s at a TR of 0.5 s
    arguments = responses, {"a": one, "b": other}, {"story": 600}
    for tr, is_found in ((2, True), (0.5, False)):
        p = score_predictions(*arguments, tr=tr, permutations=99)["p"].sel(features="a")
        assert (p.median() < 0.05) == is_found
    assert [swapped_blocks(600, tr) for tr in (0.5, 2, 3)] == [5, 20, 20]
