"""The sections of an encoding study's report: one per person, then the methods."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
import xarray as xr

from pftools.report.brains import Layer, brain_pictures
from pftools.report.encoding import charts
from pftools.report.encoding.exports import encoding_tables, write_maps
from pftools.report.encoding.methods import methods_section
from pftools.report.encoding.reading import SHOWN_PARCELS, SubjectResults, read_subjects
from pftools.report.page import Block, Columns, Contents, Picture, Section, picture, table_of
from pftools.report.plots.brains import colour_limits
from pftools.report.plots.charts import plot_null
from pftools.report.viewer import make_viewer
from pftools.report.wording import count, listing, number, p_value

_MOST_MAPS = 6  # per person and kind; every map is exported
_score, _share, _count = partial(number, decimals=3), partial(number, decimals=4), "{:,}".format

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


def contents(results: xr.DataTree, maps: Path) -> Contents:
    subjects = read_subjects(results)
    write_maps(subjects, maps)
    sections = [*map(_subject_section, subjects), methods_section(results.attrs, subjects)]
    return encoding_tables(subjects), sections


def _subject_section(subject: SubjectResults) -> Section:
    facts = subject.node.attrs
    stories = len(facts["training_stories"])
    introduction = (
        f"Trained on {stories} {'story' if stories == 1 else 'stories'} "
        f"({count(facts['training_volumes'], 'volume')}), and tested on "
        f"{listing(subject.names('story'))} ({count(facts['test_volumes'], 'volume')})."
    )
    models = _layers(subject, "features", "r", "q", "test r")
    pairs = _layers(subject, "comparison", "difference", "difference_q", "difference in r")
    blocks = [*_scores(subject, models), *_comparisons(subject, pairs), *_variance(subject)]
    if viewer := make_viewer(subject.space, [*models, *pairs]):
        blocks.append(Block("Explore the maps", viewer=viewer))
    return Section(subject.name, introduction, blocks)


def _layers(
    subject: SubjectResults, dimension: str, variable: str, q: str, statistic: str
) -> list[Layer]:
    """On one colour scale, so that they can be compared."""
    if not (names := subject.names(dimension)[:_MOST_MAPS]):
        return []
    maps, tests = (subject.node[name].values[:_MOST_MAPS] for name in (variable, q))
    passed = maps[tests < subject.alpha]
    # The test's r is not quite the map's, and a stray negative one must not sign the scale.
    limits = colour_limits(passed.clip(min=0) if variable == "r" else passed)
    return [
        Layer(f"{subject.name}, {name}", statistic, values, p < subject.alpha, p, "q", limits)
        for name, values, p in zip(names, maps, tests, strict=True)
    ]


def _shown(subject: SubjectResults, table: pd.DataFrame) -> pd.DataFrame:
    return table[table["region"].isin(subject.shown_regions)]


def _nulls(subject: SubjectResults) -> list[Picture]:
    pictures = []
    for name in subject.names("features")[:_MOST_MAPS] if "tested_max" in subject.node else []:
        own = subject.node.sel(features=name)
        null = {"surrogates": own["null_max"].values}
        figure = plot_null(null, own["tested_max"].item(), subject.alpha, "highest r")
        caption = f"{name}: the family-wise test, which leaves out openings and slow trends."
        pictures.append(picture(figure, caption, f"{subject.name} {name} null"))
    return pictures


def _scores(subject: SubjectResults, layers: Sequence[Layer]) -> Iterator[Block]:
    node, names = subject.node, subject.names("features")
    ranked = charts.plot_ranked(dict(zip(names, node["r"].values, strict=True)), subject.unit)
    caption = "Correlation of predicted and recorded responses."
    pictures = [picture(ranked, caption, f"{subject.name} scores")]
    if not subject.layers.empty:
        caption = "On the training stories alone. Rings mark the chosen layers."
        figure = charts.plot_layers(subject.layers)
        pictures.append(picture(figure, caption, f"{subject.name} layers"))
    pictures += _nulls(subject)
    caption = f"Predicted: {subject.unit}s with q < {subject.alpha:g}."
    if len(subject.shown_regions) < len(subject.regions):
        caption += f" Of the named regions, the best {SHOWN_PARCELS}; tables/scores.tsv has all."
    table = table_of(_shown(subject, subject.scores), _SCORES, 2, caption)
    yield Block("Scores", pictures=pictures, table=table)

    maps = [one for layer in layers for one in brain_pictures(subject.space, layer)]
    if maps:
        text = f"The first {_MOST_MAPS} models; maps/ has all." * (len(names) > _MOST_MAPS)
        yield Block("Where each model predicts", text=text, pictures=maps)


def _comparisons(subject: SubjectResults, layers: Sequence[Layer]) -> Iterator[Block]:
    if subject.comparisons.empty:
        return
    pictures = []
    for name, layer in zip(subject.names("comparison"), layers, strict=False):
        r = {model: subject.node["r"].sel(features=model).values for model in name.split(" vs ")}
        caption = f"{name}, by {subject.unit}."
        pictures.append(picture(charts.plot_pair(r, layer.shown), caption, layer.name))
    pictures += [one for layer in layers for one in brain_pictures(subject.space, layer, rank=0)]
    caption = f"Better: {subject.unit}s with q < {subject.alpha:g}. All tests are two-sided."
    table = table_of(_shown(subject, subject.comparisons), _COMPARISONS, 2, caption)
    yield Block("Comparisons", pictures=pictures, table=table)


def _variance(subject: SubjectResults) -> Iterator[Block]:
    if not subject.variance.empty:
        caption = "Differences of test R². They describe, are no test, and can fall below zero."
        table = table_of(_shown(subject, subject.variance), _VARIANCE, 2, caption)
        yield Block("Variance partitioning", table=table)
