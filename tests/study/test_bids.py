"""A dataset as fMRIPrep leaves it."""

import shutil

import nibabel as nib
import numpy as np
import pytest
import yaml

from pftools import InputError
from pftools.inputs.scans import read_scan
from pftools.simulate.texts import DEMO_MODEL
from pftools_flows.perspective.study.discovery import template_from
from pftools_flows.perspective.study.planning import plan_study
from pftools_flows.study import load_study
from tests.inputs.made_up import brain_models, save, save_cifti, write

MNI = "space-MNI152NLin2009cAsym_res-2_desc-preproc_bold.nii.gz"
CONFOUNDS = "trans_x trans_y trans_z rot_x rot_y rot_z csf white_matter".split()  # noqa: SIM905
AFFINE = nib.affines.from_matvec(3 * np.eye(3), (-49, -23, 5))
SPEAKING = np.random.default_rng(0).random(100) < 0.6  # per volume of 2 s


@pytest.fixture
def root(tmp_path):
    random, root = np.random.default_rng(0), tmp_path / "ds"
    write(
        root / "participants.tsv", "\ufeffparticipant_id\tgroup\n1\ta\n02\tA \nsub-03\tb\n04\tb\n"
    )
    write(root / "task-tale_bold.json", {"RepetitionTime": 2})
    write(root / "task-tale_events.tsv", "onset\tduration\ttrial_type\n0\t4\tcue\n4\t200\tstory\n")
    write(root / "sub-02/ses-1/func/sub-02_ses-1_task-tale_events.tsv", "onset\tduration\n8\t200\n")
    words = "".join(f"w{n},{2 * n},{2 * n + 1.7}\n" for n in np.flatnonzero(SPEAKING))
    write(tmp_path / "words.csv", f"word,onset,offset\n{words}")
    for subject, onset in {"sub-01": 4, "sub-02": 8, "sub-03": 4, "sub-04": 4}.items():
        stem = f"{subject}/ses-1/func/{subject}_ses-1_task-tale"
        write(root / f"{stem}_bold.nii.gz", "raw")
        stem = root / "derivatives" / "fmriprep" / stem
        table = [
            "\t".join(CONFOUNDS),
            *("\t".join(map(str, row)) for row in random.random((110, 8))),
        ]
        write(stem.with_name(f"{stem.name}_desc-confounds_timeseries.tsv"), "\n".join(table))
        values = 100 + random.normal(size=(3, 3, 2, 110))
        values[..., (onset + 6) // 2 :][..., :100] += SPEAKING
        for name in (MNI, "space-T1w_desc-preproc_bold.nii.gz", MNI.replace("bold", "boldref")):
            save(f"{stem}_{name}", values, AFFINE, tr=2000)
    return root


@pytest.fixture
def plan(root):
    def plan(bids=None, **bold):
        study = {
            "kind": "perspective",
            "output": "results",
            "bold": {"bids": {"root": "ds"} | (bids or {})} | bold,
            "story": {"words": "words.csv"},
            "models": {"base": DEMO_MODEL, "components": 4},
        }
        return plan_study(load_study(write(root.parent / "study.yaml", yaml.safe_dump(study))))

    return plan


def copy_scans(root, old, new, pattern="sub-*"):
    for scan in root.glob(f"derivatives/fmriprep/{pattern}/*/func/*{MNI}"):
        shutil.copy(scan, scan.with_name(scan.name.replace(old, new)))


@pytest.mark.parametrize("top", ["ds", "ds/derivatives", "ds/derivatives/fmriprep"])
def test_groups_onsets_and_tr_come_from_the_dataset(plan, top):
    found = plan({"root": top})
    assert [(s.subject, s.group, s.onset, s.tr) for s in found.scans] == [
        ("sub-01", "a", 4, 2),
        ("sub-02", "a", 8, 2),
        ("sub-03", "b", 4, 2),
        ("sub-04", "b", 4, 2),
    ]
    for note in ("TR of 2 s, but the header gives 2000", "still hold drifts"):
        assert note in str(found.notes)


def test_the_lag_and_the_preparation_are_put_in_words(plan):
    found = plan(lag="auto", confounds=["trans_*"], high_pass=0.008, smoothing=5)
    assert {scan.lag for scan in found.scans} == {6}
    assert all(scan.subject in scan.files[1].name for scan in found.scans)
    for fact in ("5 mm FWHM", "0.008 Hz", "trans_x, trans_y, trans_z.", "lag of 6 s", "word rate"):
        assert fact in " ".join(found.preparation)


def test_an_atlas_names_the_voxels_or_replaces_them(plan, root):
    save(root / "atlas.nii", np.arange(18, dtype="i2").reshape(3, 3, 2) // 6, AFFINE)
    write(root / "atlas.tsv", "index\tname\n1\tHeschl\n2\tSTS\n")
    atlas = {"path": "ds/atlas.nii", "labels": "ds/atlas.tsv"}
    voxels = plan(atlas=atlas)
    assert voxels.space.regions.tolist() == [""] * 6 + ["Heschl"] * 6 + ["STS"] * 6
    parcels = plan(atlas=atlas | {"parcels": True}, lag="auto", auditory="heschl")
    assert (parcels.space.names, parcels.scans[0].lag) == (("Heschl", "STS"), 6)
    voxels = plan(lag=6)
    whole, means = (read_scan(p.scans[1], p.space, p.time) for p in (voxels, parcels))
    np.testing.assert_allclose(means, whole.reshape(3, 6, -1).mean(axis=1)[1:], atol=1e-5)


def test_one_onset_for_all_is_flagged_where_events_differ(plan):
    found = plan(onset=4)
    assert {scan.onset for scan in found.scans} == {4}
    assert "onsets in events.tsv differ" in found.notes[0]


def test_runs_are_never_mixed_or_picked_silently(plan, root):
    copy_scans(root, "task-tale", "task-tale_run-2", "sub-03")
    with pytest.raises(InputError, match=r"sub-03: several runs .* `bold.bids.entities.run`"):
        plan()
    assert len(plan({"entities": {"run": "01"}}).scans) == 4
    assert len(plan(exclude="sub-03_task-tale_run-02").scans) == 4
    copy_scans(root, "task-tale", "task-rest")
    with pytest.raises(InputError, match=r"differ in task: rest, tale\. Choose"):
        plan()
    with pytest.raises(InputError, match="Did you mean 'tale'"):
        plan({"task": "tales"})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("out.txt", "# moved\nsub-03\n4  # slept\n"),
        ("out.tsv", "reason\tparticipant_id\nmoved 1 cm\t03\nslept\tsub-04\n"),
        ("out.json", ["03", 4]),
        ("out.json", {"tale": {"x": ["sub-03_task-tale", "sub-04"]}, "b": ["sub-01_task-b"]}),
    ],
)
def test_lists_of_exclusions(plan, root, name, content):
    write(root.parent / name, content)
    found = plan(exclude=name)
    assert [scan.subject for scan in found.scans] == ["sub-01", "sub-02"]
    assert found.notes[0] == "Excluded as listed: sub-03, sub-04."


