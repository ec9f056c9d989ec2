"""Encoding and decoding studies on fMRIPrep's output: finding, preparing and parcelling runs."""

import json

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nilearn.maskers import NiftiLabelsMasker, NiftiMasker

from pftools import InputError
from pftools.decoding.trials import RunFile
from pftools.encoding.datasets.bids import Bids
from pftools.encoding.kernels.scores import z_scored
from pftools.encoding.stories import Intake
from pftools_flows.encoding.discovery import template_from
from pftools_flows.encoding.plan import describe_encoding, plan_encoding
from pftools_flows.study import load_study
from tests.encoding.bids_tree import BIDS, LEAD_IN, VOLUMES, scan_of, write_run, write_tree
from tests.inputs.made_up import save, write

CLEANING = {"confounds": ["trans_*"], "high_pass": 0.01, "smoothing": 5}
SKIPPED = int(LEAD_IN / 2)


@pytest.fixture
def root(tmp_path):
    return write_tree(tmp_path)


def as_nilearn_cleans(masker, scan, **options):
    table = scan.with_name(scan.name.split("_space")[0] + "_desc-confounds_timeseries.tsv")
    confounds = pd.read_csv(table, sep="\t")[["trans_x", "trans_y"]]
    cleaning = {"detrend": True, "t_r": 2, "high_pass": 0.01, "clean_args": {"filter": "cosine"}}
    masker = masker(smoothing_fwhm=5, standardize=None, **cleaning, **options)
    return z_scored(masker.fit_transform(scan, confounds=confounds)[SKIPPED:])


def test_tasks_are_stories_that_start_with_their_recording(root, plan):
    first, second = plan(BIDS).subjects
    assert (first.name, [each.story.name for each in first.train]) == ("sub-01", ["a", "b"])
    (test,) = second.test
    assert (test.grid.first, test.grid.tr, test.grid.volumes) == (1, 2, VOLUMES - SKIPPED)
    assert test.story.audio == root / "stimuli" / "d.wav"
    scans = [nib.load(scan_of(root, "02", "d", run)).get_fdata() for run in (1, 2)]
    expected = [scan.reshape(-1, VOLUMES).T[SKIPPED:] for scan in scans]
    np.testing.assert_allclose(list(test.read_repeats()), expected, rtol=1e-6)
    assert plan(BIDS | {"event": "story"}).subjects[0].test[0].grid.volumes == VOLUMES - SKIPPED - 2


def test_runs_are_prepared_as_nilearn_would(root, plan):
    planned = plan(BIDS | CLEANING)
    expected = as_nilearn_cleans(NiftiMasker, scan_of(root, "01", "a"), mask_img=root / "mask.nii")
    (run,) = planned.subjects[0].train[0].read_runs()
    np.testing.assert_allclose(z_scored(run), expected, atol=2e-3)
    assert "drifts slower than 0.01 Hz" in describe_encoding(planned)


def test_an_atlas_of_each_person_names_voxels_or_averages_them(root, plan):
    atlas = {"path": "ds/{subject}_dseg.nii", "labels": "ds/dseg.tsv"}
    first, second = plan(BIDS | {"atlas": atlas}).subjects
    assert (first.space.region_names[0], second.space.region_names[0]) == ("back", "front")
    subject = plan(BIDS | CLEANING | {"atlas": atlas | {"parcels": True}}).subjects[0]
    labels = {"labels_img": root / "sub-01_dseg.nii"}
    expected = as_nilearn_cleans(NiftiLabelsMasker, scan_of(root, "01", "a"), **labels)
    assert subject.space.names == ("back", "front")
    np.testing.assert_allclose(z_scored(*subject.train[0].read_runs()), expected, atol=2e-3)


def test_an_atlas_follows_pycortexs_order(lebel, plan, tmp_path):
    labels = np.arange(1, lebel.mask.size + 1, dtype=np.int16).reshape(lebel.mask.shape)
    nib.Nifti1Image(labels, np.diag([-2.6, 2.6, 4.1, 1])).to_filename(tmp_path / "atlas.nii")
    planned = plan({"atlas": "atlas.nii"})
    expected = [f"region {label}" for label in labels.T[lebel.mask.T]]
    assert (planned.subjects[0].space.region_names.tolist(), planned.notes) == (expected, [])


def test_runs_of_one_task_are_averaged_only_if_they_are_one_story(root, plan):
    write_run(root, "01", "a", run=2, stimulus="a_part2.wav")
    with pytest.raises(InputError, match=r"no common `stim_file`. Set `dataset.runs`"):
        plan(BIDS)
    assert plan(BIDS | {"runs": "repeats"}).subjects[0].train[0].read_repeats
    assert (
        not plan(BIDS | {"exclude_runs": "sub-01_task-a_run-2"}).subjects[0].train[0].read_repeats
    )
    stories = Bids(root=root, words="{story}.csv", test_stories="b", runs="stories")
    assert stories.list_stories()["sub-01"] == ["a", "a_run-2", "b", "d_run-1", "d_run-2"]


