"""The contract of every reader of scans, and what is particular to surfaces, CIFTI and HDF5."""

import pickle

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from pftools import InputError
from pftools.inputs.scans import read_scan, slabs
from pftools.inputs.scans.formats import FORMATS, format_of
from pftools.inputs.scans.hemispheres import both_hemispheres
from pftools.spaces import restore_space
from pftools.store.nodes import read_nodes, write_tree
from tests.inputs.made_up import (
    brain_models,
    centred,
    read_whole,
    save,
    save_cifti,
    save_gifti,
    save_hdf5,
    save_mesh,
    survey,
)

# Multiples of 1/256, which float32 holds exactly beside a level of 10,000.
SIGNAL = np.random.default_rng(0).integers(-600, 600, (24, 50)) / 256
SERIES, NAMES = SIGNAL + 1e4, [f"r{number}" for number in range(24)]
GRID, MATRIX = SERIES.reshape(4, 3, 2, 50), SERIES.T
DENSE = brain_models(10, (2, 2, 2))
PARCELS = nib.cifti2.ParcelsAxis.from_brain_models(
    [(name, DENSE[at : at + 1]) for at, name in enumerate(NAMES)]
)
TABLE = pd.DataFrame(MATRIX)
WRITERS = {
    "a.nii": lambda path: save(path, GRID),
    "a.nii.gz": lambda path: save(path, GRID.astype("f4")),
    "two.nii.gz": lambda path: save(path, GRID, kind=nib.Nifti2Image),
    "a_hemi-L.func.gii": lambda path: save_gifti(path, SERIES),
    "matrix_hemi-L.func.gii": lambda path: save_gifti(path, SERIES, one_array=True),
    "a.dtseries.nii": lambda path: save_cifti(path, MATRIX, DENSE),
    "a.ptseries.nii": lambda path: save_cifti(path, MATRIX, PARCELS),
    "a.hf5": lambda path: save_hdf5(path, data=MATRIX, first_repeat=MATRIX + 1),
    "nested.h5": lambda path: save_hdf5(path, **{"run/bold": MATRIX, "run/times": np.arange(50)}),
    "a.npy": lambda path: np.save(path, MATRIX),
    "a.txt": lambda path: np.savetxt(path, MATRIX),
    "commented.1D": lambda path: np.savetxt(path, MATRIX, header="made by a script"),
    "header.tsv": lambda path: TABLE.set_axis(NAMES, axis=1).to_csv(path, sep="\t", index=False),
    "pandas.csv": lambda path: TABLE.to_csv(path),
    "german.csv": lambda path: TABLE.to_csv(path, sep=";", decimal=",", index=False, header=False),
}


@pytest.fixture(params=WRITERS)
def scan_file(request, tmp_path):
    WRITERS[request.param](tmp_path / request.param)
    return tmp_path / request.param


def test_a_scan_too_large_to_hold_gives_the_same_values(scan_file, monkeypatch):
    cohort = survey(scan_file, tr=1.5)
    held = read_whole(cohort)
    monkeypatch.setattr(slabs, "HELD_BYTES", 0)
    monkeypatch.setattr(slabs, "SLAB_VOXELS", 7)
    np.testing.assert_array_equal(read_whole(cohort), held)


def test_the_contract_covers_every_format(tmp_path):
    assert {format_of(tmp_path / name) for name in WRITERS} == set(FORMATS)


def test_every_format_gives_the_signal_at_full_precision(scan_file, tmp_path):
    cohort = pickle.loads(pickle.dumps(survey(scan_file, tr=1.5)))
    values = read_whole(cohort)
    assert values.dtype == np.float32
    assert values.flags.c_contiguous
    np.testing.assert_allclose(values, centred(SIGNAL), atol=1e-6)

    write_tree(tmp_path / "stored", {"space": cohort.space.to_dataset()})
    restored = restore_space(read_nodes(tmp_path / "stored")["space"])
    part = read_scan(cohort.scans[0], restored, (np.arange(7, 45) + 0.5) * 1.5)
    np.testing.assert_allclose(part, centred(SIGNAL[:, 7:45]), atol=1e-6)


