"""The stages that make and read language models. torch is imported only where they are built."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from pftools.compute.placement import worker_folder
from pftools.language.hub import model_identity
from pftools.language.settings import TrainingSettings, variant_of
from pftools.perspective.accuracy import finetuning_node
from pftools.perspective.embeddings import embed_segments
from pftools.progress import Progress, silent
from pftools.store.nodes import read_nodes, write_tree
from pftools.store.stages import Cache, Job, Stored, digest, local_home


@dataclass(frozen=True)
class ModelStages:
    """Only `base` is part of a key; the other fields say where the work is done."""

    cache: Cache
    base: str
    device: str | None
    frozen_cache: Path | None
    frozen_cache_bytes: int

    def training(
        self,
        documents: pd.DataFrame,
        settings: TrainingSettings,
        floors: tuple[float, ...] | None = None,
    ) -> Job:
        """A model. With `floors` it is a trial of the search, of which only the record is kept."""
        inputs = [model_identity(self.base), _digest(documents), settings.model_dump(), floors]
        names = ("the base model", "the documents", "", "the earlier trials")
        stage = self.cache.stage("finetune" if floors is None else "trial", 1, inputs, names=names)

        def build(folder: Path, progress: Progress = silent) -> dict[str, Any]:
            from pftools.language.finetune import finetune

            record = finetune(
                self.base,
                documents,
                settings,
                folder if floors is None else None,
                checkpoint=stage.scratch,
                floors=floors or (),
                progress=progress,
                **self._resources(),
            )
            return record.model_dump()

        return stage, build

    def scoring(self, trained: Mapping[str, Stored], tasks: Mapping[str, pd.DataFrame]) -> Job:
        def build(folder: Path, progress: Progress = silent) -> dict[str, Any]:
            from pftools.language.finetune import score_tasks

            models = {name: stored.folder for name, stored in trained.items()}
            accuracy = score_tasks(models, tasks, self.base, progress=progress, **self._resources())
            records = {name: stored.info for name, stored in trained.items()}
            node = finetuning_node(accuracy, tasks, records)
            write_tree(folder, {"finetuning": node})
            failed = [name for name in trained if not node["learned"].sel(model=name)]
            return {"not_learned": {name: accuracy.loc[name, variant_of(name)] for name in failed}}

        inputs = [trained, {name: _digest(documents) for name, documents in tasks.items()}]
        return self.cache.stage("scores", 1, inputs, names=("model", "task")), build

    def embedding(self, models: Mapping[str, str | Stored], segments: pd.DataFrame) -> Job:
        """The segments as each model reads them; a model is a name, a folder or a stage."""

        def build(folder: Path, progress: Progress = silent) -> None:
            embeddings = []
            for model in models.values():
                source = model.folder if isinstance(model, Stored) else model
                embeddings.append(embed_segments(source, segments, device=self.device))
                progress(len(embeddings), len(models))
            stacked = xr.concat(embeddings, "model").assign_coords(model=list(models))
            node = stacked.rename(component="unit").to_dataset(name="embedding")
            write_tree(folder, {"embeddings": node})

        identities = {
            name: model if isinstance(model, Stored) else model_identity(model)
            for name, model in models.items()
        }
        inputs = [identities, list(segments["text"])]
        return self.cache.stage("embeddings", 1, inputs, names=("model", "the story")), build

    def _resources(self) -> dict[str, Any]:
        frozen = self.frozen_cache or (worker_folder() or local_home(self.cache.root)) / "frozen"
        return {
            "frozen_cache": frozen,
            "cache_bytes": self.frozen_cache_bytes,
            "device": self.device,
        }


def read_embeddings(stored: Stored) -> dict[str, xr.DataArray]:
    stacked = read_nodes(stored.folder)["embeddings"]["embedding"].rename(unit="component")
    return {str(one["model"].item()): one.drop_vars("model") for one in stacked}


def _digest(documents: pd.DataFrame) -> str:
    return digest(documents.to_dict("list"))
