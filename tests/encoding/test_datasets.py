"""Datasets and the study file: what is understood, and what is refused by name."""

import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import nibabel as nib
import numpy as np
import pytest

from pftools import InputError, read_words
from pftools.decoding.trials import RunFile
from pftools.encoding.datasets.lebel import Lebel
from pftools.encoding.features.base import Events
from pftools.encoding.kernels.scores import signal_share, z_scored
from pftools.encoding.responses import response_jobs
from pftools.progress import silent
from pftools.simulate import encoding_demo as demo
from pftools.store.results import write_results
from pftools.store.stages import Cache
from pftools_flows.encoding.discovery import template_from
from pftools_flows.encoding.plan import describe_encoding, plan_encoding
from pftools_flows.study import load_study

REPOSITORY = Path(__file__).parents[2]
RESPONSES, WORDS = "data/derivative/preprocessed_data/UTS01", "data/derivative/TextGrids"
MANIFEST = {"layout": "manifest", "path": "manifest.csv", "tr": 2}


def never_downloaded(path):
    path.unlink()
    path.symlink_to("../.git/annex/objects/absent")


def names(recordings):
    return [recording.story.name for recording in recordings]


def test_stories_are_listed_or_excluded(lebel, plan):
    (subject,) = plan().subjects
    assert (names(subject.train), names(subject.test)) == (["a", "b", "c"], ["d"])
    assert subject.train[0].grid.times[:2].tolist() == [11, 13]
    assert subject.train[0].story.words["word"].str.islower().all()
    assert names(plan({"stories": ["c", "a"]}).subjects[0].train) == ["a", "c"]
    assert "training on 2 stories, 120 volumes" in describe_encoding(plan({"exclude": "a"}))


def test_columns_and_regions_follow_pycortexs_order(lebel, plan, tmp_path):
    affine, places = np.diag([-2.6, 2.6, 4.1, 1]), np.argwhere(lebel.mask.T)[:, ::-1]
    region = np.zeros(lebel.mask.shape, np.uint8)
    region[tuple(places[[3, 11]].T)] = 1
    nib.Nifti1Image(region, affine).to_filename(tmp_path / "roi.nii.gz")
    (tmp_path / "roi.txt").write_text("0\n" * 19 + "1\n")
    (subject,) = plan({"regions": {"UTS01": {"image": "roi.nii.gz", "text": "roi.txt"}}}).subjects
    np.testing.assert_allclose(
        subject.space.coordinates, nib.affines.apply_affine(affine, places), atol=1e-5
    )
    assert np.flatnonzero(subject.regions["image"]).tolist() == [3, 11]
    assert np.flatnonzero(subject.regions["text"]).tolist() == [19]
    nib.Nifti1Image(region, np.eye(4)).to_filename(tmp_path / "roi.nii.gz")
    with pytest.raises(InputError, match=r"regions\.UTS01\.image: .* does not match"):
        plan({"regions": {"UTS01": {"image": "roi.nii.gz"}}})


def test_files_that_were_never_downloaded_are_all_named_and_can_be_excluded(lebel, plan, tmp_path):
    never_downloaded(tmp_path / RESPONSES / "a.hf5")
    (tmp_path / "draft.yaml").write_text(template_from(tmp_path / "data", tmp_path / "draft.yaml"))
    drafted = load_study(tmp_path / "draft.yaml").dataset
    assert (drafted.root, drafted.subjects, drafted.exclude) == (
        tmp_path / "data",
        ["UTS01"],
        ["a"],
    )
    assert names(plan({"exclude": ["a"]}).subjects[0].train) == ["b", "c"]
    never_downloaded(tmp_path / WORDS / "b.TextGrid")
    with pytest.raises(
        InputError, match=r"(?s)a\.hf5 is a link.*b\.TextGrid is a link.*datalad get"
    ):
        plan()


