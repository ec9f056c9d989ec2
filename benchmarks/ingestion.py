"""Ingestion against nilearn's NiftiMasker: python -m benchmarks.ingestion

Both read the same files with the same cleaning, on the two workers of a run's local cluster.
Ingestion also hashes every file and writes its result to the cache; the masker only returns it.
"""

import argparse
import os
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from nilearn.datasets import load_mni152_gm_mask, load_mni152_template
from nilearn.maskers import NiftiMasker

from benchmarks.timing import peak_memory, seconds
from pftools.inputs.participants import Participant
from pftools.inputs.scans.cohort import survey_cohort
from pftools.inputs.scans.scan import Preparation
from pftools.inputs.scans.survey import SpaceOptions
from pftools.perspective.ingestion import ingestion_jobs
from pftools.progress import silent
from pftools.store.series import StoredSeries
from pftools.store.stages import Cache, ensure_all
from pftools_flows.cluster import connect
from pftools_flows.settings import Settings

TR, HIGH_PASS, CONFOUNDS = 1.5, 0.008, 12


def write_cohort(folder, subjects, resolution, volumes):
    """One image, as fMRIPrep writes them, under every subject's name, with their own confounds."""
    random, template = np.random.default_rng(0), load_mni152_template(resolution)
    level = 20 + 1000 * template.get_fdata(dtype=np.float32)[..., None]
    values = level + 10 * random.standard_normal((volumes, *template.shape[::-1]), "f4").T
    nib.Nifti1Image(values, template.affine).to_filename(folder / "bold.nii.gz")
    load_mni152_gm_mask(resolution).to_filename(folder / "mask.nii.gz")
    participants = []
    for number in range(subjects):
        scan, table = folder / f"{number}.nii.gz", folder / f"{number}.tsv"
        os.link(folder / "bold.nii.gz", scan)
        confounds = pd.DataFrame(random.normal(size=(volumes, CONFOUNDS))).add_prefix("c")
        confounds.to_csv(table, sep="\t", index=False)
        participants.append(Participant(str(number), "all", scan, None, table))
    return survey_cohort(participants, SpaceOptions(folder / "mask.nii.gz"), TR, onset=0, lag=0)


def with_nilearn(scan, keep=False):
    masker = NiftiMasker(
        scan.path.with_name("mask.nii.gz"),
        smoothing_fwhm=scan.preparation.smoothing or None,
        standardize=None,
        detrend=True,
        high_pass=HIGH_PASS,
        t_r=TR,
        clean_args={"filter": "cosine"},
        reports=False,
    )
    values = masker.fit().transform(scan.path, confounds=pd.read_csv(scan.confounds, sep="\t"))
    return values.T if keep else None


def with_pftools(cache, scans, space):
    time = (np.arange(scans[0].volumes) + 0.5) * TR
    return ensure_all(ingestion_jobs(Cache(cache), scans, space, time), silent)


def compare(client, folder, scans, space):
    few = max(2, len(scans) // 5)
    with_pftools(folder / "few", scans[:few], space)  # which also warms the workers up
    after_few = peak_memory(client)
    ours = seconds(partial(with_pftools, folder / "all", scans, space))
    after_all = peak_memory(client)
    print(f"  pftools {ours:.1f} s; a worker's peak is {after_few} after {few} subjects", end="")
    print(f" and {after_all} after {len(scans)}")

    warm = client.gather(client.map(with_nilearn, scans[:2], keep=True))
    theirs = seconds(lambda: client.gather(client.map(with_nilearn, scans)))
    print(
        f"  nilearn {theirs:.1f} s, {theirs / ours:.1f} times as long; peak {peak_memory(client)}"
    )
    stored = with_pftools(folder / "all", scans[:2], space).values()
    apart = np.abs(np.array([np.asarray(StoredSeries.of(each)) for each in stored]) - warm)
    print(f"  largest difference {apart.max() / np.std(warm):.1e} of the signal's SD")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, default=40)
    parser.add_argument("--resolution", type=int, default=3, help="mm")
    parser.add_argument("--volumes", type=int, default=475)
    parser.add_argument("--smoothing", type=float, nargs="+", default=[0, 6], help="mm")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        cohort = write_cohort(Path(name), options.subjects, options.resolution, options.volumes)
        space = cohort.space
        print(f"{len(cohort.scans)} scans of {space.mask.shape} × {options.volumes}", end="")
        print(f", {space.size:,} voxels in the mask")
        for smoothing in options.smoothing:
            print(f"Smoothing {smoothing:g} mm")
            preparation = Preparation(smoothing, HIGH_PASS, ("c*",))
            scans = [replace(scan, preparation=preparation) for scan in cohort.scans]
            with connect(Settings(workers=2)) as client:
                compare(client, Path(name) / f"{smoothing}", scans, space)


if __name__ == "__main__":
    main()
