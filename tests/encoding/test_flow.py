"""A study through the command line, Prefect and Dask, on responses with known weights."""

import subprocess
import sys

import h5py
import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import transformers as hf
import xarray as xr
import yaml
from scipy import stats

import pftools
from pftools.encoding.design import delayed, resample
from pftools.encoding.features.language import Language
from pftools.encoding.stories import Grid, Story
from pftools.report.publish import summarise, write_outputs
from pftools.simulate.encoding import DELAYS, write_lebel_dataset

VOLUMES = {"a": 90, "b": 100, "c": 110, "d": 80, "e": 100, "test": 300}
VOXELS, FLAT, MISSING, GAPPY = 2100, 2, 4, 6  # more voxels than a block holds
RESPONSES = "data/derivative/preprocessed_data/UTS01"
STUDY = {
    "kind": "encoding",
    "output": "results",
    "synthetic": True,
    "dataset": {
        "layout": "lebel",
        "root": "data",
        "test_stories": ["test"],
        "regions": {"UTS01": {"responsive": "responsive.txt"}},
    },
    "features": {
        "planted": {"type": "array", "path": "data/features"},
        # With more columns than rows, and so in the kernel form.
        "words": {"type": "language", "model": "./model", "layer": [0, 1], "context": 8},
    },
    "joint": {"both": ["planted", "words"]},
    "comparisons": [["planted", "words"]],
    "ridge": {"candidates": 3},
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory, pftools_command):
    folder = tmp_path_factory.mktemp("study")
    truth = write_lebel_dataset(folder / "data", VOLUMES, units=5, voxels=VOXELS)
    for story in VOLUMES:
        with h5py.File(folder / RESPONSES / f"{story}.hf5", "r+") as file:
            file["data"][:, FLAT], file["data"][:, MISSING], file["data"][3, GAPPY] = (
                5,
                np.nan,
                np.nan,
            )
    np.savetxt(folder / "responsive.txt", truth.responsive, "%d")
    hf.set_seed(0)
    hf.AutoTokenizer.from_pretrained("distilbert/distilgpt2").save_pretrained(folder / "model")
    hf.GPT2Model(hf.GPT2Config(n_embd=104, n_layer=1, n_head=2)).save_pretrained(folder / "model")
    (folder / "study.yaml").write_text(yaml.safe_dump(STUDY, sort_keys=False))
    done = pftools_command("run", "study.yaml", cwd=folder, PFTOOLS_WORKERS=1)
    assert done.returncode == 0, done.stderr[-3000:]
    return folder, truth, done.stdout


@pytest.fixture(scope="module")
def node(finished):
    return pftools.open_results(finished[0] / "results")["encoding/UTS01"].to_dataset()


def responses(folder, story):
    with h5py.File(folder / RESPONSES / f"{story}.hf5") as file:
        return stats.zscore(file["data"][:, 10:].astype(float))


def test_planted_voxels_are_found_and_others_are_not(finished, node):
    responsive = finished[1].responsive[10:]
    planted, words, both = (
        node.sel(features=name).isel(voxel=slice(10, None)) for name in node["features"].values
    )
    assert (planted["p_fwer"][responsive] < 0.05).mean() > 0.99
    assert 0.03 < (planted["p"][~responsive] <= 0.05).mean() < 0.07
    assert planted["r_normalised"][responsive].mean() == pytest.approx(0.98, abs=0.02)
    assert abs(words["r"].mean()) < 0.02
    assert both["r"][responsive].mean() > planted["r"][responsive].mean() - 0.02
    assert (planted["difference_q"][0, responsive] < 0.05).mean() > 0.95
    unique = planted["variance"][:, responsive].mean("voxel").to_series()
    assert unique["both: only planted"] > 0.5
    assert abs(unique["both: only words"]) < 0.03
    assert np.isnan(node["r"][:, [FLAT, MISSING]]).all()
    assert node["r"][0, GAPPY] > 0.5
    assert "kept 2 voxels from analysis" in finished[2]


