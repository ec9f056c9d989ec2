"""Plots of permutation tests, for every kind of study."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from pftools.report.plots.style import BLUE, GREY, INK, ORANGE, chart, house_style, legend_above
from pftools.report.reading import critical_value

_BINS = 40


@house_style()
def plot_null(
    nulls: Mapping[str, np.ndarray], observed: float, alpha: float, statistic: str
) -> Figure:
    """Null distributions, the observed value, and the threshold that passes all of them."""
    figure, axes = chart(statistic, "Permutations", fitted=False)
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
def plot_ranked_p(p: np.ndarray, q: float, unit: str) -> Figure:
    """The Benjamini–Hochberg test: sorted p against what the null expects, and the threshold."""
    figure, axes = chart(f"{unit.capitalize()}s, lowest p first", "p", fitted=False)
    ranked = np.sort(p[np.isfinite(p)])
    ranks = np.unique(np.geomspace(1, len(ranked), 300).round().astype(int))
    expected = ranks / len(ranked)
    axes.loglog(ranks, expected, color=GREY, lw=2, label="null")
    axes.plot(ranks, q * expected, color=INK, ls="--", lw=1, label=f"q = {q:g}")
    axes.plot(ranks, ranked[ranks - 1], color=ORANGE, lw=2, label="observed")
    if len(ranked) < 10:  # a logarithmic axis would have one tick
        axes.set(xscale="linear", xticks=ranks)
    for axis, style in ((axes.xaxis, "{x:,.0f}"), (axes.yaxis, "{x:g}")):
        axis.set_major_formatter(style)
    axes.minorticks_off()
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
