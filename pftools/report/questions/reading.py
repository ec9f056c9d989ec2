"""One space of questions in the results, in the shapes that findings, tables and plots share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pftools.report.encoding.reading import EVERYWHERE, SubjectResults, read_subjects
from pftools.report.reading import labels

_COLUMNS = ("mean_yes", "asked", "missing", "held_out", "agreement", "kappa", "agreement_r")


@dataclass(frozen=True, eq=False)
class Person:
    subject: SubjectResults
    node: xr.Dataset
    predicted: np.ndarray  # the voxels whose weights mean something

    @cached_property
    def maps(self) -> dict[str, np.ndarray]:
        weights = self.node["weights"]
        return dict(zip(labels(weights["kept_question"]), weights.values, strict=True))

    @cached_property
    def regions(self) -> pd.DataFrame:
        """(region, question): the mean weight of each region's predicted voxels."""
        weights = pd.DataFrame(self.maps)
        means = {
            name: weights.iloc[voxels[self.predicted[voxels]]].mean()
            for name, voxels in self.subject.regions.items()
            if name != EVERYWHERE and self.predicted[voxels].any()
        }
        return pd.DataFrame.from_dict(means, orient="index", columns=list(self.maps))


@dataclass(frozen=True, eq=False)
class Asked:
    name: str
    options: dict[str, Any]
    answers: xr.Dataset
    people: list[Person]
    baselines: list[str]  # the study's language models

    @cached_property
    def questions(self) -> pd.DataFrame:
        """A row per question: those that most people's models keep first, then by rank."""
        table = self.answers[[name for name in _COLUMNS if name in self.answers]].to_dataframe()
        table = table.reset_index()
        table["question"] = labels(self.answers["question"])
        table["kept_by"] = [sum(q in one.maps for one in self.people) for q in table["question"]]
        if not self.options["select"]:
            return table
        table["rank"] = np.mean([one.node["rank"].values for one in self.people], axis=0)
        return table.sort_values(["kept_by", "rank"], ascending=[False, True], ignore_index=True)

    @property
    def kept(self) -> list[str]:
        return list(self.questions["question"][self.questions["kept_by"] > 0])

    @cached_property
    def examples(self) -> pd.DataFrame:
        table = self.answers[["example_text", "example_story", "example_yes"]].to_dataframe()
        table = table.rename(columns=lambda name: name.removeprefix("example_")).dropna()
        return table.reset_index("question").reset_index(drop=True)

    @cached_property
    def accuracy(self) -> pd.DataFrame:
        """A row per person, beside their best language model."""
        rows = []
        for one in self.people:
            scores = one.subject.scores
            r = scores[scores["region"] == EVERYWHERE].set_index("features")["mean_r"]
            row = {"subject": one.subject.name, "questions": len(one.maps), "mean_r": r[self.name]}
            if self.baselines:
                best = r[self.baselines].idxmax()
                share = r[self.name] / r[best] if r[best] > 0 else np.nan
                row |= {"baseline": best, "baseline_r": r[best], "share": share}
            rows.append(row)
        return pd.DataFrame(rows)

    @cached_property
    def curve(self) -> pd.DataFrame:
        if not self.options["select"]:
            return pd.DataFrame()
        curves = {
            one.subject.name: one.node[["components_cv_r2", "mean_r"]].to_dataframe()
            for one in self.people
        }
        return pd.concat(curves, names=["subject"]).reset_index()

    @cached_property
    def regions(self) -> pd.DataFrame:
        """Each region's questions, from the highest weight down."""
        rows = [
            (one.subject.name, region, question, place, weight)
            for one in self.people
            for region, own in one.regions.iterrows()
            for place, (question, weight) in enumerate(own.sort_values()[::-1].items(), start=1)
        ]
        return pd.DataFrame(rows, columns=["subject", "region", "question", "place", "weight"])


def read_asked(results: xr.DataTree) -> list[Asked]:
    # A subject's voxels may be put in another order, which the weights must follow.
    numbered, features = results.copy(), results.attrs["study"]["features"]
    for child in numbered["encoding"].children.values():
        child["place"] = xr.DataArray(np.arange(child.sizes["voxel"]), dims="voxel")
    subjects = read_subjects(numbered)
    baselines = [name for name, space in features.items() if space["type"] == "language"]
    return [
        Asked(
            name,
            features[name],
            results[f"answers/{name}"].to_dataset(),
            [_person(one, results[f"questions/{name}/{one.name}"], name) for one in subjects],
            baselines,
        )
        for name in sorted(results["questions"].children)
    ]


def _person(subject: SubjectResults, stored: Any, name: str) -> Person:
    node = stored.to_dataset().isel(voxel=subject.node["place"].values)
    return Person(subject, node, subject.node["q"].sel(features=name).values < subject.alpha)
