"""Three groups of region data, with a search, two seeds, a sweep and a user's own model."""

import numpy as np
import pytest

import pftools
from pftools_flows.perspective.study.planning import plan_study
from pftools_flows.study.loading import load_study
from tests.flows.tiny import list_subjects, perspective_options, save_model, save_study

GROUPS = {"x": "ghost", "y": "thief", "z": "mine"}


def write_study(folder, story=1.0, **models):
    study, random = perspective_options(folder), np.random.default_rng(0)
    save_model(folder / "mine", 1)
    shared = story * random.standard_normal((130, 5))
    for path in list_subjects(folder, "xxxxyyyyyzzzz"):
        np.save(folder / path, (shared + random.standard_normal(shared.shape)) * (path != "s4.npy"))
    study["models"]["variants"]["mine"] = {"model": "mine"}
    study["models"] |= models
    study["statistics"]["max_selection_permutations"] = 199
    return save_study(folder, study | {"groups": GROUPS})


@pytest.fixture(scope="module")
def finished(tmp_path_factory, pftools_command):
    folder = tmp_path_factory.mktemp("variants")
    search = {"trials": 5, "window": [32, 64], "overlap": [0], "attention_size": [8]}
    study = write_study(folder, seeds=3, component_sweep=[4, 6], search=search)
    run = pftools_command("run", study)
    assert run.returncode == 0, run.stderr
    return pftools.open_results(folder / "results"), run.stdout, folder / "results"


@pytest.mark.slow
def test_three_groups_are_classified_together_and_otherwise_go_by_pairs(finished):
    results = finished[0]
    assert list(results["classification"]["pair"].values) == [
        "ghost vs thief vs mine",
        "ghost vs ghost@2 vs ghost@3",
        "thief vs thief@2 vs thief@3",
    ]
    assert list(results["distance"]["groups"].values[:3]) == ["x vs y", "x vs z", "y vs z"]
    assert list(results["distance"]["role"].values) == ["study"] * 3 + ["control"] * 6
    assert results["distance"]["r"].notnull().all()
    assert not results["subjects"]["included"].sel(subject="s4")
    assert "s4 (y" in finished[1]


@pytest.mark.slow
def test_the_best_trial_makes_the_model(finished):
    results, _, output = finished
    for variant, trials in results["search"].to_dataset().to_dataframe().groupby("variant"):
        (chosen,) = trials[trials["chosen"]].itertuples()
        assert len(trials) == 5
        assert chosen.dev_accuracy == trials["dev_accuracy"].max()
        assert chosen.dev_accuracy == results["finetuning"]["dev_accuracy"].sel(model=variant).max()
        assert (
            f'"window": {chosen.window}' in (output / f"models/{variant}@2/head.json").read_text()
        )


@pytest.mark.slow
def test_checks_are_compared_with_the_study(finished):
    results, printed, output = finished
    node, own = results["robustness"], results["distance"]["r"][0]
    assert list(node["check"].values) == ["training seed 2", "training seed 3", "6 components"]
    for check in node["check"].values:
        row = node.sel(check=check, map="distance: ghost vs thief (x vs y)")
        assert not np.array_equal(row["statistic"], own)
        assert row["map_r"] == pytest.approx(np.corrcoef(row["statistic"], own)[0, 1], abs=1e-5)
        assert f"With {check}" in printed
        assert f"With {check}" in (output / "report.html").read_text()


@pytest.mark.slow
def test_a_model_that_did_not_learn_is_called_out(finished):
    """Four test documents cannot show that anything was learned."""
    _, printed, output = finished
    assert "Warning: The model ghost@2 did not learn" in printed
    assert "The model ghost@2 did not learn" in (output / "report.html").read_text()


@pytest.mark.slow
def test_a_run_on_a_scheduler_that_selects_no_voxel_still_finishes(tmp_path, pftools_command):
    from distributed import LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as cluster:
        study = write_study(tmp_path, story=0)
        run = pftools_command("run", study, PFTOOLS_SCHEDULER=cluster.scheduler_address)
    assert run.returncode == 0, run.stderr
    assert "No region was selected" in (tmp_path / "results" / "report.html").read_text()
    assert pftools.open_results(tmp_path / "results")["distance"]["p_fwer"].isnull().all()
    assert not (tmp_path / "results" / "cache" / "frozen").exists()  # the worker trained


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"component_sweep": [33]}, "32 units"),
        ({"training": {"window": 600}}, "models.training.window"),
        ({"training": {"trained_layers": 3}}, "2 layers"),
        ({"base": "mine"}, "same model as base"),
        ({"base": "results/models/old"}, "where this run writes"),
        ({"base": "wide"}, "cannot be compared"),
        ({"variants": {"mine": {"model": "mine", "positive": "a"}}}, "not trained"),
        ({"variants": {"mine": {"positive": "a"}}}, "lacks corpus, negative"),
    ],
)
def test_impossible_models_are_refused_by_the_check(tmp_path, models, message):
    save_model(tmp_path / "wide", 0, width=48)
    save_model(tmp_path / "results" / "models" / "old", 0)
    with pytest.raises(pftools.InputError, match=message):
        plan_study(load_study(write_study(tmp_path, **models)))
