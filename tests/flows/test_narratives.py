"""The Narratives example through the command line: real metadata, and a planted response."""

import tarfile

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import yaml

import pftools
from pftools.inputs.problems import Problems
from pftools.perspective.embeddings import reduce_embeddings
from pftools.simulate.texts import DEMO_MODEL, DEMO_TRAINING
from pftools_flows.perspective.study.planning import plan_study
from pftools_flows.perspective.study.story import read_story, read_timed_words
from pftools_flows.study import load_study
from tests.inputs.made_up import write
from tests.study import narratives

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory, real_data):
    """The listeners follow the base model's first component."""
    folder = tmp_path_factory.mktemp("narratives")
    root = narratives.write_metadata(folder, real_data)
    study = yaml.safe_dump(narratives.example_study("study.yaml"))
    story, problems = load_study(write(folder / "study.yaml", study)).story, Problems()
    segments, _ = read_story(story, read_timed_words(story, problems), problems)
    embedding = pftools.embed_segments(DEMO_MODEL, segments)
    component = reduce_embeddings({"base": embedding}, 2)["base"].values[:, 0]
    time = (np.arange(narratives.STORY_VOLUMES) + 0.5) * narratives.TR
    response = component[np.searchsorted(segments["onset"], time) - 1]
    narratives.write_scans(root, response / response.std())
    with tarfile.open(real_data / "20news-bydate.tar.gz") as archive:
        posts = (each for each in archive if "/sci." in each.name and 500 < each.size < 700)
        archive.extractall(folder / "data", posts, filter="data")
    return folder


def run(pftools_command, folder, study):
    study["statistics"] = {"permutations": 200, "max_selection_permutations": 2000}
    file = write(folder / "study.yaml", yaml.safe_dump(study))
    finished = pftools_command("run", file)
    assert finished.returncode == 0, finished.stderr
    return plan_study(load_study(file)), pftools.open_results(folder / study["output"])


def assert_recovered(results, planted):
    assert results["subjects"]["membership"].to_series().value_counts().tolist() == [20, 20]
    assert results["isc"]["selected"].values[planted].all()
    assert results["isc"]["selected"].values[~planted].mean() < 0.03
    # Twenty listeners give 0.69; with one of them out of step it would be 0.66 at most.
    assert (results["isc"]["isc"].values[:, planted].mean(axis=1) > 0.675).all()
    assert (results["group_encoding"]["p_fwer"].values[:, planted] < 0.05).all()


def test_volumes_with_the_newsgroup_controls(pftools_command, folder):
    study = narratives.example_study("without-corpus.yaml", everybody=True)
    study["models"]["training"] = DEMO_TRAINING | {"max_epochs": 1, "trained_layers": 1}
    for variant in study["models"]["variants"].values():
        variant["max_per_label"] = 14
    plan, results = run(pftools_command, folder, study)
    assert_recovered(results, narratives.PLANTED[plan.space.mask.ravel()])
    assert not (results["classification"]["p_fwer"] < 0.05).any()
    assert results["ratings"]["cronbach_alpha"] == pytest.approx(0.846, abs=5e-4)
    assert "grey-matter" in results.attrs["preparation"][0]


def test_surfaces_with_the_base_model(pftools_command, folder):
    study = narratives.example_study("study.yaml", surface=True, everybody=True, models=False)
    _, results = run(pftools_command, folder, study)
    assert_recovered(results, narratives.PLANTED)
    output = folder / study["output"]
    clusters = pd.read_csv(output / "tables" / "clusters.tsv", sep="\t")
    assert clusters[["hemisphere", "voxels"]].to_numpy().tolist() == [["left", 45]] * 2
    left = nib.load(output / "maps/group-affair_analysis-isc_stat-isc_hemi-L_statmap.func.gii")
    np.testing.assert_array_equal(left.agg_data(), results["isc"]["isc"][0, :90])
