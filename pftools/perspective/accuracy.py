"""How well each fine-tuned model did, as a stored node."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import bdtrc


def finetuning_node(
    accuracy: pd.DataFrame, tasks: Mapping[str, pd.DataFrame], records: Mapping[str, Any]
) -> xr.Dataset:
    """From the model × task table, each task's documents and each model's training record."""
    targets = [documents.loc[documents["part"] == "test", "target"] for documents in tasks.values()]
    sizes = np.array([len(target) for target in targets])
    chance = np.array([target.value_counts(normalize=True).max() for target in targets])
    correct = np.rint(sizes * [accuracy.loc[name, name] for name in tasks]).astype(int)
    curves = {
        curve: pd.DataFrame([records[name][curve] for name in tasks]).to_numpy(float)
        for curve in ("train_loss", "dev_accuracy")
    }
    return xr.Dataset(
        {
            "accuracy": (("model", "task"), accuracy.loc[list(tasks), list(tasks)].to_numpy()),
            "test_documents": ("task", sizes),
            "chance": ("task", chance),
            "learned": ("model", bdtrc(correct - 1, sizes, chance) < 0.05),
            "best_epoch": ("model", [records[name]["best_epoch"] for name in tasks]),
            **{curve: (("model", "epoch"), values) for curve, values in curves.items()},
        },
        coords={
            "model": list(tasks),
            "task": list(tasks),
            "epoch": 1 + np.arange(curves["train_loss"].shape[1]),
        },
    )
