"""Time fine-tuning and the statistics kernels on CUDA, and check them against the CPU.

python -m benchmarks.cuda [--device cuda] [--small]

It downloads nothing, as its weights are random, and needs no Prefect, Dask, xarray or zarr.
"""

import pftools.language  # noqa: F401  (it sets how torch's threads wait)

# isort: split
import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from transformers import BertConfig, BertModel, BertTokenizer

from benchmarks.finetuning import SETTINGS, compare
from benchmarks.timing import seconds
from pftools.compute.devices import choose_device
from pftools.compute.fanout import Execution, fan_out
from pftools.language.finetune import finetune
from pftools.language.splits import make_tasks
from pftools.perspective.kernels.classification import Classification, Contrast
from pftools.perspective.kernels.distance import DistanceAgainstLabels, DistanceAgainstPhases
from pftools.perspective.kernels.group_encoding import GroupEncoding
from pftools.perspective.kernels.isc import IntersubjectCorrelation
from pftools.perspective.kernels.segments import overlap_weights
from pftools.perspective.kernels.series import Cohort

WORDS = [f"w{number}" for number in range(1000)]


def kernels(device, voxels):
    random, edges = np.random.default_rng(0), np.linspace(0, 450, 180)
    series = list(random.standard_normal((40, voxels, 450), dtype=np.float32))
    cohort = Cohort(tuple(map(str, range(40))), np.arange(40) % 2)
    weights = overlap_weights(edges[:-1], edges[1:], np.arange(450) + 0.5)
    models, distances = random.standard_normal((5, 2, 179, 32)), random.random((5, 179))
    for statistic in (
        IntersubjectCorrelation(cohort, 450, 0),
        GroupEncoding(cohort, weights, models[0, 0], 0),
        Classification(cohort, weights, models, 0),
        Contrast(cohort, weights, models, 0),
        DistanceAgainstPhases(cohort, weights, distances, 0),
        DistanceAgainstLabels(cohort, weights, distances, 0),
    ):
        on_cpu, on_device = (
            partial(fan_out, statistic, series, range(1, 1001), Execution(where))
            for where in (None, device)
        )
        # A near tie between two models may fall either way, which moves one accuracy by a step.
        agree = np.isclose(on_cpu().null_max, on_device().null_max, atol=1e-4).mean()
        assert agree > 0.99, f"{type(statistic).__name__} differs from the CPU"
        cpu, other = seconds(on_cpu), seconds(on_device)
        print(f"{type(statistic).__name__}: NumPy {cpu:.2f} s, torch on {device} {other:.2f} s")


def random_model(folder, dropout, **sizes):
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    BertTokenizer(vocab={word: at for at, word in enumerate(vocabulary)}).save_pretrained(folder)
    dropouts = {"hidden_dropout_prob": dropout, "attention_probs_dropout_prob": dropout}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(vocabulary), **dropouts, **sizes)).save_pretrained(folder)
    return str(folder)


def random_tasks(posts):
    """Documents as uneven in length as newsgroup posts, with a vocabulary per label."""
    random = np.random.default_rng(0)
    by_label = [
        pd.DataFrame(
            {
                "text": [
                    " ".join(random.choice(WORDS[250 * label :][:500], 10 + int(length)))
                    for length in random.lognormal(5.5, 0.9, posts)
                ],
                "label": str(label),
                "target": int(label > 0),
            }
        )
        for label in range(3)
    ]
    corpora = {str(label): pd.concat([by_label[0], by_label[label]]) for label in (1, 2)}
    return make_tasks(corpora, {}, seed=0)


def finetuning(device, folder, posts, **sizes):
    steady, settings = random_model(folder / "steady", 0, **sizes), {"max_epochs": 1}
    train = partial(finetune, steady, random_tasks(10)["1"], SETTINGS.model_copy(update=settings))
    cpu, other = (
        train(None, frozen_cache=folder / "frozen", device=where).train_loss[0]
        for where in ("cpu", str(device))
    )
    print(f"Loss without dropout: {cpu:.4f} on the CPU, {other:.4f} on {device}")
    assert abs(cpu - other) < 0.02, "training differs from the CPU by more than bfloat16 explains"
    compare(random_model(folder / "model", 0.1, **sizes), random_tasks(posts), device)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--small", action="store_true", help="only check that everything runs")
    arguments = parser.parse_args()
    device = choose_device(arguments.device)
    kernels(device, 32 if arguments.small else 11_783)
    tiny = {"hidden_size": 24, "num_attention_heads": 1, "intermediate_size": 24}
    tiny = tiny | {"num_hidden_layers": 4} if arguments.small else {}
    with tempfile.TemporaryDirectory() as folder:
        finetuning(device, Path(folder), 10 if arguments.small else 300, **tiny)


if __name__ == "__main__":
    main()
