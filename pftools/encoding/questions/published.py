"""The answers that users keep, and what the report says of them."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pftools.encoding.features.base import FeatureSpace
from pftools.encoding.features.questions import Questions
from pftools.encoding.questions.answering import (
    Answering,
    read_answers,
    read_sample,
    through_student,
)
from pftools.encoding.questions.selection import Selected
from pftools.encoding.stories import Grid
from pftools.inputs.files import local_folder
from pftools.store.results import write_results
from pftools.store.stages import Stored

_ANSWERS, _STUDENT = "answers", "student"
_EXAMPLES = 5


@dataclass(frozen=True, eq=False)
class Answered:
    """One space's finished stages."""

    answering: Answering
    teacher: Stored | None
    student: Stored | None
    stories: Mapping[str, Stored]


def publish_answers(
    answered: Answered, grids: Mapping[str, Grid], output: Path, name: str, key: str
) -> xr.Dataset:
    """Write every answer and any distilled model into `output`, and return their summary."""
    folder = output / _ANSWERS / name
    space, coords = answered.answering.space, {"question": answered.answering.questions}
    nodes = {"spans": _spans(answered, grids).assign_coords(coords)}
    asked, agreement = nodes["spans"]["yes"], {}
    facts: dict[str, Any] = {
        "answerer": "a distilled model" if space.distilled else space.source.describe(),
        "prompt": space.source.template() if space.model else None,
        "span": space.span,
        "by_volume": space.is_by_volume,
    }
    if answered.teacher and answered.student:
        sample, _, answers = read_sample(answered.teacher)
        asked = xr.DataArray(answers, dims=("span", "question"))
        held_out = np.arange(len(answers)) >= len(sample.train)
        variables = {"yes": asked, "text": ("span", sample.texts), "held_out": ("span", held_out)}
        nodes["teacher"] = xr.Dataset(variables, coords)
        table = pd.read_csv(answered.student.folder / "agreement.csv")
        agreement = {str(name): ("question", column.to_numpy()) for name, column in table.items()}
        facts["distillation"] = answered.student.info | {"student": space.distillation.student}
    write_results(folder, nodes, {"kind": "answers", "model_labelled": True} | facts, key)
    if answered.student:
        shutil.copytree(answered.student.folder, folder / _STUDENT)
    elif space.distilled:
        shutil.copytree(local_folder(space.distilled), folder / _STUDENT)
    counts = {
        "asked": ("question", np.full(asked.sizes["question"], asked.sizes["span"])),
        "missing": ("question", np.isnan(asked.values).sum(axis=0)),
        "mean_yes": ("question", pd.DataFrame(nodes["spans"]["yes"].values).mean().to_numpy()),
    }
    return xr.Dataset(counts | agreement | _examples(nodes["spans"], space.span), coords, facts)


def published_space(space: FeatureSpace, output: Path, name: str) -> FeatureSpace:
    """A model that was fitted on a student's answers must predict from that student's."""
    student = output / _ANSWERS / name / _STUDENT
    if isinstance(space, Questions) and student.is_dir():
        return through_student(space, student)
    return space


def model_node(
    weights: xr.DataArray,
    questions: Sequence[str],
    selected: Selected | None,
    curve: Mapping[int, float],
) -> xr.Dataset:
    """One person's map of each question, from (voxel, delay, unit) weights, and the selection."""
    maps = weights.sum("delay", skipna=False).rename(unit="kept_question")
    if selected is None:
        return xr.Dataset({"weights": maps})
    by_count = pd.DataFrame({"components_cv_r2": selected.cv_r2, "mean_r": curve}, dtype=float)
    by_count = by_count.sort_index().rename_axis("question_count")
    ranking = {
        "rank": ("question", np.argsort(selected.order) + 1),
        "strength": ("question", selected.strength),
    }
    node = xr.Dataset({"weights": maps, **ranking}, {"question": list(questions)})
    return node.merge(by_count.to_xarray())


def _spans(answered: Answered, grids: Mapping[str, Grid]) -> xr.Dataset:
    texts, stories, times, values = [], [], [], []
    for name, stored in answered.stories.items():
        answers = read_answers(stored)
        spans, own_times = answered.answering.space.spans(answered.answering.stories[name])
        if answers.times is None:  # a volume stands for the span that ends with it
            grid = grids[name]
            ends = np.searchsorted(own_times, grid.times + grid.tr / 2)
            spans, own_times = [spans[end - 1] if end else "" for end in ends], grid.times
        texts += spans
        stories += [name] * len(spans)
        times.append(own_times)
        values.append(answers.values)
    return xr.Dataset(
        {
            "yes": (("span", "question"), np.vstack(values)),
            "text": ("span", np.array(texts, object)),
            "span_story": ("span", np.array(stories, object)),
            "span_time": ("span", np.concatenate(times)),
        }
    )


def _examples(spans: xr.Dataset, apart: int) -> dict[str, tuple]:
    """Each question's highest spans, of which no two overlap or read the same."""
    yes, texts = spans["yes"].values, spans["text"].values
    shuffled = np.random.default_rng(0).permutation(len(yes))  # or ties would all be the opening
    places = np.full((yes.shape[1], _EXAMPLES), -1)
    for question, column in enumerate(yes.T):
        chosen: list[int] = []
        for at in shuffled[np.argsort(-column[shuffled], kind="stable")]:
            if len(chosen) == _EXAMPLES or np.isnan(column[at]):
                break
            if texts[at] and all(abs(at - by) >= apart and texts[at] != texts[by] for by in chosen):
                chosen.append(at)
        places[question, : len(chosen)] = chosen
    dims, found = ("question", "example"), places >= 0
    return {
        "example_text": (dims, np.where(found, texts[places], "")),
        "example_story": (dims, np.where(found, spans["span_story"].values[places], "")),
        "example_yes": (dims, np.where(found, np.take_along_axis(yes.T, places, 1), np.nan)),
    }
