"""Studies other than a perspective one, with their inputs, cache and output on S3."""

import numpy as np
import pandas as pd
import pytest

import pftools
from pftools.encoding.features.language import Language
from pftools.inputs.corpora import CorpusReader
from pftools.inputs.locations import as_path
from pftools.language.questions.bank import read_questions
from pftools.simulate.decoding import SCENES, TEST_STORY, simulate_person
from pftools.simulate.decoding_demo import STUDY
from pftools.store import objects
from pftools_flows.commands.questions import label, questions
from tests.decoding.conftest import save_tiny_model
from tests.encoding.bids_tree import BIDS, write_tree
from tests.flows.tiny import save_model, save_study
from tests.questions.conftest import server  # noqa: F401
from tests.questions.stand_in import says
from tests.store.s3 import s3  # noqa: F401

pytestmark = pytest.mark.slow


@pytest.fixture
def run_on_s3(s3, tmp_path, pftools_command):  # noqa: F811
    def run(study):
        save_study(tmp_path, study | {"output": "results"})
        url = s3.holding(tmp_path)
        done = pftools_command("run", url / "study.yaml", PFTOOLS_WORKERS=1)
        assert (done.returncode, done.stderr) == (0, ""), done.stderr[-3000:]
        return url / "results"

    return run


def test_bids_runs_are_cleaned_asked_about_and_fitted(run_on_s3, server, tmp_path):  # noqa: F811
    write_tree(tmp_path)
    save_model(tmp_path / "student", 0)
    server.respond = lambda prompt: says("Yes" if int(prompt.split('"')[1][-1]) % 2 else "No")
    distillation = {"spans": 40, "student": "./student", "max_epochs": 1, "trained_layers": 1}
    asked = {"model": "m", "endpoint": server.url, "questions": ["Is it odd?"], "span": 1}
    atlas = {"path": "ds/{subject}_dseg.nii", "labels": "ds/dseg.tsv"}
    prepared = {"confounds": ["trans_*"], "high_pass": 0.01, "atlas": atlas, "subjects": "sub-01"}
    output = run_on_s3(
        {
            "kind": "encoding",
            "dataset": BIDS | prepared | {"test_stories": "d"},
            "features": {
                "rate": {"type": "word_rate"},
                "asked": {"type": "questions", "distillation": distillation} | asked,
            },
            "statistics": {"permutations": 199},
        }
    )
    with (output / "tables/scores.tsv").open() as file:
        r = pd.read_csv(file, sep="\t").set_index(["features", "region"])["mean_r"]
    assert r["rate", "back"] > 0.5 > 0.1 > abs(r["rate", "front"])
    assert "drifts slower than 0.01 Hz" in (output / "report.html").read_text()
    assert len(server.prompts) == 40
    model = pftools.load_encoding_model(output / "models/sub-01/asked")
    assert np.isfinite(model.predict("the door opened")).all()


def test_a_decoder_is_trained_and_used(run_on_s3, tmp_path):
    model = tmp_path / "model"
    save_tiny_model(model, "mistral", initializer_range=0.02)
    stories = {name: scene for name, scene in SCENES.items() if "/" not in name}
    simulate_person(tmp_path, Language(model=str(model), layer=[1], context=8), scenes=stories)
    options = {
        "language_model": {"model": "./model", "layer": 1, "context": 8},
        "experiments": None,
        "evaluation": {"nulls": 1, "bertscore_model": None},
    }
    output = run_on_s3(STUDY | options)
    assert pftools.open_results(output)[f"decoding/sub-01/{TEST_STORY}"]["rank"] > 0.85
    assert pftools.load_decoder(output / "models/sub-01/decoder").subject == "sub-01"


def test_questions_and_labels_are_written_there(s3, server):  # noqa: F811
    url, asking = as_path(s3.url()), {"model": "m", "endpoint": server.url}
    for name in ("spy", "tea"):
        objects.write(url / "raw" / f"{name}.txt", f"all about {name} then".encode())
    label(f"{url}/raw", ask=["spies=Is it about a spy?"], output=f"{url}/corpus", **asking)
    corpus = CorpusReader().read([url / "corpus/model-labelled.tsv"], ["spies"], ["other"])
    assert dict(zip(corpus["text"], corpus["target"], strict=True))["all about spy then"] == 1
    server.respond = lambda prompt: says("Does this mention a car?")
    questions("travel", output=f"{url}/mine.txt", **asking)
    assert read_questions(url / "mine.txt") == ["Does this mention a car?"]
