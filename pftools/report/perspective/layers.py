"""The study's maps, ready for the brain plots and the viewer."""

import numpy as np

from pftools.report.brains import Layer
from pftools.report.perspective.reading import CorrectedMap, Results
from pftools.report.plots.brains import colour_limits
from pftools.report.reading import critical_value


def isc_layers(results: Results) -> list[Layer]:
    """One per group, on one colour scale."""
    maps, q = results["isc"]["isc"].values, results["isc"]["q"].values
    locked = q < results.statistics["selection_q"]
    # A few weak voxels may fall below zero, which must not turn the scale into a signed one.
    limits = colour_limits(maps[locked].clip(min=0))
    return [
        Layer(f"ISC, {group}", "ISC (r)", maps[at], locked[at], q[at], "q", limits)
        for at, group in enumerate(results.group_sizes)
    ]


def map_layer(results: Results, one_map: CorrectedMap) -> Layer:
    """All maps of an analysis share a colour scale, which starts at their lowest threshold."""
    family = results.advantages if one_map.is_advantage else results.maps
    family = [each for each in family if each.node == one_map.node and each.survivors.any()]
    ends = [critical_value(each.data["null_max"].values, results.alpha) for each in family]
    shown = np.concatenate(
        [np.clip(ends, 0, None), *(each.values[each.survivors] for each in family)]
    )
    rows = one_map.clusters
    return Layer(
        one_map.title,
        one_map.statistic,
        one_map.values,
        one_map.survivors,
        one_map.p,
        limits=colour_limits(shown) if family else None,
        peak=None if rows.empty else int(rows["peak_voxel"][rows["peak"].idxmax()]),
    )
