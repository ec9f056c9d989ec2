"""Plots of a decoded run."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from pftools.report.plots.style import (
    BLUE,
    COLOUR_MAP,
    GREY,
    WIDE,
    chart,
    house_style,
    legend_above,
)

_BAND = (5, 95)  # percentiles


@house_style()
def plot_over_time(node: xr.Dataset) -> Figure:
    figure, axes = chart("Time (s)", "embedding similarity", WIDE, 2.7)
    if "null_window_score" in node:
        nulls = node["null_window_score"].sel(metric="similarity")
        low, high = np.percentile(nulls, _BAND, axis=0)
        times = nulls["sparse_window"]
        axes.fill_between(times, low, high, color=GREY, alpha=0.6, label="null sequences")
    own = node["window_score"].sel(metric="similarity")
    axes.plot(own["window"], own, color=BLUE, lw=1.3, label="decoded")
    legend_above(figure)
    return figure


@house_style()
def plot_identification(node: xr.Dataset) -> Figure:
    figure, axes = chart("True text (s)", "decoded text (s)", 3.4, 2.7)
    times = node["window"].values
    # Windows without a true word are left out, so the axes count windows and name their times.
    image = axes.imshow(node["similarity"], cmap=COLOUR_MAP, origin="lower")
    ticks = np.unique(np.linspace(0, len(times) - 1, 4).astype(int))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ticks, [f"{time:.0f}" for time in times[ticks]])
    figure.colorbar(image, label="similarity", shrink=0.9)
    return figure
