"""A simulated person in the layouts of ds003020 and ds004510, who hears, imagines and watches.

Semantic voxels follow a language model's features, speech voxels the word rate, and auditory
voxels the rate of what is really heard.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.stats import zscore

from pftools.decoding.trials import EXPERIMENTS
from pftools.encoding.datasets.lebel import FIRST_VOLUME, TR
from pftools.encoding.design import Scaling, resample
from pftools.encoding.features.base import Events, FeatureSpace
from pftools.encoding.stories import Grid, Story
from pftools.simulate.textgrid import write_textgrid
from pftools.simulate.texts.topics import TOPICS

SUBJECT, TEST_STORY = "sub-01", "story9"
REGIONS = {"auditory": slice(0, 30), "speech": slice(30, 60), "semantic": slice(60, 360)}
VOXELS = 400
_RESPONSE = (0, 0.3, 1.0, 0.8, 0.3)  # by delay
_COMPONENTS = 48
_SENTENCES_PER_TOPIC = 3


@dataclass(frozen=True)
class Scene:
    """A run. Its text is the file's name up to any `_repeat`."""

    volumes: int
    topic: str | None = None  # by default it changes every few sentences
    loudness: float = 1.0
    vividness: float = 1.0  # of the meaning
    ignored: str | None = None  # another run's text, which is spoken at the same time


SCENES = {
    **{f"story{number}": Scene(150) for number in range(1, 9)},
    TEST_STORY: Scene(80),
    **{
        f"imagined_speech/{name}_repeat-1": Scene(20, topic, loudness=0, vividness=0.7)
        for name, topic in (("alpha", "haunting"), ("bravo", "football"), ("charlie", "astronomy"))
    },
    "perceived_movie/short": Scene(60, loudness=0, vividness=0.7),
    "perceived_multispeaker/attend-F": Scene(60, ignored="perceived_multispeaker/attend-M"),
    "perceived_multispeaker/attend-M": Scene(60, ignored="perceived_multispeaker/attend-F"),
}


def simulate_person(
    folder: Path,
    space: FeatureSpace,
    seed: int = 0,
    *,
    subject: str = SUBJECT,
    scenes: Mapping[str, Scene] = SCENES,
    device: str | None = None,
) -> None:
    """Write `stories/`, `experiments/` and the regions' masks. `seed` changes no text."""
    grids, events = {}, {}
    for number, (name, scene) in enumerate(scenes.items()):
        start = EXPERIMENTS.get(name.partition("/")[0], (None, FIRST_VOLUME))[1]
        grids[name] = Grid(start, TR, scene.volumes)
        story = Story(name, tell(np.random.default_rng(number), grids[name].end, scene.topic))
        text = _home(folder, name) / "TextGrids" / f"{name.partition('_repeat')[0]}.TextGrid"
        write_textgrid(text, story.words)
        events[name] = space.extract(story, space.layers, device)[0]

    scaling = Scaling.fit([np.vstack([each.values for each in events.values()])], _COMPONENTS)
    drives = {name: _drive(events[name], scaling, grid) for name, grid in grids.items()}
    random = np.random.default_rng(seed)
    units = next(iter(drives.values())).shape[1] - 1
    tuning = random.standard_normal((units, VOXELS))[:, REGIONS["semantic"]] / np.sqrt(units)
    for name, scene in scenes.items():
        drive = drives[name] + (0.3 * drives[scene.ignored] if scene.ignored else 0)
        responses = random.standard_normal((scene.volumes, VOXELS))
        responses[:, REGIONS["auditory"]] += scene.loudness * drive[:, :1]
        responses[:, REGIONS["speech"]] += 0.7 * drive[:, :1]
        responses[:, REGIONS["semantic"]] += scene.vividness * drive[:, 1:] @ tuning
        path = _home(folder, name) / "preprocessed_data" / subject / f"{name}.hf5"
        path.parent.mkdir(parents=True, exist_ok=True)
        with h5py.File(path, "w") as file:
            file["data"] = responses.astype(np.float32)
    for region in ("auditory", "speech"):
        flags = np.zeros(VOXELS, int)
        flags[REGIONS[region]] = 1
        np.savetxt(folder / f"{region}.txt", flags, "%d")


def tell(random: np.random.Generator, seconds: float, topic: str | None = None) -> pd.DataFrame:
    """Generated sentences at an uneven pace, on one topic or on all in turn."""
    rows, clock, sentences = list[tuple[str, float, float]](), 0.0, 0
    topics = [topic] if topic else random.permutation(list(TOPICS))
    while clock < seconds - 6:
        parts = TOPICS[topics[sentences // _SENTENCES_PER_TOPIC % len(topics)]]
        pace, sentences = random.uniform(0.4, 0.6), sentences + 1
        for word in " ".join(random.choice(phrases) for phrases in parts).lower().split():
            rows.append((word, round(clock, 2), round(clock + pace, 2)))
            clock += pace
        clock += min(random.exponential(2), 6)
    return pd.DataFrame(rows, columns=["word", "onset", "offset"])


def _home(folder: Path, name: str) -> Path:
    return folder / ("experiments" if "/" in name else "stories") / "derivative"


def _drive(events: Events, scaling: Scaling, grid: Grid) -> np.ndarray:
    """(volume, drive): the response to the word rate, and then to each direction of meaning."""
    values = np.column_stack(
        [np.ones(len(events.values)), scaling.apply(events.values, own_mean=False)]
    )
    rows = resample([Events(values, events.times)], grid)
    return zscore(lfilter(_RESPONSE, 1, rows - rows.mean(axis=0), axis=0))
