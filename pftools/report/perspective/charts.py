"""Plots of a perspective study's nulls, series, ratings, listeners and training."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pftools.report.perspective.reading import CorrectedMap, Results
from pftools.report.plots.charts import plot_null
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
from pftools.report.reading import labels
from pftools.report.wording import p_value

_CROWDED = 200  # points
_MOST_NAMES = 50  # listeners along an axis
_TIME = "Time in the story (s)"


def plot_map_null(results: Results, one_map: CorrectedMap) -> Figure:
    """The null of the map's highest value."""
    shuffled = one_map.node in ("classification", "contrast")
    nulls = {"shuffled labels" if shuffled else "phase surrogates": one_map.data["null_max"].values}
    if "null_max_labels" in one_map.data:
        nulls["shuffled labels"] = one_map.data["null_max_labels"].values
    observed = one_map.values[one_map.best_voxel]
    return plot_null(nulls, observed, results.alpha, f"highest {one_map.statistic}")


@house_style()
def plot_against_null_mean(results: Results, one_map: CorrectedMap) -> Figure:
    """Each voxel's adjusted R² against that of its surrogates."""
    figure, axes = chart("null mean of adjusted R²", "adjusted R²", fitted=False)
    r2_adj, null_mean = one_map.values, one_map.data["null_mean"].values
    size, passed = 3 if np.isfinite(r2_adj).sum() > _CROWDED else 8, one_map.p < results.alpha
    for chosen, colour, name in [(~passed, GREY, "other"), (passed, BLUE, "significant")]:
        points = null_mean[chosen], r2_adj[chosen]
        axes.plot(*points, ".", ms=size, color=colour, label=name, rasterized=True)
    middle = float(np.nanmean(null_mean))
    axes.axline((middle, middle), slope=1, color=INK, ls="--", lw=1, label="equal")
    legend_above(figure, columns=3)
    return figure


@house_style()
def plot_model_distance(results: Results, pair: str) -> Figure:
    """With the mean rating if there is one; both are then z-scored."""
    distance, rated = results["distance"]["model_distance"].sel(pair=pair), "ratings" in results
    figure, axes = chart(_TIME, "z-score" if rated else "cosine distance", WIDE, 0.85 * HEIGHT)
    if rated:
        axes.plot(
            results.seconds, _z(results["ratings"]["rating"]), color=GREY, label="mean rating"
        )
    axes.plot(results.seconds, _z(distance) if rated else distance, label="model distance")
    legend_above(figure)
    return figure


@house_style()
def plot_site(results: Results, site: int) -> Figure:
    """One site of the `regional` node: its series beside the models', and their correlation."""
    own = results["regional"].isel(site=site)
    distance = results["distance"]["model_distance"].sel(pair=own["site_pair"].item())
    figure = Figure(figsize=(WIDE, 1.85))
    series = figure.add_axes((0.09, 0.24, 0.58, 0.62), xlabel=_TIME, ylabel="z-score")
    series.plot(results.seconds, _z(distance), color=GREY, label="model distance")
    series.plot(results.seconds, _z(own["neural_distance"]), color=ORANGE, lw=1, label="neural")
    series.locator_params(nbins=4)
    lagged = figure.add_axes((0.79, 0.24, 0.19, 0.62), xlabel="Lag (segments)", ylabel="r")
    _lag_axes(lagged)
    lagged.plot(own["lag"], own["cross_correlation"], ".-", ms=3, color=ORANGE)
    lagged.locator_params(nbins=3)
    figure.legend(loc="upper left", bbox_to_anchor=(0.07, 1), ncols=2, borderaxespad=0)
    return figure


@house_style()
def plot_ratings(results: Results) -> Figure:
    pairs = results.frame("ratings", "pair")
    rows, height = np.arange(len(pairs)), max(HEIGHT, 0.9 + 0.4 * len(pairs))
    figure, axes = chart("Correlation of model distance and ratings (r)", "Models", WIDE, height)
    axes.barh(rows - 0.19, pairs["r"], height=0.36, color=GREY, label="plain")
    net = pairs["partial_r"]
    axes.barh(rows + 0.19, net, height=0.36, color=BLUE, label="net of duration and position")
    for row, r, p in zip(rows, net.fillna(0), pairs["p"], strict=True):
        end = max(r, 0), row + 0.19
        axes.annotate(f"p = {p_value(p)}", end, (3, -2.5), textcoords="offset points", size=7.5)
    axes.axvline(0, color=INK, lw=0.8)
    axes.set_xlim(right=1.3 * max(axes.get_xlim()[1], 0.1))
    axes.set_yticks(rows, [short(pair) for pair in pairs["pair"]])
    axes.invert_yaxis()
    legend_above(figure)
    return figure


