"""The files of the synthetic encoding study: generated stories, and two simulated listeners."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from scipy.stats import zscore

from pftools.encoding.design import Scaling, delayed, resample
from pftools.encoding.features.base import Events
from pftools.encoding.stories import Grid, Story
from pftools.inputs.words import read_words
from pftools.progress import Progress
from pftools.simulate.listeners import grey_matter
from pftools.simulate.noise import SmoothNoise
from pftools.simulate.study_file import write_study_file
from pftools.simulate.texts.topics import TOPICS
from pftools.spaces import VolumeSpace

SPACE, PLANTED_LAYER = "gpt2", 3
SUBJECTS = ("sub-01", "sub-02")
STORIES = tuple(f"story{number}" for number in range(1, 9))
TEST_STORIES, REPEATS = STORIES[-2:], 3
GRID = Grid(first=1.0, tr=2.0, volumes=150)
# Centres in MNI space, in mm. The first follows the word rate, the second the planted layer.
REGIONS = {
    "auditory": [(-54, -20, 8), (54, -20, 8)],
    "semantic": [(-48, -62, 28), (-52, -4, -22), (0, -56, 36)],
}
_RADIUS = 18
_RESPONSE = {1: 0.3, 2: 1.0, 3: 0.8, 4: 0.3}  # by delay
_COMPONENTS = 12

Regions = Mapping[str, Sequence[tuple[int, int, int]]]
# One person's (voxel, drive) weights, from each region's flags.
Tuning = Callable[[Mapping[str, np.ndarray], np.random.Generator], np.ndarray]


def write_demo_study(folder: Path) -> Path:
    language = {"model": "distilbert/distilgpt2", "layer": [0, PLANTED_LAYER, 6], "components": 48}
    models = {
        "features": {SPACE: {"type": "language", **language}, "rate": {"type": "word_rate"}},
        "joint": {"both": [SPACE, "rate"]},
        "comparisons": [[SPACE, "rate"], ["both", SPACE]],
    }
    return write_study(folder, REGIONS, models)


def write_study(folder: Path, regions: Regions, models: dict) -> Path:
    """Write the study file and the transcripts into a new folder, or an earlier demo's."""
    file = write_study_file(folder, _study(regions) | models)
    (folder / "words").mkdir(exist_ok=True)
    for seed, name in enumerate(STORIES):
        _tell(seed).to_csv(folder / "words" / f"{name}.tsv", sep="\t", index=False)
    return file


def demo_stories(folder: Path) -> dict[str, Story]:
    return {name: Story(name, read_words(folder / "words" / f"{name}.tsv")) for name in STORIES}


def write_responses(
    folder: Path,
    stories: Mapping[str, Story],
    layer: Mapping[str, Events],
    seed: int,
    progress: Progress,
) -> None:
    write_scans(folder, REGIONS, responses_to(_drives(stories, layer)), _tuning, seed, progress)


def responses_to(stories: Mapping[str, Sequence[Events]]) -> dict[str, np.ndarray]:
    """Each story's (volume, unit) haemodynamic response to its events, z-scored over all."""
    responses = []
    for events in stories.values():
        rows = resample(events, GRID)
        rows -= rows.mean(axis=0)
        responses.append(sum(weight * delayed(rows, [lag]) for lag, weight in _RESPONSE.items()))
    return dict(zip(stories, np.split(zscore(np.vstack(responses)), len(stories)), strict=True))


def write_scans(
    folder: Path,
    regions: Regions,
    drives: Mapping[str, np.ndarray],
    tuning_of: Tuning,
    seed: int,
    progress: Progress,
) -> None:
    """Write the masks, the scans and the manifest."""
    space, random = grey_matter(resolution=8), np.random.default_rng(seed)
    inside = {name: _region(space, centres) for name, centres in regions.items()}
    for name, flags in {"mask": np.ones(space.size), **inside}.items():
        space.to_image(flags, fill=0).to_filename(folder / f"{name}.nii.gz")
    noise = SmoothNoise(space.coordinates, fwhm=8)
    (folder / "bold").mkdir(exist_ok=True)
    rows = []
    for done, subject in enumerate(SUBJECTS, start=1):
        tuning = tuning_of(inside, random)
        for story, drive in drives.items():
            for run in range(1, 1 + (REPEATS if story in TEST_STORIES else 1)):
                series = 0.6 * tuning @ drive.T + noise.draw(random, GRID.volumes, 0.3)
                name = f"bold/{subject}_task-{story}_run-{run}_bold.nii.gz"
                image = space.to_image(np.rint(1000 + 10 * series), fill=0)
                image.header.set_zooms((*image.header.get_zooms()[:3], GRID.tr))
                values = np.asarray(image.dataobj, np.int16)
                nib.Nifti1Image(values, None, image.header, dtype="i2").to_filename(folder / name)
                rows.append((subject, story, name, f"words/{story}.tsv"))
        progress(done, len(SUBJECTS))
    manifest = pd.DataFrame(rows, columns=["subject", "story", "responses", "words"])
    manifest.to_csv(folder / "manifest.tsv", sep="\t", index=False)


def _tell(seed: int) -> pd.DataFrame:
    """Sentences on a topic that changes now and then, at an uneven pace."""
    random, clock = np.random.default_rng(seed), 0.0
    rows: list[tuple[str, float, float]] = []
    while clock < GRID.end - 8:
        if not rows or random.random() < 0.4:
            topic = TOPICS[random.choice(list(TOPICS))]
        pace = random.uniform(0.3, 0.5)
        for word in " ".join(random.choice(phrases) for phrases in topic).split():
            rows.append((word, round(clock, 2), round(clock + pace, 2)))
            clock += pace
        clock += min(random.exponential(2), 6)
    return pd.DataFrame(rows, columns=["word", "onset", "offset"])


def _drives(stories: Mapping[str, Story], layer: Mapping[str, Events]) -> dict[str, list[Events]]:
    """Per story, the word rate and the layer's main directions beyond it."""
    pooled = np.vstack([events.values for events in layer.values()])
    scaling, drives = Scaling.fit([pooled], _COMPONENTS), {}
    for name, events in layer.items():
        rate = Events(np.ones((len(stories[name].words), 1)), stories[name].word_times)
        meaning = Events(scaling.apply(events.values, own_mean=False), events.times)
        drives[name] = [rate, meaning]
    return drives


def _tuning(inside: Mapping[str, np.ndarray], random: np.random.Generator) -> np.ndarray:
    voxels = len(inside["semantic"])
    tuning = random.standard_normal((voxels, 1 + _COMPONENTS)) / np.sqrt(_COMPONENTS)
    tuning[:, 0] = inside["auditory"]
    tuning[~inside["semantic"], 1:] = 0
    return tuning


def _region(space: VolumeSpace, centres: Sequence[Sequence[int]]) -> np.ndarray:
    distances = np.linalg.norm(space.coordinates[:, None] - np.array(centres), axis=-1)
    return distances.min(axis=1) <= _RADIUS


def _study(regions: Regions) -> dict:
    return {
        "kind": "encoding",
        "name": "demo",
        "synthetic": True,
        "output": "results",
        "dataset": {
            "layout": "manifest",
            "path": "manifest.tsv",
            "mask": "mask.nii.gz",
            "test_stories": list(TEST_STORIES),
            "regions": {subject: {n: f"{n}.nii.gz" for n in regions} for subject in SUBJECTS},
        },
    }
