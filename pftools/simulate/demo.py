"""The files of the synthetic demo study, as a user would have them."""

from collections.abc import Mapping
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import xarray as xr

from pftools.perspective.embeddings import reduce_embeddings
from pftools.progress import Progress
from pftools.simulate import texts
from pftools.simulate.listeners import (
    REGIONS,
    Effects,
    design_effects,
    grey_matter,
    region_mask,
    simulate_listeners,
)
from pftools.simulate.study_file import write_study_file
from pftools.spaces import VolumeSpace

TR, ONSET, LAG = 2.0, 8.0, 4.0
COMPONENTS = 16
GROUPS = [0, 1] * 14
_RATERS = 5


def demo_segments() -> pd.DataFrame:
    """A segment per sentence, told at an unhurried pace."""
    sentences = texts.demo_story()
    offset = np.cumsum([1.0 + 0.05 * len(sentence) for sentence in sentences]).round(2)
    return pd.DataFrame({"onset": [0, *offset[:-1]], "offset": offset, "text": sentences})


def demo_time() -> np.ndarray:
    """The centres of the scan's volumes on the story's clock."""
    return np.arange(TR / 2 - ONSET - LAG, demo_segments()["offset"].max() + 3 * TR, TR)


def demo_effects(embeddings: Mapping[str, xr.DataArray]) -> Effects:
    study, control = (
        list(reduce_embeddings({name: embeddings[name] for name in pair}, COMPONENTS).values())
        for pair in (texts.PERSPECTIVES, texts.CONTROLS)
    )
    return design_effects(study, control)


def write_demo_study(folder: Path) -> Path:
    """Write the study file and the texts into a new folder, or an earlier demo's."""
    file = write_study_file(folder, _study())
    demo_segments().to_csv(folder / "segments.tsv", sep="\t", index=False)
    texts.demo_corpus().to_csv(folder / "corpus.csv", index=False)
    pd.DataFrame(REGIONS).to_csv(folder / "planted.tsv", sep="\t", index=False)
    return file


def write_listeners(
    folder: Path, embeddings: Mapping[str, xr.DataArray], seed: int, progress: Progress
) -> None:
    """Write the mask, the atlas, the scans, the participants table and the ratings."""
    space, effects = grey_matter(), demo_effects(embeddings)
    space.to_image(np.ones(space.size), fill=0).to_filename(folder / "mask.nii.gz")
    _write_atlas(space, folder)
    (folder / "bold").mkdir(exist_ok=True)
    rows = []
    scans = simulate_listeners(space, demo_segments(), demo_time(), effects, GROUPS, seed)
    for number, (group, series) in enumerate(zip(GROUPS, scans, strict=True), start=1):
        subject = f"sub-{number:02}"
        rows.append((subject, texts.PERSPECTIVES[group], f"bold/{subject}_bold.nii.gz"))
        image = space.to_image(np.rint(1000 + 10 * series), fill=0)
        image = nib.Nifti1Image(np.asarray(image.dataobj, np.int16), None, image.header, dtype="i2")
        image.header.set_zooms((*image.header.get_zooms()[:3], TR))
        image.to_filename(folder / rows[-1][2])
        progress(number, len(GROUPS))
    participants = pd.DataFrame(rows, columns=["participant_id", "group", "path"])
    participants.to_csv(folder / "participants.tsv", sep="\t", index=False)
    noise = np.random.default_rng([seed, 1]).standard_normal((len(effects.divergence), _RATERS))
    scores = np.clip(np.rint(1.5 + 1.2 * effects.divergence[:, None] + 0.8 * noise), 1, 5)
    raters = [f"simulated_{number}" for number in range(1, _RATERS + 1)]
    pd.DataFrame(scores, columns=raters, dtype=int).to_csv(folder / "ratings.csv", index=False)


def _write_atlas(space: VolumeSpace, folder: Path) -> None:
    """The planted regions, so that the cluster tables can name them."""
    numbers = np.zeros(space.size)
    for number, region in enumerate(REGIONS, start=1):
        numbers[region_mask(space, region)] = number
    space.to_image(numbers, fill=0).to_filename(folder / "atlas.nii.gz")
    names = pd.DataFrame(
        enumerate((one.name for one in REGIONS), start=1), columns=["index", "name"]
    )
    names.to_csv(folder / "atlas.tsv", sep="\t", index=False)


def _study() -> dict:
    variants = {
        label: {"corpus": "corpus.csv", "positive": [label], "negative": [texts.OTHER]}
        for label in (*texts.PERSPECTIVES, *texts.CONTROLS)
    }
    return {
        "kind": "perspective",
        "name": "demo",
        "synthetic": True,
        "output": "results",
        "bold": {
            "participants": "participants.tsv",
            "mask": "mask.nii.gz",
            "atlas": {"path": "atlas.nii.gz", "labels": "atlas.tsv"},
            "onset": ONSET,
            "lag": LAG,
        },
        "story": {"segments": "segments.tsv", "ratings": "ratings.csv"},
        "models": {
            "base": texts.DEMO_MODEL,
            "components": COMPONENTS,
            "training": texts.DEMO_TRAINING,
            "variants": variants,
        },
        "groups": {label: label for label in texts.PERSPECTIVES},
        "controls": [list(texts.CONTROLS)],
        "statistics": {"permutations": 1000, "seed": 0},
    }
