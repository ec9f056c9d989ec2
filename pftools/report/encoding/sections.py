"""The sections of an encoding study's report: one per person, then the methods."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pftools.report.encoding import charts
from pftools.report.encoding.methods import methods_section
from pftools.report.encoding.reading import SubjectResults
from pftools.report.page import Block, Picture, Section, Table, picture
from pftools.report.plots.brains import Limits, colour_limits, plot_map
from pftools.report.wording import count, listing, number, p_value
from pftools.spaces import ParcelSpace

_MOST_MAPS = 6  # per person and kind; every map is exported
_score, _share, _count = partial(number, decimals=3), partial(number, decimals=4), "{:,}".format

# A table's columns in order, with their headers. The first two hold text.
Columns = Mapping[str, tuple[str, Callable[[Any], str]]]
_SCORES: Columns = {
    "features": ("Model", str),
    "region": ("Region", str),
    "voxels": ("Analysed", _count),
    "significant": ("Predicted", _count),
    "mean_r": ("Mean r", _score),
    "max_r": ("Highest r", _score),
    "mean_r_normalised": ("Mean r / ceiling", _score),
    "mean_r2": ("Mean R²", _share),
}
_COMPARISONS: Columns = {
    "comparison": ("Models", str),
    "region": ("Region", str),
    "mean_difference": ("Mean difference in r", _score),
    "p": ("p", p_value),
    "first_better": ("First better", _count),
    "second_better": ("Second better", _count),
}
_VARIANCE: Columns = {
    "part": ("Part", str),
    "region": ("Region", str),
    "mean_r2": ("Mean R²", _share),
}


def encoding_sections(
    attrs: Mapping[Any, Any], subjects: Sequence[SubjectResults]
) -> list[Section]:
    return [*map(_subject_section, subjects), methods_section(attrs, subjects)]


def _subject_section(subject: SubjectResults) -> Section:
    facts = subject.node.attrs
    stories = len(facts["training_stories"])
    introduction = (
        f"Trained on {stories} {'story' if stories == 1 else 'stories'} "
        f"({count(facts['training_volumes'], 'volume')}), and tested on "
        f"{listing(subject.names('story'))} ({count(facts['test_volumes'], 'volume')})."
    )
    blocks = [*_scores(subject), *_comparisons(subject), *_variance(subject)]
    return Section(subject.name, introduction, blocks)


def _scores(subject: SubjectResults) -> Iterator[Block]:
    node, names = subject.node, subject.names("features")
    ranked = charts.plot_ranked(dict(zip(names, node["r"].values, strict=True)), subject.unit)
    pictures = [picture(ranked, "Correlation of predicted and recorded responses.")]
    if not subject.layers.empty:
        caption = "On the training stories alone. Rings mark the chosen layers."
        pictures.append(picture(charts.plot_layers(subject.layers), caption))
    caption = f"Predicted: {subject.unit}s with q < {subject.alpha:g}."
    yield Block("Scores", pictures=pictures, table=_table(subject.scores, _SCORES, caption))

    significant = node["q"].values < subject.alpha
    limits = colour_limits(node["r"].values[significant])
    maps = [
        drawn
        for name, r, shown in zip(names[:_MOST_MAPS], node["r"].values, significant, strict=False)
        for drawn in _map(subject, name, r, shown, "test r", limits)
    ]
    if maps:
        yield Block("Where each model predicts", pictures=maps)


def _comparisons(subject: SubjectResults) -> Iterator[Block]:
    if subject.comparisons.empty:
        return
    pictures = []
    for name in subject.names("comparison")[:_MOST_MAPS]:
        own = subject.node.sel(comparison=name)
        significant = own["difference_q"].values < subject.alpha
        r = {model: own["r"].sel(features=model).values for model in name.split(" vs ")}
        pictures.append(picture(charts.plot_pair(r, significant), f"{name}, by {subject.unit}."))
        pictures += _map(subject, name, own["difference"].values, significant, "difference in r")
    caption = f"Better: {subject.unit}s with q < {subject.alpha:g}. All tests are two-sided."
    table = _table(subject.comparisons, _COMPARISONS, caption)
    yield Block("Comparisons", pictures=pictures, table=table)


def _variance(subject: SubjectResults) -> Iterator[Block]:
    if not subject.variance.empty:
        caption = "Differences of test R². They describe, are no test, and can fall below zero."
        yield Block("Variance partitioning", table=_table(subject.variance, _VARIANCE, caption))


def _map(
    subject: SubjectResults,
    name: str,
    values: np.ndarray,
    shown: np.ndarray,
    statistic: str,
    limits: Limits | None = None,
) -> list[Picture]:
    if isinstance(subject.space, ParcelSpace) and subject.space.file_format == "hdf5":
        return []  # its columns have neither a place nor a name
    figures = plot_map(values, shown, subject.space, statistic, limits)
    return [picture(figure, f"{name}. {caption}") for figure, caption in figures]


def _table(frame: pd.DataFrame, columns: Columns, caption: str) -> Table:
    shown = {key: column for key, column in columns.items() if key in frame}
    cells = [list(map(write, frame[key])) for key, (_, write) in shown.items()]
    return Table(
        [header for header, _ in shown.values()], list(zip(*cells, strict=True)), 2, caption
    )
