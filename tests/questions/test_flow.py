"""Whole studies through the command line: the demo, and one that asks an endpoint."""

import shutil

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import yaml

import pftools
from pftools.simulate.encoding import write_lebel_dataset
from pftools.simulate.questions_demo import PLANTED
from pftools_schema import FORMAT_VERSION
from tests.manual import follow_tutorial
from tests.questions.stand_in import KEY, says

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def demo(tmp_path_factory, pftools_command):
    home = tmp_path_factory.mktemp("tutorial")
    (_, checked, _), names = follow_tutorial("questions", home, pftools_command)
    assert "160 of the 320 answers are stored already" in checked.stdout
    assert names["astronomy"].dims == ("voxel",)
    return home / "demo"


def table(folder, name):
    return pd.read_csv(folder / "results" / "tables" / f"{name}.tsv", sep="\t")


def test_the_demo_keeps_the_planted_questions_and_finds_each_in_its_region(demo):
    planted = {region: question for region, (question, _) in PLANTED.items()}
    questions, regions = table(demo, "questions"), table(demo, "question_regions")
    assert set(questions["question"][questions["kept_by"] > 0]) == set(planted.values())
    for _, own in regions[regions["place"] == 1].groupby("subject"):
        assert dict(zip(own["region"], own["question"], strict=True)) == planted
    assert table(demo, "question_consistency")["r"].min() > 0.8
    assert questions["agreement_r"].median() > 0.6


def test_the_curve_ends_at_the_models_own_score(demo):
    scores = table(demo, "scores").query("features == 'questions' and region == 'all voxels'")
    curve = table(demo, "question_curve").query("question_count == 3")
    np.testing.assert_allclose(curve["mean_r"], scores["mean_r"], atol=1e-5)


def test_a_moved_model_predicts_from_its_student(demo, tmp_path):
    for name in ("models", "answers"):
        shutil.copytree(demo / "results" / name, tmp_path / name)
    model = pftools.load_encoding_model(tmp_path / "models" / "sub-01" / "questions")
    assert model.spaces["questions"].distilled == tmp_path / "answers" / "questions" / "student"
    predicted = model.predict(demo / "words" / "story8.tsv", start=1, volumes=150).values
    mask = nib.load(demo / "mask.nii.gz").get_fdata() > 0
    inside = nib.load(demo / "parietal.nii.gz").get_fdata()[mask] > 0
    recorded = nib.load(demo / "bold" / "sub-01_task-story8_run-1_bold.nii.gz").get_fdata()[mask]
    assert np.corrcoef(predicted[:, inside].mean(1), recorded[inside].mean(0))[0, 1] > 0.7
    answers = pftools.open_results(tmp_path / "answers" / "questions")
    assert answers.attrs["format_version"] == FORMAT_VERSION
    assert answers["teacher"].sizes == {"span": 160, "question": 6}


def test_an_endpoints_key_is_stored_nowhere_and_its_refusals_are_counted(
    server, tmp_path, pftools_command, shared_home
):
    write_lebel_dataset(tmp_path / "data", {"a": 40, "b": 40, "t": 50}, units=1, voxels=20)
    question = "Is it <b>odd</b>?"
    asked = {"model": "m", "endpoint": server.url, "questions": [question], "span": 1}
    study = {
        "kind": "encoding",
        "output": "results",
        "dataset": {"layout": "lebel", "root": "data", "test_stories": ["t"]},
        "features": {"q": {"type": "questions", **asked}},
        "statistics": {"permutations": 50},
    }
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
    replies = ["Sorry.", *["Yes", "No"] * 5]
    server.respond = lambda prompt: says(replies[int(prompt.split('"')[1][-1])])
    done = pftools_command("run", tmp_path / "study.yaml", PFTOOLS_WORKERS=1)
    assert done.returncode == 0, done.stderr[-3000:]

    assert server.keys == {KEY}
    assert KEY not in done.stdout + done.stderr
    files = [file for root in (tmp_path, shared_home) for file in root.rglob("*") if file.is_file()]
    assert not any(KEY.encode() in file.read_bytes() for file in files)
    spans = pftools.open_results(tmp_path / "results" / "answers" / "q")["spans"]
    digits = np.array([int(text[-1]) for text in spans["text"].values])
    np.testing.assert_array_equal(spans["yes"][:, 0], np.where(digits, digits % 2, np.nan))
    assert table(tmp_path, "questions")["missing"].item() == (digits == 0).sum()
    assert "answers are missing" in done.stdout
    assert question not in (tmp_path / "results" / "report.html").read_text()
