"""What `pftools check` finds, and what it refuses."""

import gzip
import json
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest
import yaml

from pftools import InputError
from pftools.decoding.corpus import read_corpus
from pftools.decoding.training import rate_regions
from pftools.encoding.features.word_rate import WordRate
from pftools.simulate.decoding import SCENES, TEST_STORY, simulate_person
from pftools_flows.decoding.description import describe_decoding
from pftools_flows.decoding.plan import plan_decoding
from pftools_flows.study import load_study, study_template

RESPONSES, TEXTS = "stories/derivative/preprocessed_data/sub-01", "stories/derivative/TextGrids"


class Lengths(WordRate):
    def extract(self, story, layers, device):
        (events,) = super().extract(story, layers, device)
        return [type(events)(events.values * story.words[["word"]].map(len).values, events.times)]


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("person")
    scenes = {name: scene for name, scene in SCENES.items() if not "story2" < name < "story9"}
    simulate_person(folder, Lengths(), scenes=scenes)
    return folder


@pytest.fixture
def plan(simulated, tmp_path):
    shutil.copytree(simulated, tmp_path, dirs_exist_ok=True)

    def planned(dataset=(), **options):
        dataset = {
            "layout": "lebel",
            "root": "stories",
            "test_stories": [TEST_STORY],
            **dict(dataset),
        }
        dataset = {key: value for key, value in dataset.items() if value is not None}
        study = {"kind": "decoding", "output": "results", "dataset": dataset} | options
        (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
        return plan_decoding(load_study(tmp_path / "study.yaml"))

    return planned


def run_of(file, **options):
    return [{"subject": "sub-01", "responses": file, **options}]


def test_each_experiment_has_its_task_timing_and_reference(plan, tmp_path):
    (tmp_path / "experiments/derivative/TextGrids/perceived_movie/short.TextGrid").unlink()
    planned = plan({"test_stories": None}, experiments={"root": "experiments"})
    found = {
        one.name: (one.task, one.recording.grid.first, bool(one.reference))
        for one in planned.trials
    }
    assert found["imagined_speech-alpha_repeat-1"] == ("imagined", 1, True)
    assert found["perceived_movie-short"] == ("film", 11, False)
    assert found["perceived_multispeaker-attend-M"] == ("attended", 11, True)
    assert "perceived_movie-short (film): 60 volumes from 11 to 129 s" in describe_decoding(planned)
    some = plan(experiments={"root": "experiments", "include": "imagined_speech"})
    assert [one.task for one in some.trials] == ["heard", *["imagined"] * 3]


def test_training_never_holds_a_test_story_even_one_without_a_transcript(plan, tmp_path):
    (tmp_path / TEXTS / f"{TEST_STORY}.TextGrid").unlink()
    planned = plan(language_model={"finetune": {}})
    (person,) = planned.people.values()
    assert [each.story.name for each in person.training.recordings] == ["story1", "story2"]
    assert len(planned.tuning_texts) == 2
    assert [(one.name, one.reference) for one in planned.trials] == [(TEST_STORY, None)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runs": run_of(f"{RESPONSES}/story1.hf5")}, "was in training, as story1"),
        ({"runs": run_of("new.hf5", words=f"{TEXTS}/story2.TextGrid")}, "was in training"),
        ({"dataset": {"stories": ["story1", TEST_STORY]}}, "cannot also be in training"),
        ({"runs": run_of("narrow.hf5")}, "has 399 voxels, but the decoder of sub-01 takes 400"),
        ({"runs": run_of("new.hf5", tr=1.5)}, "TR of 1.5 s"),
        ({"runs": run_of("new.hf5", name=TEST_STORY.upper())}, "`name` of its own"),
        ({"runs": run_of("new.hf5", name="../up")}, "without slashes"),
        ({"runs": run_of("new.hf5", subject="sub-1")}, "Did you mean 'sub-01'"),
        ({"runs": run_of("new.hf5", words=f"{TEXTS}/story9.TextGrid", start=900)}, "only 0 of the"),
        ({"runs": run_of("new.hf5", words="ms.csv")}, "only 1 of the 99 words .* in seconds"),
        ({"dataset": {"test_stories": None}}, "nothing to decode"),
        ({"dataset": {"test_stories": ["story99"]}}, "Did you mean 'story9'"),
        ({"experiments": {"root": "experiments", "include": "imagined"}}, "imagined_speech"),
        ({"experiments": {"root": "experiments", "folders": {"sub-01": "S1"}}}, "S1 does not"),
        ({"converter": {"reference": "sub-02"}}, "sub-02"),
        ({"decoder": "stories"}, "holds no results"),
        ({"decoder": "stories", "training": {"voxels": 5}}, "cannot change a saved decoder"),
        ({"decoder": "results"}, "would be replaced"),
        ({"training": {"min_count": 500}}, "lower `training.min_count`"),
        ({"language_model": {"finetune": {"corpus": "speech.txt", "epochs": 0}}}, "epochs"),
        ({"search": {"beem": 10}}, "Did you mean 'beam'"),
    ],
)
def test_bad_studies_are_refused(plan, tmp_path, options, message):
    for name, voxels in (("new", 400), ("narrow", 399)):
        with h5py.File(tmp_path / f"{name}.hf5", "w") as file:
            file["data"] = np.ones((150, voxels))
    rows = [f"w{onset},{onset},{onset + 90}" for onset in range(100, 40_000, 404)]
    (tmp_path / "ms.csv").write_text("\n".join(["word,onset,offset", *rows]))
    with pytest.raises(InputError, match=message):
        plan(**options)


