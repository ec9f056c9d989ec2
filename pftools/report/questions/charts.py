"""Plots of accuracy against the number of questions, and of weights that have no place."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from pftools.report.plots.style import (
    SIGNED_COLOUR_MAP,
    WIDE,
    chart,
    house_style,
    legend_above,
    short,
)
from pftools.report.questions.reading import Asked, Person

MOST_COLUMNS = 60


@house_style()
def plot_curve(asked: Asked, variable: str, label: str) -> Figure:
    """Rings mark the kept number. Test r also gets each person's language model, dashed."""
    figure, axes = chart("Questions", label)
    for row in asked.accuracy.itertuples():
        own = asked.curve[asked.curve["subject"] == row.subject].dropna(subset=variable)
        style = ".-" if variable == "mean_r" else "-"
        (line,) = axes.plot(
            own["question_count"], own[variable], style, label=short(row.subject, 12)
        )
        kept = own[own["question_count"] == row.questions]
        axes.plot(kept["question_count"], kept[variable], "o", ms=9, mfc="none", c=line.get_color())
        if variable == "mean_r" and asked.baselines:
            axes.axhline(row.baseline_r, ls="--", lw=1, c=line.get_color())
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_locator(NullLocator())
    if len(asked.people) <= 6:
        legend_above(figure, columns=3)
    return figure


@house_style()
def plot_weights(person: Person, questions: list[str], r: np.ndarray) -> Figure:
    """Questions by the predicted columns, the best first."""
    columns = np.flatnonzero(person.predicted)
    columns = columns[np.argsort(-r[columns])][:MOST_COLUMNS]
    weights = np.array([person.maps[question][columns] for question in questions])
    limit = np.quantile(np.abs(weights), 0.99) or 1.0
    figure, axes = chart("Columns, best predicted first", "", 1.5 * WIDE, 1 + 0.15 * len(questions))
    image = axes.imshow(weights, SIGNED_COLOUR_MAP, aspect="auto", vmin=-limit, vmax=limit)
    axes.set_yticks(range(len(questions)), [short(each, 60) for each in questions], size=8)
    axes.set_xticks([])
    figure.colorbar(image, label="weight", shrink=min(12 / len(questions), 1))
    return figure
