"""Plots of nulls, series, ratings and training."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pftools.report.plots.style import (
    BLUE,
    GREY,
    HEIGHT,
    INK,
    ORANGE,
    WIDE,
    chart,
    house_style,
    legend_above,
    short,
)
from pftools.report.reading import critical_value, labels

_BINS = 40
_CROWDED = 200  # points
_LONGEST_LAG = 10


@house_style()
def plot_null(
    nulls: Mapping[str, np.ndarray], observed: float, alpha: float, statistic: str
) -> Figure:
    """Null distributions, the observed value, and the threshold that passes all of them."""
    figure, axes = chart(statistic, "Permutations")
    edges = _bin_edges(np.concatenate(list(nulls.values())))
    for index, (name, null) in enumerate(nulls.items()):
        counts = np.histogram(null, edges)[0]
        axes.stairs(counts, edges, fill=not index, color=BLUE if index else GREY, label=name)
    threshold = max(critical_value(null, alpha) for null in nulls.values())
    if np.isfinite(threshold):
        axes.axvline(threshold, color=INK, ls="--", lw=1, label=f"threshold {threshold:.3g}")
    axes.axvline(observed, color=ORANGE, lw=2, label=f"observed {observed:.3g}")
    legend_above(figure)
    return figure


@house_style()
def plot_spread(samples: Mapping[str, np.ndarray], statistic: str, unit: str) -> Figure:
    """Histograms over voxels: a backdrop in grey, then the sample to compare with it."""
    figure, axes = chart(statistic, f"{unit.capitalize()}s")
    edges = _bin_edges(np.concatenate(list(samples.values())))
    for (name, values), colour in zip(samples.items(), (GREY, BLUE), strict=True):
        counts = np.histogram(values, edges)[0]
        axes.stairs(counts, edges, fill=True, color=colour, alpha=0.8, label=name)
    legend_above(figure)
    return figure


@house_style()
def plot_against_null_mean(
    r2_adj: np.ndarray, null_mean: np.ndarray, significant: np.ndarray
) -> Figure:
    """Each voxel's adjusted R² against that of its surrogates."""
    figure, axes = chart("null mean of adjusted R²", "adjusted R²")
    size = 3 if np.isfinite(r2_adj).sum() > _CROWDED else 8
    for chosen, colour, name in [(~significant, GREY, "other"), (significant, BLUE, "significant")]:
        points = null_mean[chosen], r2_adj[chosen]
        axes.plot(*points, ".", ms=size, color=colour, label=name, rasterized=True)
    middle = float(np.nanmean(null_mean))
    axes.axline((middle, middle), slope=1, color=INK, ls="--", lw=1, label="equal")
    legend_above(figure, columns=3)
    return figure


@house_style()
def plot_series(seconds: np.ndarray, series: Mapping[str, np.ndarray]) -> Figure:
    """Series over the story's segments, each z-scored so that they share an axis."""
    figure, axes = chart("Time in the story (s)", "z-score", WIDE)
    for name, values in series.items():
        spread = np.nanstd(values) or 1.0
        axes.plot(seconds, (values - np.nanmean(values)) / spread, lw=1.2, label=name)
    legend_above(figure, columns=3)
    return figure


def cross_correlation(reference: np.ndarray, other: np.ndarray) -> pd.Series:
    """Pearson r by lag in segments; at a positive lag `other` follows `reference`."""
    longest = min(_LONGEST_LAG, len(reference) // 4)
    lags = range(-longest, longest + 1)
    shifted = pd.DataFrame({lag: pd.Series(other).shift(-lag) for lag in lags})
    with np.errstate(invalid="ignore", divide="ignore"):  # a flat series has no correlation
        return shifted.corrwith(pd.Series(reference))


@house_style()
def plot_cross_correlation(reference: np.ndarray, others: Mapping[str, np.ndarray]) -> Figure:
    figure, axes = chart("Lag behind the models (segments)", "r")
    axes.axhline(0, color=GREY, lw=0.8)
    axes.axvline(0, color=GREY, lw=0.8)
    # The first colour is the reference's, as in `plot_series`.
    for index, (name, other) in enumerate(others.items(), start=1):
        axes.plot(cross_correlation(reference, other), ".-", color=f"C{index}", lw=1.2, label=name)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    legend_above(figure)
    return figure


@house_style()
def plot_ratings(pairs: Sequence[str], r: np.ndarray, partial_r: np.ndarray) -> Figure:
    rows = np.arange(len(pairs))
    height = max(HEIGHT, 0.9 + 0.4 * len(rows))
    figure, axes = chart("Correlation of model distance and ratings (r)", "Models", WIDE, height)
    axes.barh(rows - 0.19, r, height=0.36, color=GREY, label="plain")
    axes.barh(rows + 0.19, partial_r, height=0.36, color=BLUE, label="net of duration and position")
    axes.axvline(0, color=INK, lw=0.8)
    axes.set_yticks(rows, [short(pair) for pair in pairs])
    axes.invert_yaxis()
    legend_above(figure)
    return figure


@house_style()
def plot_learning(finetuning: xr.Dataset, variable: str, name: str) -> Figure:
    """One variable of the `finetuning` node by epoch, with the kept epochs ringed."""
    figure, axes = chart("Epoch", name)
    epochs = np.arange(1, finetuning.sizes["epoch"] + 1)
    for model in labels(finetuning["model"]):
        own = finetuning.sel(model=model)
        values, kept = own[variable].values, epochs == own["best_epoch"].item()
        (line,) = axes.plot(epochs, values, ".-", lw=1.2, label=short(model, 12))
        axes.plot(epochs[kept], values[kept], "o", ms=8, mfc="none", color=line.get_color())
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    legend_above(figure, columns=3)
    return figure


def _bin_edges(values: np.ndarray) -> np.ndarray:
    """Accuracy moves in steps; a bin per step keeps its histogram free of false gaps."""
    values = values[np.isfinite(values)]
    levels = np.unique(values.round(5))
    if 1 < len(levels) <= min(_BINS, len(values) // 4):
        step = max(np.diff(levels).min(), np.ptp(levels) / _BINS)
        return np.arange(levels[0] - step / 2, levels[-1] + step, step)
    return np.histogram_bin_edges(values.astype(float), _BINS)
