"""Small files in every format of scan, and BIDS trees that hold them."""

import json

import h5py
import nibabel as nib
import numpy as np
from nibabel import cifti2, gifti
from scipy.spatial import ConvexHull

from pftools.inputs.participants import Participant
from pftools.inputs.scans import read_scan
from pftools.inputs.scans.cohort import survey_cohort
from pftools.inputs.scans.survey import SpaceOptions

AFFINE = np.diag([3.0, 3.0, 3.0, 1.0])


def save(path, values, affine=AFFINE, tr=1.5, unit="sec", kind=nib.Nifti1Image):
    image = kind(values, affine)
    image.header["pixdim"][4] = tr
    image.header.set_xyzt_units("mm", unit)
    nib.save(image, path)
    return path


def survey(*paths, tr=None, confounds=None, **options):
    participants = [Participant(f"s{n}", "all", p, None, confounds) for n, p in enumerate(paths)]
    return survey_cohort(participants, SpaceOptions(**options), tr, onset=0, lag=0)


def read_whole(cohort, index=0):
    scan = cohort.scans[index]
    return read_scan(scan, cohort.space, (np.arange(scan.volumes) + 0.5) * scan.tr)


def centred(values):
    values = values.reshape(-1, values.shape[-1]).astype(np.float64)
    return values - values.mean(axis=1, keepdims=True)


def save_mesh(folder, vertices, radius=30):
    """A sphere for each hemisphere, as FreeSurfer's lh.pial and rh.pial."""
    height = np.linspace(-1, 1, vertices + 2)[1:-1]
    turn, ring = np.arange(vertices) * np.pi * (3 - 5**0.5), np.sqrt(1 - height**2)
    points = radius * np.column_stack([ring * np.cos(turn), ring * np.sin(turn), height])
    folder.mkdir(parents=True, exist_ok=True)
    for name, x in (("lh.pial", -radius - 2), ("rh.pial", radius + 2)):
        centre = np.array([x, -18, 8])
        nib.freesurfer.write_geometry(folder / name, points + centre, ConvexHull(points).simplices)
    return folder / "lh.pial"


def save_gifti(left, values, one_array=False, time_step=None, **options):
    """(vertex, ...) values, the first half into `left` and the second into its `hemi-R` twin."""
    right = left.with_name(left.name.replace("hemi-L", "hemi-R"))
    meta = {"TimeStep": time_step} if time_step else None
    for path, half in zip((left, right), np.split(values.astype("f4"), 2), strict=True):
        arrays = [half] if one_array or half.ndim == 1 else half.T
        darrays = [gifti.GiftiDataArray(array, meta=meta) for array in arrays]
        nib.GiftiImage(darrays=darrays, **options).to_filename(path)
    return left


def brain_models(vertices, subcortex):
    """Each cortex without its first two vertices, and a thalamus whose voxels are not in order."""
    models = [
        cifti2.BrainModelAxis.from_surface(np.arange(2, vertices), vertices, f"Cortex{side}")
        for side in ("Left", "Right")
    ]
    affine = nib.affines.from_matvec(4 * np.eye(3), (-24, -20, 0))
    voxels = np.argwhere(np.ones(subcortex))[::-1] + 1
    shape = tuple(length + 2 for length in subcortex)
    return (
        models[0] + models[1] + cifti2.BrainModelAxis("ThalamusLeft", voxels, None, affine, shape)
    )


def save_cifti(path, matrix, places):
    nib.Cifti2Image(matrix, (cifti2.SeriesAxis(0, 1.5, len(matrix)), places)).to_filename(path)
    return path


def save_hdf5(path, **datasets):
    with h5py.File(path, "w") as file:
        file.update(datasets)
    return path


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path
