"""Smoothing, cleaning, atlases and the lag, against nilearn and planted truths."""

from dataclasses import replace

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nilearn.image import smooth_img
from nilearn.maskers import NiftiLabelsMasker, NiftiMasker
from nilearn.surface import SurfaceImage
from scipy.io import wavfile

from pftools import InputError
from pftools.inputs.envelopes import audio_envelope, word_envelope
from pftools.inputs.scans import read_scan
from pftools.inputs.scans.atlases import Parcellation, with_atlas
from pftools.inputs.scans.lag import auditory_voxels, estimate_lag
from pftools.inputs.scans.preparation import is_smoothed, prepare_cohort
from pftools.inputs.scans.scan import Preparation
from pftools.perspective.ingestion import ingestion_jobs
from pftools.store.stages import Cache
from tests.inputs.made_up import (
    AFFINE,
    brain_models,
    centred,
    read_whole,
    save,
    save_cifti,
    save_gifti,
    save_mesh,
    survey,
    write,
)

RANDOM = np.random.default_rng(0)
CONFOUNDS = pd.DataFrame(RANDOM.normal(size=(80, 3)), columns=["trans_x", "trans_y", "csf"])
BOLD = 1e4 + RANDOM.normal(size=(7, 6, 5, 80)) + CONFOUNDS["csf"].to_numpy() + np.arange(80) / 20
LABELS = RANDOM.choice(np.array([0, 3, 7, 12], "i2"), (7, 6, 5))
OBLONG = np.diag([2.0, -3.0, 4.0, 1.0])


@pytest.fixture
def cohort(tmp_path):
    CONFOUNDS.to_csv(tmp_path / "confounds.tsv", sep="\t", index=False)
    mask = np.pad(LABELS[1:, 2:, :-1] > 0, ((1, 0), (2, 0), (0, 1))).astype("u1")
    scan, mask = save(tmp_path / "a.nii.gz", BOLD, OBLONG), save(tmp_path / "m.nii", mask, OBLONG)
    return survey(scan, mask=mask, confounds=tmp_path / "confounds.tsv")


@pytest.mark.parametrize("smoothing", [0, 6])
@pytest.mark.parametrize(("high_pass", "confounds"), [(0, 0), (0.02, 0), (0, 1), (0.02, 1)])
def test_preparation_equals_nilearn(cohort, tmp_path, smoothing, high_pass, confounds):
    wanted = Preparation(smoothing, high_pass, ("trans_*", "csf", "trans_x") * confounds)
    (scan,) = prepare_cohort(cohort, wanted).scans
    masker = NiftiMasker(
        tmp_path / "m.nii",
        smoothing_fwhm=smoothing or None,
        standardize=None,
        detrend=wanted.cleans,
        high_pass=high_pass or None,
        t_r=1.5,
        clean_args={"filter": "cosine"} if high_pass else None,
        reports=False,
    )
    expected = masker.fit().transform(scan.path, confounds=CONFOUNDS if confounds else None).T
    values = read_scan(scan, cohort.space, (np.arange(10, 70) + 0.5) * 1.5)
    np.testing.assert_allclose(values, centred(expected[:, 10:70]), atol=2e-5)


def test_a_missing_voxel_stays_missing_and_spoils_no_neighbour(tmp_path):
    bold = BOLD.copy()
    bold[3, 3, 3, 40] = np.nan
    cohort = survey(save(tmp_path / "a.nii", bold))
    values = read_whole(prepare_cohort(cohort, Preparation(6, 0.02)))
    missing = np.isnan(values).any(axis=1).reshape(BOLD.shape[:3])
    assert np.argwhere(missing).tolist() == [[3, 3, 3]]
    assert np.nanmax(np.abs(values)) < 10


def test_surfaces_are_smoothed_as_nilearn_does(tmp_path):
    series = RANDOM.normal(size=(400, 6)).astype("f4")
    scan, mesh = save_gifti(tmp_path / "hemi-L.func.gii", series), save_mesh(tmp_path, 200, 10)
    values = read_whole(prepare_cohort(survey(scan, tr=2, mesh=mesh), Preparation(8)))
    meshes = {"left": mesh, "right": mesh.with_name("rh.pial")}
    smooth = smooth_img(SurfaceImage(meshes, {"left": series[:200], "right": series[200:]}), 8)
    np.testing.assert_allclose(values, centred(np.vstack([*smooth.data.parts.values()])), atol=1e-5)
    assert values.std() < 0.7 * series.std()


def test_cifti_is_smoothed_within_cortex_and_subcortex(tmp_path):
    places = brain_models(200, (3, 3, 3))
    matrix = RANDOM.normal(size=(40, len(places))) * np.where(places.surface_mask, 1, 1e3)
    scan = save_cifti(tmp_path / "a.dtseries.nii", matrix, places)
    cohort = survey(scan, mesh=save_mesh(tmp_path, 200, 10))
    kept = read_whole(prepare_cohort(cohort, Preparation(8))).std(axis=1) / matrix.std(axis=0)
    assert 0.05 < kept.min() < kept.max() < 0.8