def test_responses_of_another_length_are_refused(lebel, plan, tmp_path):
    with h5py.File(tmp_path / RESPONSES / "b.hf5", "w") as file:
        file["data"] = np.ones((30, 20))
    with pytest.raises(InputError, match=r"story b: .* has 30 rows, but respdict.json implies 60"):
        plan()
    (tmp_path / "data/derivative/respdict.json").unlink()
    with pytest.raises(InputError, match="story b: responses and transcript disagree in length"):
        plan()


def test_a_test_story_is_never_trained_on(lebel, plan, tmp_path):
    with pytest.raises(InputError, match="the test story d cannot also be in training"):
        plan({"stories": ["a", "d"]})
    shutil.copy(tmp_path / WORDS / "d.TextGrid", tmp_path / WORDS / "b.TextGrid")
    with pytest.raises(InputError, match="the test story d is also in training, as b"):
        plan()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dataset": {"subjects": ["UTS1"]}}, "subjects: 'UTS1' is not in .* mean 'UTS01'"),
        ({"dataset": {"layout": "label"}}, "dataset.layout: 'label' is not known. .* 'lebel'"),
        ({"dataset": {"roots": "x"}}, "dataset.roots: is not an option. Did you mean 'root'"),
        ({"dataset": {"root": "."}}, "holds no derivative/preprocessed_data"),
        ({"features": {"x": {"model": "gpt2"}}}, "features.x.type: is missing"),
        ({"features": {"x": "word_rate"}}, "features.x: is 'word_rate'. Write `key: value`"),
        (
            {"features": {"x": {"type": "language", "model": "gpt2"}}},
            "features.x.layer: is missing",
        ),
        ({"features": {"x": {"type": "language", "layers": 1}}}, "x.layers: .* mean 'layer'"),
        ({"features": {"x": {"type": "spectrum"}}}, r"features.x: .*a\.wav does not exist"),
        ({"joint": {"both": ["rate", "rat"]}}, "joint.both: 'rat' is not defined"),
        ({"comparisons": [["rate", "rate"]]}, "lists 'rate' twice"),
        ({"statistics": {"permutations": 10}}, "Use at least 20"),
    ],
)
def test_mistakes_name_their_field_and_remedy(lebel, plan, options, message):
    with pytest.raises(InputError, match=message):
        plan(**options)


def write_manifest(folder, rows, header="subject,story,responses,words,onset"):
    lines = [f"s1,{story},{file},{WORDS}/{story}.TextGrid,{onset}" for story, file, onset in rows]
    (folder / "manifest.csv").write_text("\n".join([header, *lines]))


def test_a_manifest_aligns_and_pairs_repeated_hearings(lebel, plan, tmp_path):
    scan = np.random.default_rng(0).standard_normal((72, 5))
    for name, lead in {"a": 0, "b": 0, "d1": 2, "d2": 5}.items():
        np.save(tmp_path / f"{name}.npy", np.vstack([np.zeros((lead, 5)), scan]))
    rows = [("a", "a.npy", -10), ("b", "b.npy", ""), ("d", "d1.npy", 4), ("d", "d2.npy", 10)]
    write_manifest(tmp_path, rows)
    (subject,) = plan(MANIFEST | {"onset": 0.5}).subjects
    assert [each.grid.first for each in subject.recordings] == [11, 0.5, 1]
    assert subject.train[0].read_repeats is None
    np.testing.assert_array_equal(list(subject.test[0].read_repeats()), [scan, scan])

    for changed, header, message in [
        ([*rows[:3], ("d", "a.npy", 4)], "onset", "lines 2 and 5 name one scan"),
        (rows, "onset (s)", "'onset \\(s\\)' would be ignored"),
        ([("a", "a.npy", 100), *rows[1:]], "onset", "story a: .*disagree in length"),
    ]:
        write_manifest(tmp_path, changed, f"subject,story,responses,words,{header}")
        with pytest.raises(InputError, match=message):
            plan(MANIFEST)
    words = read_words(tmp_path / WORDS / "a.TextGrid")
    words[["onset", "offset"]] += 40
    words.to_csv(tmp_path / "late.csv", index=False)
    np.save(tmp_path / "a.npy", scan[:65])
    write_manifest(tmp_path, [("a", "a.npy", 0), *rows[1:]])
    manifest = tmp_path / "manifest.csv"
    manifest.write_text(manifest.read_text().replace(f"{WORDS}/a.TextGrid", "late.csv"))
    assert "The words of a last as long as their responses" in plan(MANIFEST).notes[0]
    with pytest.raises(InputError, match=r"no TR is stated .* `dataset\.tr`"):
        plan({"layout": "manifest", "path": "manifest.csv"})


