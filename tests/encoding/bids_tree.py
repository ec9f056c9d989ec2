"""fMRIPrep's output for two people who heard the stories a, b and, twice, d."""

import json
from itertools import product

import nibabel as nib
import numpy as np
import pandas as pd

from tests.inputs.made_up import save, write

VOLUMES, LEAD_IN, SHAPE = 120, 4.0, (6, 5, 4)
AFFINE = np.diag([3.0, 3, 3, 1])
BIDS = {"layout": "bids", "root": "ds", "words": "ds/stimuli/{story}.json", "mask": "ds/mask.nii"}


def scan_of(root, subject, task, run=None):
    stem = f"sub-{subject}_task-{task}" + (f"_run-{run}" if run else "")
    return root / f"derivatives/fmriprep/sub-{subject}/func/{stem}_space-T1w_desc-preproc_bold.nii"


def write_run(root, subject, task, run=None, stimulus=None, start=LEAD_IN, signal=0, noise=1):
    """The recording starts with music. Motion and a drift are in every voxel."""
    scan = scan_of(root, subject, task, run)
    stem, random = scan.name.split("_space")[0], np.random.default_rng(list(scan.name.encode()))
    motion = pd.DataFrame(random.standard_normal((VOLUMES, 2)), columns=["trans_x", "trans_y"])
    write(
        scan.with_name(f"{stem}_desc-confounds_timeseries.tsv"),
        motion.to_csv(sep="\t", index=False),
    )
    nuisance = 5 * motion["trans_x"].values + 9 * np.cos(np.linspace(0, 3, VOLUMES))
    values = 500 + signal + noise * (random.standard_normal((*SHAPE, VOLUMES)) + nuisance)
    save(scan, values.astype("f4"), AFFINE, tr=2)
    file = stimulus or f"{task}.wav"
    events = f"{start}\t3\tmusic\t{file}\n{start + 4}\t228\tstory\t{file}\n"
    header = "onset\tduration\ttrial_type\tstim_file\n"
    write(root / f"sub-{subject}/func/{stem}_events.tsv", header + events)


def write_tree(folder):
    """The first person's `back` half, and the second's `front`, follow the rate of words."""
    root, back = folder / "ds", np.arange(SHAPE[0])[:, None, None] < np.full(SHAPE, 3)
    for task, runs in (("a", [None]), ("b", [None]), ("d", [1, 2])):
        onsets = np.unique(np.random.default_rng(ord(task)).uniform(4, 230, 400).round(1))
        words = [
            {"word": f"{task}{n}", "start": at, "end": at + 0.1} for n, at in enumerate(onsets)
        ]
        write(root / f"stimuli/{task}.json", json.dumps({"segments": [{"words": words}]}))
        rate = np.histogram(onsets + LEAD_IN + 4, np.arange(VOLUMES + 1) * 2)[0]
        for subject, run in product(("01", "02"), runs):
            write_run(root, subject, task, run, signal=back[..., None] * 0.5 * rate)
    for subject, labels in (("01", 2 - back), ("02", 1 + back)):
        nib.Nifti1Image(labels.astype("i2"), AFFINE).to_filename(root / f"sub-{subject}_dseg.nii")
    nib.Nifti1Image(np.ones(SHAPE, "u1"), AFFINE).to_filename(root / "mask.nii")
    write(root / "dseg.tsv", "index\tname\n1\tback\n2\tfront\n")
    return root
