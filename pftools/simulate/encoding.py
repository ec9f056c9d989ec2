"""A dataset in the layout of ds003020, of any size, whose responses follow known weights."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import h5py
import nibabel as nib
import numpy as np
import pandas as pd

from pftools.encoding.datasets.lebel import FIRST_VOLUME, TR, TRIMMED
from pftools.encoding.design import delayed
from pftools.simulate.textgrid import write_textgrid

SUBJECT = "UTS01"
DELAYS = (1, 2, 3, 4)
_RANK = 16  # of the weights, which makes a full-size person quick to simulate
_WORDS_PER_SECOND = 2.5


@dataclass(frozen=True)
class Truth:
    weights: tuple[np.ndarray, np.ndarray]  # their product is (delay × unit, voxel)
    responsive: np.ndarray  # (voxel,): every other column of the responses
    mask: np.ndarray  # (x, y, z), as the NIfTI file has it


def write_lebel_dataset(
    root: Path,
    volumes: Mapping[str, int],
    units: int,
    voxels: int,
    *,
    repeats: int = 4,
    signal: float = 1.0,
    seed: int = 0,
) -> Truth:
    """Also writes each story's features into `root/features`. The last story has repeats.

    `signal` is the standard deviation of the response, against a noise of 1 in each hearing.
    """
    random, derivative = np.random.default_rng(seed), root / "derivative"
    folders = (
        root / "features",
        derivative / "TextGrids",
        derivative / "preprocessed_data" / SUBJECT,
    )
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
    responsive = np.arange(voxels) % 2 == 0
    columns = len(DELAYS) * units
    basis = random.standard_normal((columns, _RANK), np.float32) / columns**0.5
    tuning = random.standard_normal((_RANK, voxels), np.float32) * responsive * signal / _RANK**0.5
    for story, length in volumes.items():
        features = random.standard_normal((length, units), np.float32)
        np.save(folders[0] / f"{story}.npy", features)
        write_textgrid(folders[1] / f"{story}.TextGrid", _words(FIRST_VOLUME + TR * length, random))
        response = delayed(features, DELAYS) @ basis @ tuning
        with h5py.File(folders[2] / f"{story}.hf5", "w") as file:
            hearings = repeats if story == list(volumes)[-1] else 1
            runs = response + random.standard_normal((hearings, length, voxels), np.float32)
            file["data"] = runs.mean(axis=0)
            if hearings > 1:
                file["individual_repeats"] = runs
    lengths = {story: length + TRIMMED for story, length in volumes.items()}
    (derivative / "respdict.json").write_text(json.dumps(lengths), encoding="utf-8")
    return Truth((basis, tuning), responsive, _write_mask(derivative, voxels, random))


def _words(seconds: float, random: np.random.Generator) -> pd.DataFrame:
    edges = np.sort(random.uniform(0, seconds, int(_WORDS_PER_SECOND * seconds) + 1)).round(4)
    words = [f"WORD{random.integers(1000)}" for _ in edges[1:]]
    return pd.DataFrame({"word": words, "onset": edges[:-1], "offset": edges[1:]})


def _write_mask(derivative: Path, voxels: int, random: np.random.Generator) -> np.ndarray:
    side = int(np.ceil(voxels ** (1 / 3)))
    mask = np.zeros((side + 2, side + 1, side), bool)
    mask.flat[random.choice(mask.size, voxels, replace=False)] = True
    folder = derivative / "pycortex-db" / SUBJECT / "transforms" / f"{SUBJECT}_auto"
    folder.mkdir(parents=True, exist_ok=True)
    image = nib.Nifti1Image(mask.astype(np.uint8), np.diag([-2.6, 2.6, 4.1, 1]))
    image.to_filename(folder / "mask_thick.nii.gz")
    return mask