def test_only_the_first_row_of_confounds_may_be_missing(cohort):
    def prepared(table):
        table.to_csv(cohort.scans[0].confounds, sep="\t", index=False, na_rep="n/a")
        return read_whole(prepare_cohort(cohort, Preparation(confounds=("csf", "*"))))

    gap = CONFOUNDS.assign(change=CONFOUNDS["csf"].diff())
    np.testing.assert_array_equal(prepared(gap), prepared(gap.bfill()))
    gap.loc[5, "change"] = np.nan
    with pytest.raises(InputError, match="line 7, column 'change' has no number"):
        prepared(gap)
    with pytest.raises(InputError, match="79 rows for a scan of 80 volumes"):
        prepared(CONFOUNDS[1:])


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        (Preparation(confounds=("cfs",)), "no column 'cfs'"),
        (Preparation(confounds=("rot_*",)), r"no subject has a confound like rot_\*"),
        (Preparation(high_pass=0.2), "would remove most"),
    ],
)
def test_impossible_cleaning(cohort, wanted, message):
    with pytest.raises(InputError, match=message):
        prepare_cohort(cohort, wanted)


@pytest.mark.parametrize(
    ("path", "smoothed"),
    [
        ("afni-smooth/sub-01/func/sub-01_desc-clean_bold.nii.gz", True),
        ("afni-nosmooth/sub-01/func/sub-01_desc-clean_bold.nii.gz", False),
        ("fmriprep/sub-01/func/sub-01_desc-smoothAROMAnonaggr_bold.nii.gz", True),
        ("smoothing-study/fmriprep/sub-sm1/func/sub-sm1_task-smoothie_bold.nii.gz", False),
        ("s1_desc-sm6_bold.nii", True),
        ("s1_unsmoothed.nii", False),
    ],
)
def test_smoothed_scans_are_known_by_name(tmp_path, path, smoothed):
    assert is_smoothed(tmp_path / path) == smoothed


def test_smoothed_scans_are_not_smoothed_again(tmp_path):
    cohort = prepare_cohort(survey(save(tmp_path / "desc-sm6.nii", BOLD)), Preparation(6))
    np.testing.assert_allclose(read_whole(cohort), centred(BOLD), atol=1e-5)
    assert not cohort.steps
    assert "not smoothed again" in cohort.notes[-1]


def test_every_input_of_a_series_is_in_its_key(cohort, tmp_path):
    def key(space=cohort.space, **changes):
        scan = replace(cohort.scans[0], **({"preparation": usual} | changes))
        return ingestion_jobs(Cache(tmp_path / "cache"), [scan], space, np.arange(9))["s0"][0].root

    usual = Preparation(6, 0.01, ("csf",))
    atlases = [
        replace(cohort.space, regions=RANDOM.choice([*"ab"], cohort.space.size)) for _ in "12"
    ]
    keys = [key(), key(lag=1), key(onset=1)]
    keys += [key(preparation=replace(usual, **{name: 0})) for name in ("smoothing", "high_pass")]
    keys += [key(preparation=replace(usual, confounds=("trans_x",)))]
    keys += [key(each.space, parcellation=each) for each in map(Parcellation, atlases)]
    assert key(atlases[0]) == key(group="another") == keys[0]
    (CONFOUNDS + 1).to_csv(cohort.scans[0].confounds, sep="\t", index=False)
    assert len({*keys, key()}) == len(keys) + 1


@pytest.mark.parametrize(
    "labels",
    [
        "index\tname\n3\ta left\n7\tb\n12\tc\n",
        "3 a left 2001\r\n7 b 2002\r\n12 c 2101\r\n\r\n",
        "0,Background\n3,a left\n7,b\n12,c\n",
    ],
)
def test_parcels_equal_nilearn(tmp_path, labels):
    cohort, atlas = survey(save(tmp_path / "a.nii", BOLD)), save(tmp_path / "atlas.nii", LABELS)
    space, notes = with_atlas(cohort.space, atlas, write(tmp_path / "labels.txt", labels))
    parcellation = Parcellation(space)
    assert (parcellation.space.names, notes) == (("a left", "b", "c"), [])
    scans = [replace(cohort.scans[0], parcellation=parcellation)]
    values = read_whole(replace(cohort, scans=scans, space=parcellation.space))
    masker = NiftiLabelsMasker(atlas, standardize=None, reports=False)
    np.testing.assert_allclose(values, centred(masker.fit_transform(scans[0].path).T), atol=1e-3)


