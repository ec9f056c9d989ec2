"""The report's section on the study's pair against its controls."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pftools.report.page import Block, Columns, Picture, Section, picture, table_of
from pftools.report.perspective import charts
from pftools.report.perspective.advantages import advantage_table
from pftools.report.perspective.reading import Results
from pftools.report.plots.charts import plot_null
from pftools.report.wording import number, p_value


def controls_section(results: Results) -> Iterator[Section]:
    likeness = results.frame("distance", "pair").query("role == 'control'")
    if likeness.empty:
        return
    blocks = []
    if not (tests := advantage_table(results)).empty:
        better = [
            "" if pd.isna(row.better) else f"{row.better:,} ({row.better_in_study:,})"
            for row in tests.itertuples()
        ]
        columns: Columns = {
            "control": ("Control", str),
            "analysis": ("Analysis", str),
            "of_study": ("Study", number),
            "of_control": ("Control", number),
            "advantage": ("Advantage", number),
            "p": ("p", p_value),
            "where": (f"{results.unit.capitalize()}s better", str),
        }
        caption = (
            "For maps, each pair's value where the study's advantage is largest, and its corrected "
            "p. The advantage is a difference in r, or for the contrast the t of the difference. "
            f"In brackets: how many of those {results.unit}s are among the study's own findings."
        )
        blocks.append(Block(table=table_of(tests.assign(where=better), columns, 2, caption)))
        for control in tests["control"].unique():
            nulls = list(_nulls(results, control))
            blocks.append(Block(f"Nulls against {control}", pictures=nulls, folded=True))
    columns = {"pair": ("Control", str), "r_with_study": ("r with the study's distance", number)}
    caption = "A control whose distance follows the study's is no null."
    blocks.append(Block(table=table_of(likeness, columns, 1, caption)))
    question = (
        "Do the study's models do better than each control's? That one is significant and the "
        "other is not would not show it, so the difference itself is tested."
    )
    yield Section("Controls", question, blocks)


def _nulls(results: Results, control: str) -> Iterator[Picture]:
    for each in results.advantages:
        if each.label == control and each.analysed:
            figure = charts.plot_map_null(results, each)
            yield picture(figure, f"{each.analysis.title}.", f"{each.title} null")
    own = results["advantage"].sel(pair=control)
    if np.isfinite(own["leaning"]).any():
        null = {"phase surrogates": own["leaning_null_max"].values}
        figure = plot_null(
            null, float(own["leaning"].max()), results.alpha, "highest difference in R²"
        )
        caption = "R² contrast, of the groups' means."
        yield picture(figure, caption, f"leaning advantage over {control} null")
    if "ratings_r" in own and np.isfinite(own["ratings_r"]):
        null = {"phase surrogates": own["ratings_null"].values}
        figure = plot_null(null, own["ratings_r"].item(), results.alpha, "difference in partial r")
        yield picture(figure, "Ratings.", f"ratings advantage over {control} null")
