"""Selection in the cache. It is given the training stories' design and responses, and no more."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pftools.encoding.design_stages import map_array, open_form
from pftools.encoding.questions.components import principal_components
from pftools.encoding.questions.selection import Listener, Selected, select_questions
from pftools.encoding.responses import JoinedSeries
from pftools.encoding.settings import Selection
from pftools.store.stages import Cache, Job, Stored


@dataclass(frozen=True)
class StoredListener:
    design: Stored  # of all questions
    components: Stored
    volumes: Mapping[str, int]

    def open(self) -> Listener:
        form = open_form(self.design)
        design = form.x.reshape(len(form.x), len(self.design.info["delays"]), -1)
        return Listener(design, map_array(self.components, "components"), self.volumes, form.folds)


def components_job(cache: Cache, training: Sequence[Stored], count: int) -> Job:
    stage = cache.stage("components", 1, [training, count])
    return stage, partial(_write_components, training, count)


def selection_job(
    cache: Cache, listeners: Sequence[StoredListener], settings: Selection, seed: int
) -> Job:
    people = [[each.design, each.components, each.volumes] for each in listeners]
    inputs = [people, settings.model_dump(exclude={"curve"}), seed]
    stage = cache.stage("selection", 1, inputs, names=("the answers or responses", "", "seed"))
    return stage, partial(_select, listeners, settings, seed)


def read_selected(stored: Stored) -> Selected:
    cv_r2 = {int(count): score for count, score in stored.info["cv_r2"]}
    return Selected(stored.info["order"], stored.info["strength"], cv_r2, stored.info["count"])


def _write_components(training: Sequence[Stored], count: int, folder: Path) -> None:
    np.save(folder / "components.npy", principal_components(JoinedSeries.of(training), count))


def _select(
    listeners: Sequence[StoredListener], settings: Selection, seed: int, folder: Path
) -> dict[str, Any]:
    selected = select_questions([each.open() for each in listeners], settings, seed)
    return asdict(selected) | {"cv_r2": [list(pair) for pair in selected.cv_r2.items()]}