def test_all_of_the_real_stories_open(real_data):
    subjects, _ = Lebel(root=real_data / "lebel", test_stories=["wheretheressmoke"]).open()
    assert [(one.name, len(one.train), one.space.size) for one in subjects] == [
        ("UTS02", 80, 200),
        ("UTS03", 80, 200),
    ]
    assert list(subjects[0].test[0].story.words["word"][:3]) == ["i", "reached", "over"]


def test_the_examples_load():
    for file in (REPOSITORY / "examples/lebel").glob("*.yaml"):
        assert load_study(file).dataset.test_stories == ["wheretheressmoke"]


def test_the_demos_files_make_a_study_with_its_effects_planted(tmp_path):
    file = demo.write_demo_study(tmp_path / "demo")
    stories, random = demo.demo_stories(file.parent), np.random.default_rng(0)
    layer = {
        name: Events(random.standard_normal((len(story.words), 16)), story.word_times)
        for name, story in stories.items()
    }
    demo.write_responses(file.parent, stories, layer, 0, silent)
    planned = plan_encoding(load_study(file))
    assert not planned.notes
    subject = planned.subjects[0]
    share = signal_share(map(z_scored, subject.test[0].read_repeats()))
    planted = subject.regions["auditory"] | subject.regions["semantic"]
    assert share[planted].mean() > 0.3 > abs(share[~planted].mean()) + 0.25
    with pytest.raises(InputError, match="holds other files"):
        demo.write_demo_study(tmp_path)


@pytest.mark.usefixtures("lebel")
def test_a_run_may_delete_neither_its_inputs_nor_another_kind_of_results(plan, tmp_path):
    shutil.copytree(tmp_path / "data/features", tmp_path / "results/models/features")
    (tmp_path / "results/.pftools").mkdir()
    with pytest.raises(InputError, match=r"features\.own\.path: .* would be deleted"):
        plan(features={"own": {"type": "array", "path": "results/models/features"}})
    write_results(tmp_path / "results", {}, {"kind": "perspective"}, "key")
    with pytest.raises(InputError, match=r"another kind of study \(perspective\)"):
        plan()


def test_an_image_to_decode_takes_the_voxel_order_of_training(lebel, plan, tmp_path):
    (subject,) = plan().subjects
    (columns,), affine = subject.train[0].read_runs(), subject.intake.volume.affine
    volumes = np.zeros((*lebel.mask.T.shape, len(columns)), "f4")
    volumes[lebel.mask.T] = columns.T
    nib.Nifti1Image(volumes.transpose(2, 1, 0, 3), affine + 1e-4 * np.eye(4, k=3)).to_filename(
        tmp_path / "new.nii"
    )
    run = RunFile(subject=subject.name, responses=tmp_path / "new.nii")
    trial = run.open(2, subject.intake)
    np.testing.assert_array_equal(*trial.recording.read_runs(), columns)
    np.testing.assert_array_equal(trial.space.coordinates, subject.space.coordinates)
    (tmp_path / "new.json").write_text('{"RepetitionTime": 1.5}')
    with pytest.raises(InputError, match=r"TR of 1\.5 s"):
        run.open(2, subject.intake)


@pytest.mark.usefixtures("lebel")
def test_naming_the_voxels_regions_reads_no_response_again(plan, tmp_path):
    (subject,) = plan().subjects
    named = replace(subject, space=replace(subject.space, regions=np.full(20, "A1")))
    stages = (response_jobs(Cache(tmp_path / "cache"), each)["a"][0] for each in (subject, named))
    assert len({stage.root for stage in stages}) == 1
