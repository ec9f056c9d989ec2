"""Whole studies of simulated people, through the command line, Prefect and Dask."""

import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml

import pftools
from pftools.decoding.saving import load_decoder
from pftools.encoding.features.language import Language
from pftools.simulate.decoding import SCENES, TEST_STORY, simulate_person, tell
from pftools.simulate.decoding_demo import STUDY
from pftools.simulate.textgrid import write_textgrid
from pftools_flows.decoding.plan import plan_decoding
from pftools_flows.study import load_study
from pftools_schema import FORMAT_VERSION
from tests.flows.tiny import save_study

pytestmark = pytest.mark.slow

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
RESPONSES = "stories/derivative/preprocessed_data"
IMAGINED = [f"imagined_speech-{name}_repeat-1" for name in ("alpha", "bravo", "charlie")]
QUICK = {"nulls": 0, "bertscore_model": None}


@pytest.fixture(scope="module")
def model(tiny_model):
    """It finds all words about as likely, and its features are mostly the word's own."""
    return tiny_model("mistral", initializer_range=0.02)


@pytest.fixture(scope="module")
def home(tmp_path_factory, model):
    folder = tmp_path_factory.mktemp("decoding")
    space = Language(model=model, layer=[1], context=8)
    simulate_person(folder, space)
    stories = {name: scene for name, scene in SCENES.items() if "/" not in name}
    simulate_person(folder, space, 1, subject="sub-02", scenes=stories)
    return folder


@pytest.fixture(scope="module")
def study(home, model, pftools_command):
    def run(output, **options):
        language = {"model": model, "layer": 1, "context": 8}
        written = STUDY | {
            "output": output,
            "dataset": STUDY["dataset"] | {"subjects": ["sub-01"]},
            "language_model": language | {"finetune": {"epochs": 1, "trained_layers": 1}},
            "evaluation": {"nulls": 2, "bertscore_model": MINILM, "bertscore_layer": 1},
        }
        written = {key: value for key, value in (written | options).items() if value is not None}
        (home / f"{output}.yaml").write_text(yaml.safe_dump(written))
        done = pftools_command("run", home / f"{output}.yaml")
        assert done.returncode == 0, done.stderr[-3000:]
        return pftools.open_results(home / output)["decoding"], done.stdout

    return run


@pytest.fixture(scope="module")
def first(study):
    return study("first")


def words(node):
    return node["text"].values.tolist()


@pytest.mark.parametrize(
    "run",
    [
        TEST_STORY,
        "perceived_movie-short",
        "perceived_multispeaker-attend-F",
        "perceived_multispeaker-attend-M",
    ],
)
def test_heard_watched_and_attended_texts_are_recovered(first, run):
    node = first[0]["sub-01"][run]
    assert node["p"] < 0.05
    assert node["rank"] > max(0.85, node["null_rank"].max())
    assert node["word_rate_r"] > 0.6
    better = node["score"] > node["null_score"].max("null")
    assert better.sel(metric=["similarity", "bleu1", "bertscore"]).all()
    assert node["score"].sel(metric="wer") < node["null_score"].sel(metric="wer").mean()


def test_imagined_stories_and_attended_speakers_are_identified(first):
    own = first[0]["sub-01"]
    for run in [*IMAGINED, "perceived_multispeaker-attend-F", "perceived_multispeaker-attend-M"]:
        assert own[run]["identified"], run
    assert own[IMAGINED[0]].sizes["candidate"] == 3
    assert own[IMAGINED[0]]["time"].min() < 10 <= own[TEST_STORY]["time"].min()


def test_the_text_is_exported_and_reported(first, home):
    node = xr.open_datatree(home / "first/results.zarr")[f"decoding/sub-01/{TEST_STORY}"]
    (file,) = (home / "first/tables").glob("words_*[sS]tory9.tsv")
    table = pd.read_csv(file, sep="\t")
    assert list(table["word"]) == words(node)
    np.testing.assert_allclose(table["time"], node["time"], atol=1e-3)
    page = (home / "first/report.html").read_text()
    assert " ".join(words(node)[:3]) in page
    assert "3 of 3 imagined runs were identified" in page