def test_every_format_names_a_file_that_is_damaged_or_not_fetched(scan_file):
    cohort = survey(scan_file, tr=1.5)
    content = scan_file.read_bytes()
    scan_file.write_bytes(content[: len(content) * 2 // 3])
    with pytest.raises(InputError, match=scan_file.name):
        read_whole(cohort)
    scan_file.write_bytes(b"")
    with pytest.raises(InputError, match=scan_file.name):
        survey(scan_file, tr=1.5)
    scan_file.unlink()
    scan_file.symlink_to(".git/annex/objects/absent")
    with pytest.raises(InputError, match="datalad get"):
        survey(scan_file, tr=1.5)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("sub-L_hemi-L_bold.func.gii", "sub-L_hemi-R_bold.func.gii"),
        ("lh.pial", "rh.pial"),
        ("S1200.L.midthickness.surf.gii", "S1200.R.midthickness.surf.gii"),
        ("pial_left.gii.gz", "pial_right.gii.gz"),
    ],
)
def test_either_hemisphere_names_both(tmp_path, left, right):
    pair = [tmp_path / left, tmp_path / right]
    assert both_hemispheres(pair[0]) == both_hemispheres(pair[1]) == pair


@pytest.mark.parametrize("time_step", ["1500.000000", "1.5"])
def test_a_surface_has_its_tr_mask_and_both_files(tmp_path, time_step):
    scan = save_gifti(tmp_path / "a_hemi-L.func.gii", SERIES, time_step=time_step)
    inside = np.arange(24) % 5 > 0
    cohort = survey(scan, mask=save_gifti(tmp_path / "mask_hemi-L.shape.gii", inside))
    assert cohort.scans[0].tr == 1.5
    assert [file.name[:8] for file in cohort.scans[0].files] == ["a_hemi-L", "a_hemi-R"]
    np.testing.assert_allclose(read_whole(cohort), centred(SIGNAL[inside]), atol=1e-6)
    with pytest.raises(InputError, match=r"lh\.pial has 20 vertices, but the scans have 12"):
        survey(scan, mesh=save_mesh(tmp_path, 20))
    cohort.scans[0].files[1].unlink()
    with pytest.raises(InputError, match=r"a_hemi-R\.func\.gii does not exist"):
        survey(scan)


@pytest.mark.parametrize(("space", "has_mesh"), [("fsaverage5", True), ("onavg", False)])
def test_fsaverage5_needs_no_mesh(tmp_path, space, has_mesh):
    scan = save_gifti(tmp_path / f"space-{space}_hemi-L.func.gii", np.ones((20_484, 2)))
    assert (survey(scan, tr=2).space.mesh is not None) == has_mesh


def test_cifti_files_must_share_their_grayordinates(tmp_path):
    one = save_cifti(tmp_path / "a.dtseries.nii", MATRIX, DENSE)
    other = save_cifti(tmp_path / "b.dtseries.nii", MATRIX, brain_models(10, (1, 2, 4)))
    assert survey(one).scans[0].tr == 1.5
    with pytest.raises(InputError, match=r"b\.dtseries\.nii and \S*a\.dtseries\.nii differ"):
        survey(one, other)
    with pytest.raises(InputError, match="take no `mask`"):
        survey(one, mask=one)


def test_an_hdf5_matrix_is_never_guessed(tmp_path):
    with pytest.raises(InputError, match="it holds: test, train"):
        survey(save_hdf5(tmp_path / "a.h5", train=MATRIX, test=MATRIX), tr=2)


def test_huge_dimensions_are_refused_from_the_header(tmp_path):
    header = nib.Nifti2Header()
    header.set_data_shape((4000, 4000, 4000, 9))
    header["vox_offset"] = 544
    (tmp_path / "a.nii").write_bytes(header.binaryblock + bytes(4))
    surface = save_gifti(tmp_path / "hemi-L.func.gii", SERIES)
    surface.write_text(surface.read_text().replace('Dim0="12"', 'Dim0="9000000000"'))
    for path in (tmp_path / "a.nii", surface):
        with pytest.raises(InputError, match="the limits are"):
            survey(path, tr=2)