@pytest.mark.parametrize("name", ["planted", "words", "both"])
def test_the_flow_equals_the_estimator_and_the_saved_model(finished, node, name):
    folder = finished[0]
    model = pftools.load_encoding_model(folder / "results/models/UTS01" / name)
    layer = node["chosen_layer"].sel(features="words").item()
    assert layer == node["layer_cv_r2"].sel(features="words").idxmax("layer")
    space = Language(model=str(folder / "model"), layer=layer, context=8)
    rows = {"planted": {}, "words": {}}
    for story, volumes in VOLUMES.items():
        words = pftools.read_words(folder / f"data/derivative/TextGrids/{story}.TextGrid")
        events = space.extract(
            Story(story, words.assign(word=words["word"].str.lower())), [layer], None
        )
        rows["words"][story] = resample(events, Grid(11, 2, volumes))
        rows["planted"][story] = np.load(folder / f"data/features/{story}.npy")
    bands = []
    for own in (rows[band] for band in model.spaces):
        centred = [each - each.mean(axis=0) for each in own.values()]
        scale = np.vstack(centred[:-1]).std(axis=0)
        bands.append(np.vstack([delayed(each / scale, DELAYS) for each in centred]))
    x, x_test = np.split(np.hstack(bands), [-300])
    y = np.vstack([responses(folder, story) for story in "abcde"])
    widths = [band.shape[1] for band in bands]
    oracle = pftools.BandedRidgeCV(bands=widths, candidates=3, fit_intercept=False)
    oracle.fit(x, y, groups=np.repeat(range(5), list(VOLUMES.values())[:5]))

    own, chosen = node.sel(features=name).isel(voxel=slice(10, None)), oracle.cv_scores_ > 0.005
    np.testing.assert_allclose(own["cv_r2"], oracle.cv_scores_, atol=1e-4)
    r = stats.pearsonr(oracle.predict(x_test), responses(folder, "test")).statistic
    assert np.quantile(np.abs(own["r"] - r)[chosen], 0.95) < 1e-3
    arrays = {"planted": rows["planted"]["test"]}
    predicted = model.predict(words, arrays=arrays, start=11, volumes=300)
    r = stats.pearsonr(predicted.values[:, 10:], responses(folder, "test")).statistic
    np.testing.assert_allclose(r, own["r"], atol=0.03)


def test_saved_weights_are_the_planted_ones_and_new_text_is_predicted(finished):
    folder, truth, _ = finished
    model = pftools.load_encoding_model(folder / "results/models/UTS01/planted")
    planted = (truth.weights[0] @ truth.weights[1]).T.reshape(VOXELS, 4, 5)
    assert (
        np.corrcoef(model.weights("planted")[10].values.ravel(), planted[10].ravel())[0, 1] > 0.95
    )
    with pytest.raises(pftools.InputError, match="needs arrays"):
        model.predict("a text alone")
    model = pftools.load_encoding_model(folder / "results/models/UTS01/words")
    one, other = (model.predict("so " * 60 + end)[:, 10:] for end in ("it ended", "we left"))
    xr.testing.assert_allclose(one.sel(time=slice(16)), other.sel(time=slice(16)))
    assert not np.allclose(one[-3], other[-3], rtol=1e-3, atol=0)


def test_maps_return_to_the_persons_volume_as_pycortex_reads_it(finished, node):
    folder, truth, _ = finished
    image = nib.load(folder / "results/maps/sub-UTS01_features-planted_stat-r_statmap.nii.gz")
    np.testing.assert_array_equal(image.get_fdata().T[truth.mask.T], node["r"][0])
    np.testing.assert_allclose(image.affine, np.diag([-2.6, 2.6, 4.1, 1]), atol=1e-6)
    scores = pd.read_csv(
        folder / "results/tables/scores.tsv", sep="\t", index_col=["features", "region"]
    )
    expected = node["r"][0, truth.responsive].mean().item()
    assert scores.loc[("planted", "responsive"), "mean_r"] == pytest.approx(expected, abs=1e-5)
    page = (folder / "results/report.html").read_text(encoding="utf-8")
    for part in (
        "Synthetic data",
        "Rings mark the chosen layers",
        "planted vs words",
        "only words",
    ):
        assert part in page


def test_the_report_warns_of_narrow_penalties_few_permutations_and_no_effect(finished, tmp_path):
    results = pftools.open_results(finished[0] / "results")
    stored = results["encoding/UTS01"]
    assert "ridge.alphas" not in " ".join(summarise(results).cautions)
    stored.attrs["alphas"], stored["alpha"].values[:] = [1, 10], 10
    assert "Add higher ones" in " ".join(summarise(results).cautions)
    stored["q"].values[:] = stored["difference_q"].values[:] = 1
    assert "Raise `statistics.max_permutations`" in " ".join(summarise(results).cautions)
    stored["p_fwer"].values[:] = 1
    write_outputs(results, tmp_path)
    assert "no model predicts anything" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_check_imports_neither_torch_nor_prefect(finished):
    script = (
        "import sys, pathlib; from pftools_flows.commands.study import check;"
        "check(pathlib.Path('study.yaml'));"
        "assert not {'torch', 'prefect'} & set(sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=finished[0], text=True)
    assert "training on 5 stories, 480 volumes" in printed
