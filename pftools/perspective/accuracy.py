"""How well each fine-tuned model and each trial of the search did, as stored nodes."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import scipy
import xarray as xr

from pftools.language.settings import variant_of

if TYPE_CHECKING:
    from pftools.language.search import Search


def finetuning_node(
    accuracy: pd.DataFrame, tasks: Mapping[str, pd.DataFrame], records: Mapping[str, Any]
) -> xr.Dataset:
    """From the model × task table, each task's documents and each model's training record."""
    models, own_tasks = list(records), [variant_of(model) for model in records]
    targets = [documents.loc[documents["part"] == "test", "target"] for documents in tasks.values()]
    curves = {
        curve: pd.DataFrame([record[curve] for record in records.values()]).to_numpy(float)
        for curve in ("train_loss", "dev_accuracy")
    }
    node = xr.Dataset(
        {
            "accuracy": (("model", "task"), accuracy.loc[models, list(tasks)].to_numpy()),
            "test_documents": ("task", [len(target) for target in targets]),
            "chance": ("task", [target.value_counts(normalize=True).max() for target in targets]),
            "best_epoch": ("model", [record["best_epoch"] for record in records.values()]),
            **{curve: (("model", "epoch"), values) for curve, values in curves.items()},
        },
        coords={
            "model": models,
            "task": list(tasks),
            "epoch": 1 + np.arange(curves["train_loss"].shape[1]),
        },
    )
    own = node.sel(task=xr.DataArray(own_tasks, dims="model"))
    correct = (own["accuracy"] * own["test_documents"]).values.round().astype(int)
    by_chance = scipy.special.bdtrc(correct - 1, own["test_documents"].values, own["chance"].values)
    return node.assign(learned=("model", by_chance < 0.05))


def search_node(searches: Mapping[str, Search]) -> xr.Dataset:
    searched = {"window", "overlap", "attention_size", "dense_size", "learning_rate"}
    rows = [
        {
            "variant": variant,
            **outcome.settings.model_dump(include=searched),
            "dev_accuracy": max(outcome.dev_accuracy),
            "epochs": len(outcome.dev_accuracy),
            "pruned": outcome.pruned,
            "chosen": outcome is search.best,
        }
        for variant, search in searches.items()
        for outcome in search.outcomes
    ]
    return pd.DataFrame(rows).rename_axis("trial").to_xarray()
