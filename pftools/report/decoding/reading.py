"""A decoding study's results, run by run and as tables."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from pftools.report.maps import file_labels

METRICS = {
    "similarity": "Embedding similarity",
    "bertscore": "BERTScore recall",
    "bleu1": "BLEU-1",
    "meteor": "METEOR",
    "wer": "Word error rate",
}


@dataclass(frozen=True, eq=False)
class DecodedRun:
    subject: str
    name: str
    node: xr.Dataset

    @property
    def title(self) -> str:
        return f"{self.subject}, {self.name}"

    @property
    def task(self) -> str:
        return str(self.node.attrs["task"])

    @property
    def is_scored(self) -> bool:
        return "p" in self.node

    def words(self, prefix: str = "") -> pd.DataFrame:
        """The decoded words, or with the prefix `reference_` the true ones."""
        words, times = (self.node[prefix + name].values for name in ("text", "time"))
        return pd.DataFrame({"word": pd.Series(words.tolist(), dtype=object), "time": times})

    def metrics(self) -> pd.DataFrame:
        score = self.node["score"].to_series()
        table = pd.DataFrame({"metric": score.index, "score": score.to_numpy()})
        if "null_score" in self.node:
            nulls = self.node["null_score"].values
            table = table.assign(
                null_mean=nulls.mean(0), null_min=nulls.min(0), null_max=nulls.max(0)
            )
        return table


def read_runs(results: xr.DataTree) -> list[DecodedRun]:
    runs = [
        DecodedRun(subject, name, node.to_dataset())
        for subject, own in results["decoding"].children.items()
        for name, node in own.children.items()
    ]
    return sorted(runs, key=lambda run: run.node.attrs["order"])


def score_table(runs: Sequence[DecodedRun]) -> pd.DataFrame:
    rows = []
    for run in runs:
        row = {"subject": run.subject, "run": run.name, "task": run.task}
        numbers = {"words": run.node["time"].size}
        if run.is_scored:
            numbers |= {name: run.node[name].item() for name in ("rank", "p", "word_rate_r")}
            numbers |= run.node["score"].to_series().to_dict()
        rows.append(row | numbers)
    return pd.DataFrame(rows)


def decoding_tables(runs: Sequence[DecodedRun]) -> dict[str, pd.DataFrame]:
    tables = {"scores": score_table(runs)}
    labels = file_labels([run.title for run in runs])
    for run in runs:
        tables[f"words_{labels[run.title]}"] = run.words().round(3)
    by_run = {(run.subject, run.name): run.metrics() for run in runs if run.is_scored}
    if by_run:
        metrics = pd.concat(by_run, names=["subject", "run"])
        tables["metrics"] = metrics.reset_index(["subject", "run"])
    return tables


def lineups(runs: Sequence[DecodedRun]) -> dict[tuple[str, str], list[DecodedRun]]:
    """By subject and task, the runs that had more than one story to choose from."""
    groups: dict[tuple[str, str], list[DecodedRun]] = {}
    for run in runs:
        if "identified" in run.node:
            groups.setdefault((run.subject, run.task), []).append(run)
    return groups


def passages(run: DecodedRun, seconds: float) -> pd.DataFrame:
    """The texts in stretches of this length: `start`, `decoded`, and any `true` words."""
    texts = {"decoded": run.words()}
    if "reference_text" in run.node:
        texts["true"] = run.words("reference_")
    joined = {
        name: words["word"].groupby(np.floor(words["time"] / seconds) * seconds).agg(" ".join)
        for name, words in texts.items()
    }
    return pd.DataFrame(joined).sort_index().fillna("").rename_axis("start").reset_index()
