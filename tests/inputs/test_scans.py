import json
import tracemalloc

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pftools import InputError
from pftools.inputs.scans import Scan, read_scan
from pftools.inputs.scans.timing import align_scans
from pftools.perspective.kernels.segments import overlap_weights
from tests.inputs import made_up
from tests.inputs.made_up import AFFINE, centred, read_whole, survey

SIGNAL = np.random.default_rng(0).normal(size=(4, 3, 2, 50))
MATRIX = SIGNAL.reshape(24, 50).T
NAMES = [f"r{number}" for number in range(24)]


def save(path, values=SIGNAL, *arguments, **options):
    return made_up.save(path, values, *arguments, **options)


@pytest.mark.parametrize(("slope", "scale"), [(0, 1), (np.nan, 1), (0.25, 0.25)])
@pytest.mark.parametrize("order", "<>")
def test_int16_with_any_slope(tmp_path, slope, scale, order):
    stored = (SIGNAL * 8000).astype(f"{order}i2")
    header = nib.Nifti1Header(endianness=order)
    header.set_data_shape(stored.shape)
    header.set_data_dtype(stored.dtype)
    header["scl_slope"], header["scl_inter"], header["vox_offset"] = slope, 7, 352
    (tmp_path / "a.nii").write_bytes(header.binaryblock + bytes(4) + stored.tobytes("F"))
    values = read_whole(survey(tmp_path / "a.nii", tr=1.5))
    np.testing.assert_allclose(values, scale * centred(stored), atol=4e-3)


def test_flat_and_broken_voxels_stay_recognisable(tmp_path):
    matrix = MATRIX.copy()
    matrix[:, 0], matrix[7, 1], matrix[9, 2] = 10_000.1, np.nan, np.inf
    np.save(tmp_path / "a.npy", matrix)
    values = read_whole(survey(tmp_path / "a.npy", tr=1.5))
    assert not values[0].any()
    assert np.isnan(values[1:3]).all()
    np.testing.assert_allclose(values[3:], centred(SIGNAL)[3:], atol=1e-6)


def test_memory_follows_the_mask_not_the_grid(tmp_path):
    grid, mask = np.ones((32, 32, 32, 100), np.float32), np.zeros((32, 32, 32), np.uint8)
    mask[0] = 1
    cohort = survey(save(tmp_path / "a.nii.gz", grid), mask=save(tmp_path / "m.nii", mask))
    tracemalloc.start()
    read_whole(cohort)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < grid.nbytes / 4


def test_masks_with_a_fourth_axis_and_nan_outside(tmp_path):
    inside = SIGNAL[..., 0] > 0
    mask = save(tmp_path / "m.nii", np.where(inside, 1.0, np.nan)[..., None], AFFINE + 1e-5)
    values = read_whole(survey(save(tmp_path / "a.nii"), mask=mask))
    np.testing.assert_allclose(values, centred(SIGNAL[inside]), atol=1e-6)


@pytest.mark.parametrize(
    ("values", "message"),
    [(np.zeros((4, 3, 2)), "empty"), (np.full((4, 3, 2), 0.3), "Threshold"), (SIGNAL, "3-D")],
)
def test_unusable_masks(tmp_path, values, message):
    with pytest.raises(InputError, match=message):
        survey(save(tmp_path / "a.nii"), mask=save(tmp_path / "m.nii", values))


@pytest.mark.parametrize(("level", "air"), [(1000, 5), (0, 0)])
def test_without_a_mask_air_is_left_out(tmp_path, level, air):
    values = SIGNAL + level
    values[0] = air * np.abs(SIGNAL[0])
    cohort = survey(save(tmp_path / "a.nii", values), save(tmp_path / "b.nii", 0 * values))
    assert cohort.space.mask.any(axis=(1, 2)).tolist() == [False, True, True, True]
    assert cohort.space.size == 18


def test_other_affines_are_refused_naming_both_files(tmp_path):
    moved = AFFINE.copy()
    moved[0, 3] = 1.5
    paths = [save(tmp_path / "odd.nii", affine=moved), *(save(tmp_path / f"{n}.nii") for n in "ab")]
    with pytest.raises(InputError, match=r"^\S*odd.nii does not match \S*a.nii: .* 1.5 mm[^\n]*$"):
        survey(*paths)


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
def test_truncated_images(tmp_path, name):
    path = save(tmp_path / name)
    path.write_bytes(path.read_bytes()[:-6])
    with pytest.raises(InputError, match=rf"{name} .* again"):
        read_whole(survey(path))


@pytest.mark.parametrize(
    ("header", "unit", "sidecar", "study", "conflicts"),
    [(1500, "msec", None, None, 0), (1500, "sec", 1.5, None, 1), (0, "sec", None, 1.5, 1)],
)
def test_tr_is_settled(tmp_path, header, unit, sidecar, study, conflicts):
    (tmp_path / "a.json").write_text(json.dumps({"RepetitionTime": sidecar}))
    cohort = survey(save(tmp_path / "a.nii.gz", tr=header, unit=unit), tr=study)
    assert cohort.scans[0].tr == 1.5
    assert sum("TR of 1.5 s" in note for note in cohort.notes) == conflicts


