"""Tasks that make and read language models. They import torch only when they have work to do."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from pftools.language.hub import model_identity
from pftools.perspective.accuracy import finetuning_node
from pftools.perspective.embeddings import embed_segments
from pftools.progress import Progress
from pftools.store.nodes import read_nodes, write_tree
from pftools.store.stages import Stored, digest
from pftools_flows.run import Run, stage_task
from pftools_flows.study import BASE_MODEL
from pftools_flows.study.variants import Models


@stage_task
def fine_tune(run: Run, models: Models, name: str, documents: pd.DataFrame) -> Stored:
    seen = documents[documents["part"] != "test"]
    inputs = [model_identity(models.base), models.training.model_dump(), _digest(seen)]
    stage = run.cache.stage("finetune", 1, inputs)

    def build(folder: Path, progress: Progress) -> dict[str, Any]:
        from pftools.language.finetune import finetune

        return finetune(
            models.base,
            documents,
            models.training,
            folder,
            frozen_cache=run.cache.root / "frozen",
            checkpoint=stage.scratch,
            device=run.settings.device,
            progress=progress,
        ).model_dump()

    return run.stage(f"Fine-tune {name}", stage, build)


@stage_task
def score_models(
    run: Run, models: Models, trained: Mapping[str, Stored], tasks: Mapping[str, pd.DataFrame]
) -> Stored:
    def build(folder: Path, progress: Progress) -> None:
        from pftools.language.finetune import score_tasks

        accuracy = score_tasks(
            {name: stored.folder for name, stored in trained.items()},
            tasks,
            models.base,
            frozen_cache=run.cache.root / "frozen",
            device=run.settings.device,
            progress=progress,
        )
        records = {name: stored.info for name, stored in trained.items()}
        write_tree(folder, {"finetuning": finetuning_node(accuracy, tasks, records)})

    inputs = [trained, {name: _digest(documents) for name, documents in tasks.items()}]
    return run.stage("Score the models", run.cache.stage("scores", 1, inputs), build)


@stage_task
def embed_story(
    run: Run, models: Models, trained: Mapping[str, Stored], segments: pd.DataFrame
) -> Stored:
    """The segments as the base model and each variant read them."""
    sources = {BASE_MODEL: models.base, **{name: one.folder for name, one in trained.items()}}

    def build(folder: Path, progress: Progress) -> None:
        embeddings = []
        for source in sources.values():
            embeddings.append(embed_segments(source, segments, device=run.settings.device))
            progress(len(embeddings), len(sources))
        stacked = xr.concat(embeddings, "model").assign_coords(model=list(sources))
        node = stacked.rename(component="unit").to_dataset(name="embedding")
        write_tree(folder, {"embeddings": node})

    inputs = [model_identity(models.base), trained, list(segments["text"])]
    return run.stage("Embed the story", run.cache.stage("embeddings", 1, inputs), build)


def read_embeddings(stored: Stored) -> dict[str, xr.DataArray]:
    stacked = read_nodes(stored.folder)["embeddings"]["embedding"].rename(unit="component")
    return {str(one["model"].item()): one.drop_vars("model") for one in stacked}


def _digest(documents: pd.DataFrame) -> str:
    return digest(documents[["text", "target", "part"]].to_dict("list"))