def test_a_corpus_that_holds_the_test_story_is_refused(plan, tmp_path):
    words = list(plan().trials[0].reference.words["word"])
    tuning = {"language_model": {"finetune": {"corpus": "corpus.txt"}}}
    (tmp_path / "corpus.txt").write_text("Dear Ann, " + ", ".join(words).title())
    with pytest.raises(InputError, match="prior's corpus"):
        plan(**tuning)
    (tmp_path / "corpus.txt").write_text("Dear Ann, " + ", ".join(words[::-1]).title())
    assert plan(**tuning).tuning_texts == [" ".join(["dear ann", *words[::-1]])]


def test_regions_count_in_any_letter_case_and_idle_ones_are_named(plan, tmp_path):
    np.savetxt(tmp_path / "roi.txt", np.arange(400) < 9, "%d")
    planned = plan({"regions": {"sub-01": {"Auditory": "roi.txt", "broca": "roi.txt"}}})
    assert list(rate_regions(planned.people["sub-01"].training)) == ["auditory"]
    assert "ignores the regions broca of sub-01" in planned.notes[-1]


def test_a_corpus_is_a_file_a_folder_or_a_table(tmp_path):
    text = " ".join(["café"] * 300)
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts/one.txt").write_text(text.replace(" ", "\r\n"), "utf-16")
    (tmp_path / "table.csv").write_text(f"label,text\na,{text}\nb,\n", "cp1252")
    (tmp_path / "lines.jsonl.gz").write_bytes(gzip.compress(json.dumps({"text": text}).encode()))
    for name in ("texts", "texts/one.txt", "table.csv", "lines.jsonl.gz"):
        assert read_corpus(tmp_path / name) == [text]
    (tmp_path / "short.txt").write_text("too short")
    with pytest.raises(InputError, match="holds 2 words"):
        read_corpus(tmp_path / "short.txt")


def test_check_loads_neither_torch_nor_prefect(plan, tmp_path):
    plan()
    program = (
        "import sys; from pftools_flows.commands.study import check; check(sys.argv[1]);"
        "assert not {'torch', 'prefect'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", program, tmp_path / "study.yaml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "beam of 200" in done.stdout


def test_the_template_is_valid(tmp_path):
    (tmp_path / "study.yaml").write_text(study_template("decoding"))
    assert load_study(tmp_path / "study.yaml").search.beam == 200
