"""The tests against the controls, the regions' series and data quality, against plain NumPy."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import signal, stats

import pftools
from benchmarks.advantage_calibration import EFFECTS, count_rejections
from pftools.compute.fanout import Execution
from pftools.perspective.advantage import advantage, advantage_node
from pftools.perspective.analyses import ANALYSES
from pftools.perspective.listeners import as_listeners
from pftools.perspective.quality import quality_node
from pftools.perspective.regional import regional_node
from pftools.perspective.results import with_clusters
from pftools.perspective.study import StudyTests, on_full_axis
from pftools.simulate.null import NULL_CASES, autocorrelated
from pftools.spaces import VolumeSpace

RANDOM = np.random.default_rng(0)
SEGMENTS = pd.DataFrame({"onset": 4.0 * np.arange(40), "offset": 4.0 * np.arange(1, 41)})
EMBEDDINGS = {
    name: xr.DataArray(autocorrelated(RANDOM, (40, 5), 0.3), dims=("segment", "component"))
    for name in "wxyz"
}
MODEL_SETS = [[EMBEDDINGS[name] for name in pair] for pair in ("wx", "yz")]
RATINGS = pd.DataFrame(RANDOM.normal(size=(40, 3)))


def labelled(values, groups="ab"):
    coords = {
        "subject": [f"s{at:02}" for at in range(len(values))],
        "group": ("subject", np.repeat(list(groups), len(values) // len(groups))),
        "time": 1.0 + 2 * np.arange(values.shape[-1]),
    }
    return xr.DataArray(values, coords, ("subject", "voxel", "time"))


def by_segment(bold):
    scores = stats.zscore(signal.detrend(bold.values), axis=-1)
    return scores.reshape(*bold.shape[:2], 40, 2).mean(axis=-1)


BOLD = labelled(RANDOM.normal(size=(12, 6, 80)))


def test_advantages_are_the_differences_of_the_pairs_own_statistics():
    result = advantage(BOLD, SEGMENTS, "ab", MODEL_SETS, RATINGS, permutations=20).isel(pair=0)

    def r2(model, values):
        design = np.column_stack([np.ones(40), model])
        residuals = values @ (np.eye(40) - design @ np.linalg.pinv(design))
        return 1 - residuals.var(axis=-1) / values.var(axis=-1)

    def advantages(values):
        w, x, y, z = (r2(model, values) for models in MODEL_SETS for model in models)
        return (w - x) - (y - z)

    gain = advantages(by_segment(BOLD))
    first, second = advantages(by_segment(BOLD).reshape(2, 6, 6, 40).mean(axis=1))
    np.testing.assert_allclose(result["leaning"], (first - second) * 39 / 34, atol=1e-5)
    np.testing.assert_allclose(result["t"], stats.ttest_ind(gain[:6], gain[6:])[0], atol=1e-3)
    distances = xr.concat([pftools.model_distance(*models) for models in MODEL_SETS], "pair")
    r = pftools.distance_correlation(BOLD, SEGMENTS, distances, permutations=1)["r"]
    np.testing.assert_allclose(result["r"], r[0] - r[1], atol=1e-5)
    rated = pftools.ratings_correlation(RATINGS, SEGMENTS, distances, permutations=20)
    assert result["ratings_r"] == pytest.approx(rated["partial_r"][0] - rated["partial_r"][1])
    np.testing.assert_allclose(result["ratings_null"], -rated["null_r"].diff("pair")[0], atol=1e-6)
    exceeded = (result["r_null_max"] >= result["r"].max()).sum()
    assert result["r_p_fwer"].min() >= (1 + exceeded) / 21


def test_swapped_models_have_the_studys_distance_and_so_no_test_of_it():
    swapped = [MODEL_SETS[0], MODEL_SETS[0][::-1], MODEL_SETS[1]]
    result = advantage(BOLD, SEGMENTS, "ab", swapped, RATINGS, permutations=20)
    for name in ("r", "r_p_fwer", "r_null_max", "ratings_p"):
        assert result[name][0].isnull().all()
        assert result[name][1].notnull().all()
    assert result["t_p_fwer"].notnull().all()


@pytest.mark.parametrize("voxels", [0, 6])
def test_with_three_groups_each_control_meets_the_studys_pair_of_the_same_groups(voxels):
    groups = {"c": "w", "a": "x", "b": "y"}
    tests = StudyTests(SEGMENTS, EMBEDDINGS, groups, [["w", "x", "z"]], 4, permutations=9)
    listeners = as_listeners(labelled(BOLD.values, "abc")).at_voxels(np.arange(voxels))
    node = on_full_axis(advantage_node(tests, listeners, None, pftools.Execution()), 8)
    assert node["study_pair"].to_series().to_dict() == {
        "w vs z (c vs b)": "w vs y (c vs b)",
        "x vs z (a vs b)": "x vs y (a vs b)",
    }
    assert node["t"].count() == 2 * voxels


def test_a_control_that_is_as_good_is_seldom_beaten_and_a_worse_one_is():
    edges = np.cumsum([0, *np.random.default_rng(0).uniform(2, 6, 40)])
    arguments = pd.DataFrame({"onset": edges[:-1], "offset": edges[1:]}), MODEL_SETS, range(12)
    counts = {
        effect: count_rejections(NULL_CASES["unequal groups"], effect, *arguments)
        for effect in EFFECTS
    }
    power = counts.pop(EFFECTS[-1])
    assert max(sum(counts.values(), Counter()).values(), default=0) <= 4, counts
    assert power["contrast"] >= 6, power


def test_a_sites_series_is_the_mean_over_its_cluster():
    space = VolumeSpace(np.ones((8, 1, 1), bool), np.diag([3.0, 3, 3, 1]))
    tests = StudyTests(SEGMENTS, EMBEDDINGS, {"a": "w", "b": "x"}, components=4, permutations=1)
    listeners = as_listeners(BOLD.assign_coords(voxel=np.arange(2, 8)))
    distance = on_full_axis(ANALYSES["distance"].test(tests, listeners, Execution()), 8)
    distance["p_fwer"][0, [3, 5, 6]] = 0.01
    story = SEGMENTS.rename_axis("segment").to_xarray()
    nodes = {"space": space.to_dataset(), "story": story, "distance": distance}
    nodes = with_clusters(nodes, {"alpha": 0.05, "cluster_extent": 0, "cluster_area": 0})

    sites = regional_node(listeners, "ab", nodes, 0.05)

    apart = np.abs(by_segment(BOLD)[:6].mean(axis=0) - by_segment(BOLD)[6:].mean(axis=0))
    assert sites["voxels"].values.tolist() == [2, 1]
    np.testing.assert_allclose(sites["neural_distance"], [apart[3:5].mean(0), apart[1]], atol=1e-5)
    assert sites["cross_correlation"].sel(lag=0)[1] == pytest.approx(
        distance["r"].values[0, 3], abs=1e-5
    )


def test_quality_finds_a_late_listener_a_noisy_one_and_spikes():
    random = np.random.default_rng(1)
    story = autocorrelated(random, (203, 600), 0.5).T
    values = story[:, 3:] + random.normal(size=(10, 600, 200))
    values[1] = story[:, :-3] + random.normal(size=(600, 200))
    values[2] = random.normal(size=(600, 200))
    values[3, :, 20::20] += 4
    values[4, :50] = np.nan

    quality = quality_node(as_listeners(labelled(values)))

    assert np.delete(quality["best_shift"].values, 2).tolist() == [0, 3] + [0] * 7
    assert abs(quality["isc"][2]) < 0.02
    assert quality["spikes"].values.argmax() == 3
    assert quality["spikes"][3] == pytest.approx(18 / 199, abs=0.015)
    scores = stats.zscore(signal.detrend(values[5:]), axis=-1)
    expected = stats.pearsonr(scores[0], scores[1:].mean(axis=0), axis=-1)[0].mean()
    assert quality["isc"][5] == pytest.approx(expected, abs=1e-5)
