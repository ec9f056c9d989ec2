"""A section for each space of questions: accuracy, the questions, regions, and each map."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

from pftools.report.brains import Layer, brain_pictures
from pftools.report.page import Block, Columns, Contents, Section, picture, table_of
from pftools.report.questions import charts
from pftools.report.questions.consistency import PROFILE, between_people
from pftools.report.questions.exports import question_tables, write_maps
from pftools.report.questions.methods import methods_block
from pftools.report.questions.reading import Asked, Person, read_asked
from pftools.report.viewer import make_viewer
from pftools.report.wording import count, number, percent

# The tables and the exported maps hold everything.
_MOST_QUESTIONS, _MOST_PICTURES, _MOST_LAYERS, _MOST_ROWS = 100, 80, 12, 60
_UNFOLDED, _TOP = 4, 3
_score, _count = partial(number, decimals=3), "{:,}".format

_ACCURACY: Columns = {
    "subject": ("Subject", str),
    "baseline": ("Language model", str),
    "questions": ("Questions", _count),
    "mean_r": ("Their mean r", _score),
    "baseline_r": ("The model's", _score),
    "share": ("Share", percent),
}
_QUESTIONS: Columns = {
    "question": ("Question", str),
    "kept_by": ("Kept by", _count),
    "mean_yes": ("Mean answer", number),
    "missing": ("Missing", _count),
    "agreement": ("Same answer", percent),
    "kappa": ("κ", number),
    "agreement_r": ("r", number),
}


def contents(results: xr.DataTree, maps_folder: Path) -> Contents:
    spaces = read_asked(results)
    write_maps(spaces, maps_folder / "questions")
    methods = Section("Methods", blocks=[methods_block(asked) for asked in spaces])
    return question_tables(spaces), [*map(_section, spaces), methods]


def _section(asked: Asked) -> Section:
    introduction = (
        f"{count(len(asked.questions), 'question')}, with answers from "
        f"{asked.answers.attrs['answerer']}. A weight is the response, in standard deviations, to "
        "one standard deviation more of yes, with the other questions held fixed. Weights are "
        "shown where the model predicts; they describe, and are no test."
    )
    blocks = [_accuracy(asked), _questions(asked), *_regions(asked), *_consistency(asked)]
    return Section(
        f"Questions: {asked.name}", introduction, [*blocks, *_all_maps(asked), *_each(asked)]
    )


def _accuracy(asked: Asked) -> Block:
    pictures = []
    if not asked.curve.empty:
        figure = charts.plot_curve(asked, "components_cv_r2", "cross-validated R²")
        caption = "On the components of the training stories. Rings mark the number that was kept."
        pictures.append(picture(figure, caption, f"{asked.name} selection"))
        if asked.curve["mean_r"].notna().any():
            caption = "On the test stories." + " Dashed: the language model." * bool(
                asked.baselines
            )
            figure = charts.plot_curve(asked, "mean_r", "mean test r")
            pictures.append(picture(figure, caption, f"{asked.name} curve"))
    caption = "" if asked.baselines else "Add a space of `type: language` to see a baseline here."
    table = table_of(asked.accuracy, _ACCURACY, 1 + bool(asked.baselines), caption)
    return Block("Accuracy", pictures=pictures, table=table)


def _questions(asked: Asked) -> Block:
    caption = "Kept by: how many people's models use it."
    if "agreement" in asked.questions:
        held_out = asked.answers.attrs["distillation"]["held_out"]
        caption += f" The last three compare student and teacher on {held_out:,} held-out spans."
    table = table_of(asked.questions, _QUESTIONS, 1, caption)
    return Block("The questions", table=table, folded=len(asked.questions) > _MOST_ROWS)


def _regions(asked: Asked) -> Iterator[Block]:
    top = asked.regions[(asked.regions["place"] <= _TOP) & (asked.regions["weight"] > 0)]
    if not top.empty:
        columns: Columns = {name: (name.title(), str) for name in ("subject", "region", "question")}
        caption = "The highest positive weights, as means over each region's predicted voxels."
        table = table_of(top, {**columns, "weight": ("Weight", _score)}, 3, caption)
        yield Block("Each region's top questions", table=table, folded=len(top) > _MOST_ROWS)


def _consistency(asked: Asked) -> Iterator[Block]:
    for kind, own in between_people(asked.people).groupby("kind"):
        means = own.groupby("of", sort=False)["r"].agg(["mean", "size"]).reset_index()
        what, across = ("Region", "questions") if kind == PROFILE else ("Question", "places")
        columns: Columns = {
            "of": (what, str),
            "size": ("Pairs", _count),
            "mean": ("Mean r", number),
        }
        caption = f"Correlation of two people's weights across {across}."
        table = table_of(means.sort_values("mean", ascending=False), columns, 1, caption)
        yield Block(
            f"Agreement between people: {kind}", table=table, folded=len(means) > _MOST_ROWS
        )


def _all_maps(asked: Asked) -> Iterator[Block]:
    for one in asked.people:
        questions = [question for question in asked.kept if question in one.maps]
        heading = f"{one.subject.name}: the maps"
        if viewer := make_viewer(
            one.subject.space, [_layer(one, q, q) for q in questions[:_MOST_LAYERS]]
        ):
            yield Block(heading, viewer=viewer, folded=one is not asked.people[0])
        elif one.predicted.any():
            r = one.subject.node["r"].sel(features=asked.name).values
            figure = charts.plot_weights(one, questions[:_MOST_QUESTIONS], r)
            caption = f"The data's columns have no places. At most {charts.MOST_COLUMNS} are shown."
            yield Block(heading, pictures=[picture(figure, caption)])


def _each(asked: Asked) -> Iterator[Block]:
    questions = asked.kept[:_MOST_QUESTIONS]
    people = asked.people[: max(_MOST_PICTURES // len(questions), 1)]
    columns: Columns = {
        "text": ("Spans that score highest", str),
        "story": ("Story", str),
        "yes": ("Answer", number),
    }
    for place, question in enumerate(questions):
        pictures = [
            drawn
            for one in people
            if question in one.maps
            for drawn in brain_pictures(
                one.subject.space, _layer(one, question, f"{one.subject.name}: {question}"), 0
            )
        ]
        table = table_of(asked.examples[asked.examples["question"] == question], columns, 2)
        yield Block(question, pictures=pictures, table=table, folded=place >= _UNFOLDED)


def _layer(person: Person, question: str, name: str) -> Layer:
    """One scale for all of a person's questions, so that a weak map looks weak."""
    limit = float(np.abs(person.node["weights"].values[:, person.predicted]).max(initial=0)) or 1.0
    return Layer(name, "weight", person.maps[question], person.predicted, limits=(-limit, limit))
