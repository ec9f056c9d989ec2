"""A story as it was told, and as one person's scans recorded it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pftools.inputs.scans.scan import Preparation
from pftools.spaces import Space, VolumeSpace


@dataclass(frozen=True, eq=False)
class Story:
    name: str
    words: pd.DataFrame  # word, onset, offset, on the audio's clock
    transcript: Path | None = None
    audio: Path | None = None

    @property
    def text(self) -> str:
        return " ".join(self.words["word"])

    @property
    def word_times(self) -> np.ndarray:
        return ((self.words["onset"] + self.words["offset"]) / 2).to_numpy(dtype=float)


@dataclass(frozen=True)
class Grid:
    """The centres of a recording's volumes on the audio's clock."""

    first: float
    tr: float
    volumes: int

    @property
    def times(self) -> np.ndarray:
        return self.first + self.tr * np.arange(self.volumes)

    @property
    def end(self) -> float:
        return self.first + self.tr * (self.volumes - 0.5)


# Yields one (volume, voxel) array per hearing. Workers call it, so it must pickle.
RunReader = Callable[[], Iterator[np.ndarray]]


@dataclass(frozen=True, eq=False)
class Recording:
    story: Story
    grid: Grid
    files: tuple[Path, ...]
    read_runs: RunReader  # the responses are their mean
    read_repeats: RunReader | None = None  # single hearings, for the noise ceiling
    settings: Any = None  # with the files and the space, all that decides what is read


@dataclass(frozen=True, eq=False)
class Intake:
    """How a person's scans became responses. A decoder takes new runs in the same way."""

    preparation: Preparation = field(default_factory=Preparation)
    volume: VolumeSpace | None = None  # the voxels that were read, before any atlas
    axes_reversed: bool = False  # whether they were then put in pycortex's order


@dataclass(frozen=True, eq=False)
class Subject:
    name: str
    space: Space
    train: list[Recording]
    test: list[Recording]
    # pycortex orders voxels by (z, y, x). The space follows it; exported maps are turned back.
    axes_reversed: bool = False
    regions: dict[str, np.ndarray] = field(default_factory=dict)  # flags along `voxel`
    intake: Intake = field(default_factory=Intake)
    steps: list[str] = field(default_factory=list)  # of preparation, as sentences for a paper

    @property
    def recordings(self) -> list[Recording]:
        return [*self.train, *self.test]