def test_hearings_between_volumes_are_interpolated(root, plan):
    wave = lambda start: np.sin((np.arange(VOLUMES) * 2 + 1 - start) / 5)  # noqa: E731
    for run, start in ((1, 4), (2, 5)):
        write_run(root, "01", "d", run, start=start, signal=10 * wave(start), noise=0)
    one, other = map(z_scored, plan(BIDS).subjects[0].test[0].read_repeats())
    np.testing.assert_allclose(one, other, atol=5e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"space": "MNI"}, r"`dataset.space`: none of the runs has 'MNI'"),
        ({"words": "ds/stimuli/a.TextGrid"}, r"dataset.words: names one file for all stories"),
        ({"event": "speech"}, r"no trial_type 'speech', but: music, story.*`dataset.event`"),
        ({"confounds": ["rot_x"]}, "has no column 'rot_x'"),
        ({"exclude_runs": ["sub-09"]}, r"`dataset.exclude_runs`: 'sub-09' is not in the study"),
        ({"atlas": "ds/{subject}.nii"}, r"atlas: .*sub-01.nii does not exist"),
    ],
)
def test_mistakes_name_the_datasets_own_options(root, plan, options, message):
    with pytest.raises(InputError, match=message):
        plan(BIDS | options)


def test_two_spaces_or_no_events_are_refused(root, plan):
    scan = scan_of(root, "01", "a")
    scan.with_name(scan.name.replace("T1w", "MNI152")).write_bytes(scan.read_bytes())
    with pytest.raises(InputError, match=r"differ in space: MNI152, T1w. .* `dataset.space`"):
        plan(BIDS)
    (root / "sub-01/func/sub-01_task-b_events.tsv").unlink()
    with pytest.raises(InputError, match=r"task-b.* has no events.tsv.*`dataset.onset`"):
        plan(BIDS | {"space": "T1w"})
    assert len(plan(BIDS | {"space": "T1w", "onset": 4, "runs": "repeats"}).subjects) == 2


def test_a_drafted_study_plans(root, tmp_path):
    write_run(root, "01", "rest")
    write(root / "code/scan_exclude.json", json.dumps({"d": {"sub-02": ["sub-02_task-d_run-2"]}}))
    file = write(tmp_path / "draft.yaml", template_from(root, tmp_path / "draft.yaml"))
    file.write_text(file.read_text().replace("trans_z, rot_x, rot_y, rot_z, csf, white_matter", ""))
    planned = plan_encoding(load_study(file))
    assert [len(one.train[-1].files) for one in planned.subjects] == [4, 2]
    assert planned.study.dataset.exclude == ["rest"]


def test_a_run_to_decode_is_prepared_and_placed_as_the_training_runs_were(root, plan):
    planned = plan(BIDS | CLEANING | {"atlas": {"path": "ds/{subject}_dseg.nii", "parcels": True}})
    subject, dataset = planned.subjects[0], planned.study.dataset
    scan, table = subject.train[0].files
    run = RunFile(subject="sub-01", responses=scan, start=1 - LEAD_IN).placed_like(dataset)
    with pytest.raises(InputError, match=r"cleaned of trans_\*.*`confounds`"):
        run.open(2, subject.intake)
    trial = run.model_copy(update={"confounds": table}).open(2, subject.intake)
    (read,), (trained,) = trial.recording.read_runs(), subject.train[0].read_runs()
    assert trial.space == subject.space
    np.testing.assert_allclose(z_scored(read[SKIPPED:]), z_scored(trained), atol=1e-4)
    assert not np.allclose(*run.open(2, Intake()).recording.read_runs(), read, atol=0.1)


def test_a_run_without_a_mask_takes_the_voxels_of_training(root, plan):
    subject = plan(BIDS | {"mask": None}).subjects[0]
    image = nib.load(scan_of(root, "01", "a"))
    dropped_out = image.get_fdata() * (np.arange(6) > 0)[:, None, None, None]
    run = RunFile(subject="sub-01", responses=save(root / "new.nii", dropped_out, tr=2))
    assert run.open(2, Intake()).space.size < subject.space.size
    assert run.open(2, subject.intake).space.size == subject.space.size


def test_a_scan_that_began_late_is_aligned_by_the_storys_event(root, plan):
    events = root / "sub-02/func/sub-02_task-a_events.tsv"
    events.write_text(events.read_text().replace("8.0", "6.0"))
    planned = plan(BIDS)
    assert [one.train[0].grid.volumes for one in planned.subjects] == [118, 119]
    assert "aligned by the story's event" in " ".join(planned.notes)
    assert plan(BIDS | {"onset": 4}).subjects[0].test[0].story.audio.name == "d.wav"


def test_what_would_silently_mislead_is_refused(root, plan):
    censored = nib.load(scan := scan_of(root, "01", "a")).get_fdata()
    censored[..., 9] = np.nan
    save(scan, censored, tr=2)
    with pytest.raises(InputError, match="has a censored volume"):
        next(plan(BIDS | CLEANING).subjects[0].train[0].read_runs())
    write_run(root, "02", "b", stimulus="b_other_ending.wav")
    with pytest.raises(InputError, match=r"story b: .* different recordings"):
        plan(BIDS)
    words = json.loads((root / "stimuli/d.json").read_text())["segments"][0]["words"]
    for word, text in zip(words, np.roll([each["word"] for each in words], 100), strict=True):
        word["word"] = text
    write(root / "stimuli/a.json", json.dumps({"segments": [{"words": words}]}))
    with pytest.raises(InputError, match="the test story d is also in training, as a"):
        plan(BIDS | {"subjects": "sub-01"})
    for scan in list(root.rglob("*_space-T1w_*")):
        scan.rename(scan.with_name(scan.name.replace("_space-T1w", "")))
    with pytest.raises(InputError, match="holds only raw images"):
        plan(BIDS)