@house_style()
def plot_rating_lags(results: Results) -> Figure:
    figure, axes = chart("Lag of the ratings (segments)", "r")
    _lag_axes(axes)
    for lagged in results["ratings"]["cross_correlation"]:
        axes.plot(lagged["lag"], lagged, ".-", ms=3, label=short(lagged["pair"].item(), 21))
    legend_above(figure)
    return figure


@house_style()
def plot_assignments(results: Results, shares: pd.DataFrame) -> Figure:
    """`shares` is (listener, group): in how many of the voxels each was given that group."""
    assigned = f"{results.unit.capitalize()}s assigned (%)"
    figure, axes = chart("Listeners, by their true group", assigned, WIDE, 2.6)
    places = _listener_axis(axes, results, shares.index)
    for group, below in (100 * (shares.cumsum(axis=1) - shares)).items():
        axes.bar(places, 100 * shares[group], bottom=below, label=f"to {short(str(group), 16)}")
    axes.set_ylim(0, 100)
    legend_above(figure, columns=4)
    return figure


@house_style()
def plot_quality(results: Results) -> Figure:
    """Each listener's correlation with the rest of their group."""
    figure, axes = chart("Listeners, by group", "ISC (r)", WIDE, 2.6)
    analysed = results.listeners[results.listeners["included"]]
    places = _listener_axis(axes, results, analysed.index)
    for group in results.group_sizes:
        own = (analysed["membership"] == group).to_numpy()
        axes.bar(places[own], analysed["isc"][own])
    axes.axhline(0, color=INK, lw=0.8)
    return figure


@house_style()
def plot_shifts(results: Results) -> Figure:
    figure, axes = chart("Shift against the group (volumes)", "ISC (r)", height=2.6, fitted=False)
    _lag_axes(axes)
    by_shift = results["quality"]["isc_by_shift"]
    axes.plot(by_shift["shift"], by_shift.values.T, color=BLUE, lw=0.7, alpha=0.5)
    return figure


@house_style()
def plot_learning(results: Results, variable: str, name: str) -> Figure:
    """One variable of the `finetuning` node by epoch, with the kept epochs ringed."""
    figure, axes = chart("Epoch", name)
    epochs = np.arange(1, results["finetuning"].sizes["epoch"] + 1)
    for model in labels(results["finetuning"]["model"]):
        own = results["finetuning"].sel(model=model)
        values, kept = own[variable].values, epochs == own["best_epoch"].item()
        (line,) = axes.plot(epochs, values, ".-", label=short(model, 12))
        axes.plot(epochs[kept], values[kept], "o", ms=8, mfc="none", color=line.get_color())
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    legend_above(figure, columns=3)
    return figure


def _z(series: xr.DataArray) -> np.ndarray:
    return (series.values - series.values.mean()) / (series.values.std() or 1.0)


def _lag_axes(axes: Axes) -> None:
    axes.axhline(0, color=GREY, lw=0.8)
    axes.axvline(0, color=GREY, lw=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))


def _listener_axis(axes: Axes, results: Results, names: pd.Index) -> np.ndarray:
    """A place for each listener, who come by group; each group stands apart, under its name."""
    numbers, groups = pd.factorize(results.listeners["membership"][names])
    places = np.arange(len(names)) + numbers
    named = slice(None if len(names) <= _MOST_NAMES else 0)
    axes.set_xticks(places[named], [short(name, 12) for name in names[named]], rotation=90, size=6)
    for number, group in enumerate(groups):
        middle, above = places[numbers == number].mean(), axes.get_xaxis_transform()
        axes.text(middle, 1.02, short(group, 16), transform=above, ha="center", size=8)
    axes.margins(x=0.01)
    return places
