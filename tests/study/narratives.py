"""The example's `data/` folder, with Narratives' real metadata and small simulated images."""

import shutil
from pathlib import Path

import nibabel as nib
import numpy as np
import yaml

from pftools.simulate.texts import DEMO_MODEL, demo_story
from tests.inputs.made_up import save, save_gifti, save_mesh, write

EXAMPLE = Path(__file__).parents[2] / "examples" / "narratives"
ODD_ONSETS = {"sub-038": 15.0, "sub-105": 13.5}
VOLUMES, TR, LAG, STORY_VOLUMES = 475, 1.5, 4.5, 450
# A block of left temporal cortex, and as many vertices.
SHAPE, AFFINE = (6, 6, 5), nib.affines.from_matvec(4 * np.eye(3), (-60, -32, -4))
SIZE = 180
MESH = "data/narratives/derivatives/freesurfer/fsaverage6/surf/lh.pial"
PLANTED = np.arange(SIZE) < 45


def write_metadata(folder, real_data):
    root = folder / "data" / "narratives"
    for source in (real_data / "narratives").rglob("*.*"):
        within = source.relative_to(real_data / "narratives")
        write(root / ("code" if "exclude" in source.name else "") / within, source.read_text())
    shutil.copyfile(
        real_data / "prettymouth/segments_ratings.csv", folder / "data/segments_ratings.csv"
    )
    onsets = np.arange(21, 696, 0.5)
    words = np.resize([w.strip('.,"?!;:') for w in " ".join(demo_story()).split()], len(onsets))
    rows = "".join(f"{w},{w},{at},{at + 0.4}\n" for w, at in zip(words, onsets, strict=True))
    write(root / "stimuli/gentle/prettymouth/align.csv", rows)
    save_mesh((folder / MESH).parent, SIZE // 2)
    return root


def write_scans(root, response):
    """Every listener follows `response`, a value per volume of the story, where it is planted."""
    random = np.random.default_rng(0)
    for subject in sorted(path.name for path in root.glob("sub-*")):
        values = random.standard_normal((SIZE, VOLUMES), np.float32)
        first = round((ODD_ONSETS.get(subject, 21) + LAG) / TR)
        values[PLANTED, first : first + STORY_VOLUMES] += response
        func = root / "derivatives" / "afni-smooth" / subject / "func"
        func.mkdir(parents=True)
        stem = f"{subject}_task-prettymouth_space"
        volume = func / f"{stem}-MNI152NLin2009cAsym_res-native_desc-clean_bold.nii.gz"
        save(volume, values.reshape(*SHAPE, -1), AFFINE, tr=1, unit="unknown")
        save_gifti(func / f"{stem}-fsaverage6_hemi-L_desc-clean.func.gii", values, one_array=True)


def example_study(name, surface=False, everybody=False, models=True):
    """One of the example's files, changed as its README says, with a small model."""
    study = yaml.safe_load((EXAMPLE / name).read_text())
    bold = study["bold"]
    study["models"]["base"] = DEMO_MODEL
    if surface:
        bold["bids"]["space"], bold["mesh"] = "fsaverage6", MESH
        del bold["grey_matter"]
    if everybody:
        del bold["exclude"]
    if not models:
        del study["models"]["variants"], study["groups"], study["controls"]
    return study