def test_another_transcript_changes_no_word_and_a_converter_reads_another_person(
    first, study, home
):
    shutil.copytree(home / "stories", home / "swapped")
    other = tell(np.random.default_rng(99), 165)
    write_textgrid(home / f"swapped/derivative/TextGrids/{TEST_STORY}.TextGrid", other)
    true = {"words": f"stories/derivative/TextGrids/{TEST_STORY}.TextGrid", "start": 11}
    converted = {"subject": "sub-02", "responses": f"{RESPONSES}/sub-02/{TEST_STORY}.hf5"}
    second, printed = study(
        "second",
        dataset=STUDY["dataset"] | {"root": "swapped"},
        experiments=None,
        converter={"reference": "sub-01"},
        runs=[converted | true | {"name": "again"}],
        evaluation=QUICK,
    )
    before, after = first[0]["sub-01"][TEST_STORY], second["sub-01"][TEST_STORY]
    assert after["reference_text"].values.tolist() == list(other["word"])
    assert words(after) == words(before)
    np.testing.assert_array_equal(after["time"], before["time"])
    assert after["p"] > 0.05
    assert f"{TEST_STORY}: {' '.join(words(after)[:3])}" in printed  # from a worker
    assert second["sub-02/again"]["rank"] > 0.85


def test_a_saved_decoder_needs_no_training_data_and_no_reference(first, study, home, tmp_path):
    shutil.copytree(home / "first/models/sub-01/decoder", tmp_path / "decoder")
    shutil.copy(home / RESPONSES / f"sub-01/{TEST_STORY}.hf5", tmp_path / "new.hf5")
    run = {"subject": "sub-01", "responses": str(tmp_path / "new.hf5"), "start": 11}
    nothing = dict.fromkeys(["dataset", "experiments", "language_model"])
    third, printed = study("third", **nothing, decoder=str(tmp_path / "decoder"), runs=[run])
    expected = words(first[0]["sub-01"][TEST_STORY])
    assert words(third["sub-01/new"]) == expected
    assert "no reference" in " ".join(printed.split())

    assert pftools.open_results(tmp_path / "decoder").attrs["format_version"] == FORMAT_VERSION
    decoder, shown = load_decoder(tmp_path / "decoder"), []
    with h5py.File(tmp_path / "new.hf5") as file:
        table = decoder.decode(file["data"], start=11, on_text=shown.append, **STUDY["search"])
    assert list(table["word"]) == expected == " ".join(shown).split()
    assert len(shown) > 3


def test_a_saved_decoder_refuses_its_training_and_other_voxels(first, home):
    decoder = load_decoder(home / "first/models/sub-01/decoder")
    with h5py.File(home / RESPONSES / "sub-01/story3.hf5") as file:
        trained = file["data"][()]
    refused = {
        "was in training, as story3": 1000 + 5 * trained[40:90],
        "has 399 voxels": trained[:, 1:],
        "has 150 voxels": trained.T,
        "lacks data": trained * (np.arange(400) % 2),
        "has the shape": trained[0],
    }
    for message, responses in refused.items():
        with pytest.raises(pftools.InputError, match=message):
            decoder.decode(responses)
    with pytest.raises(pftools.InputError, match="Did you mean 'imagined'"):
        decoder.decode(trained, task="imagine")
    with pytest.raises(pftools.InputError, match="beam"):
        decoder.decode(trained, beam=0)
    moved = load_decoder(home / "first/models/sub-01/decoder", model="distilbert/distilgpt2")
    with pytest.raises(pftools.InputError, match="has changed"):
        moved.decode(trained[::-1])


def test_a_saved_decoder_refuses_a_part_of_a_training_story_transcribed_anew(first, home, tmp_path):
    told = pftools.read_words(home / "stories/derivative/TextGrids/story3.TextGrid")[:150]
    told.loc[::40, "word"] = "um"
    told.to_csv(tmp_path / "words.csv")
    responses = str(home / RESPONSES / f"sub-01/{TEST_STORY}.hf5")
    runs = [{"subject": "sub-01", "responses": responses, "words": "words.csv"}]
    study = {"kind": "decoding", "output": "results", "decoder": str(home / "first"), "runs": runs}
    with pytest.raises(pftools.InputError, match="was in training"):
        plan_decoding(load_study(save_study(tmp_path, study)))
