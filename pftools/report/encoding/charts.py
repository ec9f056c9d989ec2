"""Plots of scores, layers and comparisons."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pftools.report.plots.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    chart,
    house_style,
    legend_above,
    short,
)

_CROWDED = 500  # points


@house_style()
def plot_ranked(r: Mapping[str, np.ndarray], unit: str) -> Figure:
    """Each model's r from its best voxel down. The few good voxels get room on a log axis."""
    figure, axes = chart(f"{unit.capitalize()}s, best first", "test r")
    axes.axhline(0, color=GREY, lw=0.8)
    for at, (name, values) in enumerate(r.items()):
        dashes = ("-", "--", ":")[at // 7 % 3]  # once the colours run out
        ranked = -np.sort(-values[np.isfinite(values)])
        shown = np.unique(np.geomspace(1, len(ranked), 300).round().astype(int))
        axes.semilogx(shown, ranked[shown - 1], lw=1.4, ls=dashes, label=short(name, 14))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter("")
    legend_above(figure, columns=3)
    return figure


@house_style()
def plot_layers(layers: pd.DataFrame) -> Figure:
    figure, axes = chart("Layer", "mean cross-validated R²")
    for name, own in layers.groupby("features", sort=False):
        (line,) = axes.plot(own["layer"], own["mean_cv_r2"], ".-", label=short(str(name), 14))
        best = own[own["chosen"]]
        axes.plot(best["layer"], best["mean_cv_r2"], "o", ms=9, mfc="none", color=line.get_color())
    axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    legend_above(figure, columns=3)
    return figure


@house_style()
def plot_pair(r: Mapping[str, np.ndarray], significant: np.ndarray) -> Figure:
    """Two models' r, voxel by voxel."""
    (first, y), (second, x) = r.items()
    figure, axes = chart(f"r of {short(second, 20)}", f"r of {short(first, 20)}")
    size = 2 if len(x) > _CROWDED else 6
    axes.plot(x[~significant], y[~significant], ".", ms=size, color=GREY, rasterized=True)
    for better, colour, name in ((y > x, BLUE, first), (y < x, ORANGE, second)):
        points = x[significant & better], y[significant & better]
        label = f"{short(name, 12)} better"
        axes.plot(*points, ".", ms=size + 1, color=colour, label=label, rasterized=True)
    axes.axline((0, 0), slope=1, color=INK, ls="--", lw=1)
    legend_above(figure)
    return figure