@pytest.mark.parametrize(
    ("tr", "unit", "message"),
    [
        (1500, "sec", "implausible 1500"),
        (0, "sec", "implausible 0"),
        (1, "unknown", "no TR is stated"),
        (2, "sec", "differ in TR"),
    ],
)
def test_tr_is_refused(tmp_path, tr, unit, message):
    with pytest.raises(InputError, match=message):
        survey(save(tmp_path / "a.nii"), save(tmp_path / "b.nii", tr=tr, unit=unit))


def test_regions_are_matched_by_name(tmp_path):
    frame = pd.DataFrame(MATRIX, columns=NAMES)
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame[NAMES[::-1]].to_csv(tmp_path / "b.csv", index=False)
    cohort = survey(tmp_path / "a.csv", tmp_path / "b.csv", tr=2)
    assert cohort.space.names == tuple(NAMES)
    np.testing.assert_array_equal(read_whole(cohort, 0), read_whole(cohort, 1))


@pytest.mark.parametrize(
    ("text", "regions", "message"),
    [
        ("0 5.1\n2 4.2\n4 6.3\n6 5.5\n", None, "first column rises in even steps"),
        ("1.1,5.1\n,\n0.4,6.3\n", None, "line 2 has only empty cells"),
        ("1.1 5.1 2\n0.3 4.2 1\n0.4 6.3\n", None, "line 3 has 2 cells"),
        ("1.1 5.1\n0.3 4.2\n", ["a"], "1 names for 2 columns"),
        ("a b\n1.1 5.1\n0.3 4.2\n", ["a", "c"], "Use the same names"),
    ],
)
def test_doubtful_matrices(tmp_path, text, regions, message):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        survey(tmp_path / "a.txt", tr=2, regions=regions)


def test_arrays_are_never_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}], dtype=object))
    with pytest.raises(InputError, match="NumPy array of numbers"):
        survey(tmp_path / "a.npy", tr=2)


def spans(*edges):
    return pd.DataFrame({"onset": edges[:-1], "offset": edges[1:]})


def test_each_subjects_own_onset_puts_them_on_one_clock(tmp_path):
    scans = []
    for number, (onset, volumes) in enumerate([(21, 90), (21, 87), (16.5, 90), (21.6, 90)]):
        response = np.sin(((np.arange(volumes) + 0.5) * 1.5 - onset - 4.5) / 4)
        np.save(tmp_path / f"{number}.npy", response)
        scans.append(Scan(f"s{number}", "g", tmp_path / f"{number}.npy", 1.5, onset, 4.5, volumes))
    space = survey(scans[0].path, tr=1.5).space
    alignment = align_scans(scans, spans(0, 45, 90))
    np.testing.assert_allclose(alignment.time, (np.arange(60) + 0.5) * 1.5)
    assert alignment.notes == ["The volumes of s3 fall between the others' and are interpolated."]
    for scan in scans:
        values = read_scan(scan, space, alignment.time)
        np.testing.assert_allclose(values, centred(np.sin(alignment.time / 4)), atol=2e-3)


def test_a_little_may_be_missed_but_not_much(tmp_path):
    scans = [Scan(name, "g", tmp_path, 2, 0, 0, n) for name, n in (("full", 60), ("short", 48))]
    alignment = align_scans(scans, spans(0, 90, 95, 100))
    assert alignment.kept.tolist() == [True, True, False]
    assert "Dropped 1 of 3 segments" in alignment.notes[0]
    with pytest.raises(InputError, match="the scan of short"):
        align_scans(scans, spans(0, 90, 120))
    with pytest.raises(InputError, match="unit: ms"):
        align_scans(scans, spans(0, 90_000))


@given(
    tr=st.sampled_from([0.72, 1.5, 2.0045]),
    onsets=st.lists(st.floats(0, 30), min_size=1, max_size=4),
    start=st.floats(0, 20),
)
def test_the_grid_covers_just_the_story_in_any_subject_order(tr, onsets, start):
    scans = [Scan("s", "g", None, tr, onset, 4.5, 300) for onset in onsets]
    time = align_scans(scans, spans(start, 100)).time
    assert abs(time[0] - start) <= 0.502 * tr
    assert abs(time[-1] - 100) <= 0.502 * tr
    np.testing.assert_allclose(np.diff(time), tr)
    np.testing.assert_array_equal(time, align_scans(scans[::-1], spans(start, 100)).time)


def test_a_segment_shorter_than_a_volume_takes_the_volumes_that_it_overlaps():
    segments = spans(0, 0.2, 1.2, 1.6, 4.5)
    time = align_scans([Scan("s", "g", None, 1.5, 0, 0, 10)], segments).time
    weights = overlap_weights(segments["onset"].to_numpy(), segments["offset"].to_numpy(), time)
    shares = weights / weights.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(shares[:3], [[1, 0, 0], [1, 0, 0], [0.75, 0.25, 0]], atol=1e-6)