@pytest.mark.parametrize(
    ("file", "content", "options", "message"),
    [
        (
            "participants.tsv",
            "participant_id\tgroup\n01\ta\n02\ta\n03\tb\n",
            {},
            "sub-04: no 'group'",
        ),
        ("participants.tsv", "participant_id\tgroup\n01\ta\nsub-01\tb\n", {}, "on lines 2, 3"),
        ("participants.tsv", "participant_id\tgroup\n01\ta,b\n", {}, "'a,b' is not one group"),
        (
            "sub-01/ses-1/sub-01_ses-1_scans.tsv",
            "filename\tgroup\nfunc/sub-01_ses-1_task-tale_bold.nii.gz\tb\n",
            {},
            r"sub-01 is 'b' in \S*scans.tsv and 'a' in \S*participants.tsv",
        ),
        ("task-tale_events.tsv", "onset\ttrial_type\n0\tcue\n4\ttale\n", {}, "but: cue, tale"),
        ("README", "", {"bids": {"group": "gruop"}}, "Did you mean 'group'"),
        ("README", "", {"exclude": ["sub-40"]}, "'sub-40' is not in the study"),
        ("README", "", {"participants": "p.tsv"}, "either `participants`"),
    ],
)
def test_doubtful_datasets(plan, root, file, content, options, message):
    write(root / file, content)
    with pytest.raises(InputError, match=message):
        plan(**options)


def test_missing_derivatives_are_explained(plan, root):
    write(root / "sub-05/func/sub-05_task-tale_bold.nii.gz", "raw")
    assert "no such preprocessed run: sub-05" in plan().notes[0]
    scan = plan().scans[0].path
    scan.unlink()
    scan.symlink_to("annex/absent")
    with pytest.raises(InputError, match="datalad get"):
        plan()
    shutil.rmtree(root / "derivatives")
    with pytest.raises(InputError, match=r"only raw images.* fMRIPrep"):
        plan()


def test_a_surface_without_a_mesh_is_refused(plan, root):
    for scan in plan().scans:
        dense = scan.path.with_name(scan.path.name.replace(MNI, "space-fsLR_bold.dtseries.nii"))
        save_cifti(dense, np.ones((110, 5)), brain_models(4, (1, 1, 1)))
    with pytest.raises(InputError, match=r"bold\.mesh: is missing"):
        plan({"space": "fsLR"})


def test_discovery_fills_in_fmripreps_preparation(root):
    copy_scans(root, "task-tale", "task-rest", "sub-01")
    file = root.parent / "studies" / "study.yaml"
    text = template_from(root, file).replace("segments: segments.tsv", "words: ../words.csv")
    found = plan_study(load_study(write(file, text)))
    assert "task: tale   # or rest" in text
    assert found.scans[0].preparation.confounds == tuple(CONFOUNDS)
    assert (len(found.scans), found.scans[0].preparation.smoothing) == (4, 6)


def test_discovery_takes_a_table_of_scans(study_file):
    found = plan_study(load_study(write(study_file, template_from(study_file.parent, study_file))))
    assert (len(found.scans), list(found.ratings)) == (8, ["A", "B"])


@pytest.mark.parametrize(("cue", "offset"), [("cue.wav", 0), ("tale.wav", 4)])
def test_a_drafts_clock_offset_is_the_storys_place_in_its_recording(root, cue, offset):
    events = f"onset\ttrial_type\tstim_file\n6\tcue\t{cue}\n10\tstory\ttale.wav\n"
    write(root / "task-tale_events.tsv", events)
    write(root / "stimuli/tale.TextGrid", "")
    draft = yaml.safe_load(template_from(root, root / "study.yaml"))
    assert draft["story"]["words"]["clock_offset"] == offset