def test_an_atlas_on_another_grid_is_matched_by_place_and_noted(tmp_path):
    space = survey(save(tmp_path / "a.nii", BOLD)).space
    fine = nib.Nifti1Image(LABELS.repeat(3, 0), AFFINE @ np.diag([1 / 3, 1, 1, 1]))
    fine.as_reoriented([[0, -1], [2, 1], [1, 1]]).to_filename(tmp_path / "atlas.nii")
    named, (note,) = with_atlas(space, tmp_path / "atlas.nii", None)
    assert named.regions.tolist() == [f"region {n}" if n else "" for n in LABELS.ravel()]
    assert "another grid" in note
    with pytest.raises(InputError, match="no name for the label 12"):
        with_atlas(space, tmp_path / "atlas.nii", write(tmp_path / "l.txt", "3 a\n7 b\n"))


def test_surface_and_cifti_atlases_bring_their_names(tmp_path):
    surface = survey(save_gifti(tmp_path / "hemi-L.func.gii", np.ones((6, 2))), tr=2).space
    for side in ("lh", "rh"):
        colours = np.arange(1, 13).reshape(3, 4)
        names = ["unknown", "insula", "cuneus"]
        nib.freesurfer.write_annot(tmp_path / f"{side}.annot", np.array([2, 0, 1]), colours, names)
    regions = with_atlas(surface, tmp_path / "lh.annot", None)[0].regions.tolist()
    assert regions == ["left cuneus", "", "left insula", "right cuneus", "", "right insula"]

    dense = save_cifti(tmp_path / "a.dtseries.nii", np.ones((2, 5)), brain_models(4, (1, 1, 1)))
    right = nib.cifti2.BrainModelAxis.from_surface(np.arange(4), 4, "CortexRight")
    table = {number: (name, (0, 0, 0, 1)) for number, name in enumerate(["???", "V1", "A1"])}
    axes = nib.cifti2.LabelAxis(["atlas"], [table]), right
    nib.Cifti2Image(np.array([[0.0, 0, 2, 1]]), axes).to_filename(tmp_path / "a.dlabel.nii")
    named, _ = with_atlas(survey(dense).space, tmp_path / "a.dlabel.nii", None)
    assert named.regions.tolist() == ["", "", "A1", "V1", ""]


def test_grey_matter_needs_mni_space(tmp_path):
    affine = nib.affines.from_matvec(12 * np.eye(3), (-96, -120, -72))
    head = np.ones((17, 19, 15, 3), "f4")
    with pytest.raises(InputError, match="template in MNI space"):
        survey(save(tmp_path / "a.nii", head, affine), grey_matter=True)
    space = survey(save(tmp_path / "space-MNI152.nii", head, affine), grey_matter=True).space
    places = space.coordinates.tolist()
    assert [-36, 0, 0] in places or [-48, -12, 0] in places
    assert [-24, -12, 36] not in places  # deep white matter
    assert 1.0 < space.size * 12**3 / 1e6 < 1.6  # litres


@pytest.mark.parametrize(("lag", "heard"), [(3.0, "audio"), (5.25, "audio"), (6.0, "words")])
def test_a_planted_lag_is_recovered(tmp_path, lag, heard):
    random = np.random.default_rng(1)
    speaking = np.repeat(random.random(200) < 0.6, 8)  # in quarters of a second
    paths = [tmp_path / f"{number}.npy" for number in range(3)]
    for path, onset in zip(paths, (21, 15, 13.5), strict=True):
        delayed = np.r_[np.zeros(int(4 * (onset + lag))), speaking][:1500].reshape(-1, 6).mean(1)
        np.save(path, np.c_[delayed, 0 * delayed] + 0.2 * random.normal(size=(250, 2)))
    cohort = survey(*paths, tr=1.5, regions=["A1 left", "V1"])
    scans = [replace(s, onset=at) for s, at in zip(cohort.scans, (21, 15, 13.5), strict=True)]
    if heard == "audio":
        loudness = np.r_[np.ones(40), speaking].repeat(100)[:, None]
        samples = 128 + 20 * loudness * random.uniform(-1, 1, (len(loudness), 2))
        wavfile.write(tmp_path / "story.wav", 400, samples.astype("u1"))
        sound = audio_envelope(tmp_path / "story.wav", clock_offset=10)
    else:
        onsets = np.flatnonzero(speaking) / 4
        sound = word_envelope(pd.DataFrame({"onset": onsets, "offset": onsets + 0.25}))
    assert (
        estimate_lag(scans, cohort.space, auditory_voxels(cohort.space, ["a1*"]), sound).lag == lag
    )
    with pytest.raises(InputError, match="no clear lag"):
        estimate_lag(scans, cohort.space, auditory_voxels(cohort.space, ["V1"]), sound)
    with pytest.raises(InputError, match="Name its regions"):
        auditory_voxels(cohort.space, None)
