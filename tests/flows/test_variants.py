"""Three groups of region data, with a search, two seeds, a sweep and a user's own model."""

import numpy as np
import pandas as pd
import pytest
import yaml

import pftools
from pftools.simulate.demo import demo_segments
from pftools.simulate.texts import demo_corpus
from pftools_flows.perspective.study.planning import plan_study
from pftools_flows.study.loading import load_study
from tests.flows.tiny import save_model

GROUPS = {"x": "ghost", "y": "thief", "z": "mine"}


def write_study(folder, story=1.0, **models):
    random, segments = np.random.default_rng(0), demo_segments()[:40]
    segments.to_csv(folder / "segments.tsv", sep="\t", index=False)
    demo_corpus().to_csv(folder / "corpus.csv", index=False)
    save_model(folder / "tiny", 0)
    save_model(folder / "mine", 1)
    shared = story * random.standard_normal((130, 5))
    rows = [(f"s{n}", group, f"s{n}.npy") for n, group in enumerate("xxxxyyyyyzzzz")]
    for subject, _, path in rows:
        np.save(folder / path, (shared + random.standard_normal(shared.shape)) * (subject != "s4"))
    pd.DataFrame(rows, columns=["participant_id", "group", "path"]).to_csv(
        folder / "people.csv", index=False
    )
    task = {"corpus": "corpus.csv", "negative": "other", "max_per_label": 14}
    study = {
        "kind": "perspective",
        "output": "results",
        "bold": {"participants": "people.csv", "tr": 1.5},
        "story": {"segments": "segments.tsv"},
        "models": {
            "base": "tiny",
            "components": 4,
            "training": {"trained_layers": 1, "max_epochs": 2},
            "variants": {
                "ghost": task | {"positive": "haunting"},
                "thief": task | {"positive": "burglary"},
                "mine": {"model": "mine"},
            },
        }
        | models,
        "groups": GROUPS,
        "statistics": {"permutations": 199, "max_selection_permutations": 199},
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    return folder / "study.yaml"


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
