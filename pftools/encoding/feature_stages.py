"""A stage per story, space and layer, which all subjects and studies with one cache share."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from pftools.encoding.features.base import Events, FeatureSpace
from pftools.encoding.stories import Story
from pftools.progress import Progress, silent
from pftools.store.stages import Cache, Job, Stage, Stored, digest

Layers = Mapping[int, Stored]


@dataclass(frozen=True)
class Extraction:
    """The work of one story: a single pass gives every layer that the cache lacks."""

    space: FeatureSpace
    story: Story
    stages: dict[int, Stage]
    device: str | None

    def find(self) -> Layers | None:
        found = {layer: stored for layer, stage in self.stages.items() if (stored := stage.find())}
        return found if len(found) == len(self.stages) else None

    def job(self) -> Job:
        """The deepest missing layer's stage, whose builder fills the shallower ones as well."""
        missing = [layer for layer, stage in self.stages.items() if not stage.find()]
        missing = missing or list(self.stages)  # another run has just finished them
        return self.stages[missing[-1]], partial(self._build, missing)

    def _build(self, layers: list[int], folder: Path, progress: Progress = silent) -> None:
        *shallower, deepest = self.space.extract(self.story, layers, self.device)
        for layer, events in zip(layers, shallower, strict=False):
            self.stages[layer].ensure(partial(write_events, events))
        write_events(deepest, folder)
        progress(1, 1)


def plan_extraction(
    cache: Cache, space: FeatureSpace, story: Story, device: str | None = None
) -> Extraction:
    inputs = digest([space.type, space.inputs(story, cache.file_digest)])
    stages = {
        layer: cache.stage(
            "features", 1, [inputs, layer], names=("the story or the settings", "layer")
        )
        for layer in space.layers
    }
    return Extraction(space, story, stages, device)


def read_events(stored: Stored) -> Events:
    with np.load(stored.folder / "events.npz") as arrays:
        return Events(arrays["values"], arrays.get("times"))


def write_events(events: Events, folder: Path) -> None:
    values, times = events.values.astype(np.float32, copy=False), events.times
    if times is None:
        np.savez(folder / "events.npz", values=values)
    else:
        np.savez(folder / "events.npz", values=values, times=times)
