"""The tables and sections of a decoding study's report: a summary, then a section per run."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import xarray as xr

from pftools.report.decoding import charts
from pftools.report.decoding.methods import methods_section
from pftools.report.decoding.reading import (
    METRICS,
    DecodedRun,
    decoding_tables,
    lineups,
    passages,
    read_runs,
    score_table,
)
from pftools.report.page import Block, Columns, Contents, Section, Table, picture, table_of
from pftools.report.wording import count, number, p_value

_score = partial(number, decimals=3)
_SUMMARY: Columns = {
    "subject": ("Subject", str),
    "run": ("Run", str),
    "task": ("Task", str),
    "words": ("Words", "{:,}".format),
    "word_rate_r": ("Word rate r", number),
    "similarity": ("Similarity", _score),
    "rank": ("Rank", number),
    "p": ("p", p_value),
}
_METRICS: Columns = {
    "metric": ("Measure", METRICS.__getitem__),
    "score": ("Decoded", _score),
    "null_mean": ("Nulls' mean", _score),
    "null_min": ("Lowest null", _score),
    "null_max": ("Highest null", _score),
}
_PASSAGES: Columns = {
    "start": ("Time", lambda at: f"{'−' * (at < 0)}{abs(at) // 60:.0f}:{abs(at) % 60:02.0f}"),
    "true": ("True", str),
    "decoded": ("Decoded", str),
}
_PASSAGE_SECONDS = 20


def contents(results: xr.DataTree, maps: Path) -> Contents:
    runs = read_runs(results)
    caption = "Rank: identification of windows, where chance is 0.5. p: against circular shifts."
    summary = [Block(table=table_of(score_table(runs), _SUMMARY, 3, caption)), *_lineups(runs)]
    sections = [Section("Runs", blocks=summary), *(_run(run, run is not runs[0]) for run in runs)]
    return decoding_tables(runs), [*sections, methods_section(results.attrs, runs)]


def _lineups(runs: Sequence[DecodedRun]) -> Iterator[Block]:
    for (subject, task), own in lineups(runs).items():
        stories = sorted(map(str, own[0].node["candidate"].values))
        rows = [
            [
                run.name,
                "yes" if run.node["identified"] else "no",
                *map(_score, run.node["story_similarity"].sel(candidate=stories).values),
            ]
            for run in own
        ]
        caption = "The mean similarity of each decoded text to the true text of each column's run."
        table = Table(["Decoded run", "Identified", *stories], rows, 2, caption)
        yield Block(f"{subject}: which story", tag=task, table=table)


def _run(run: DecodedRun, is_folded: bool) -> Section:
    blocks = []
    if run.is_scored:
        pictures = [
            picture(
                charts.plot_over_time(run.node),
                "Each window against the true text. The band holds the middle 90% of any nulls.",
                f"{run.title} over time",
            ),
            picture(
                charts.plot_identification(run.node),
                "Every decoded window against every true one. Success is a bright diagonal.",
                f"{run.title} identification",
            ),
        ]
        caption = "Means over the windows. Only the word error rate is better when lower."
        blocks.append(Block(pictures=pictures, table=table_of(run.metrics(), _METRICS, 1, caption)))
    text = table_of(passages(run, _PASSAGE_SECONDS), _PASSAGES, 3)
    blocks.append(Block("The text", table=text, folded=is_folded))
    return Section(
        run.title, f"{run.task.capitalize()}: {count(run.node['time'].size, 'word')}.", blocks
    )
