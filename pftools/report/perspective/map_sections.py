"""The report's sections on brain maps."""

from collections.abc import Iterator

import numpy as np

from pftools.report.page import Block, Picture, Section, Table, picture
from pftools.report.perspective.analyses import ANALYSES
from pftools.report.perspective.findings import describe_map
from pftools.report.perspective.reading import CorrectedMap, Results
from pftools.report.plots import charts
from pftools.report.plots.brains import Limits, colour_limits, plot_map
from pftools.report.reading import labels
from pftools.report.wording import count, number, p_value, position

_MOST_ROWS = 20


def selection_section(results: Results) -> Section:
    groups = labels(results["isc"]["group"])
    maps = results["isc"]["isc"].values
    locked = np.array([results.stimulus_locked(group) for group in groups])
    limits = colour_limits(maps[locked])
    blocks = []
    for group, values, passed in zip(groups, maps, locked, strict=True):
        text = f"Stimulus-locked in this group: {count(int(passed.sum()), results.unit)}."
        pictures = []
        if np.isfinite(values).any():
            text += f" The highest ISC is {number(np.nanmax(values))}."
            samples = {"all": values, "selected": values[results.selected]}
            spread = charts.plot_spread(samples, "ISC (r)", results.unit)
            pictures += _map_pictures(results, values, passed, "ISC (r)", limits)
            pictures.append(picture(spread, f"ISC of all {results.unit}s and of the selected."))
        blocks.append(Block(group, count(results.group_sizes[group], "listener"), text, pictures))
    return Section(
        "Selection",
        "Where do listeners respond alike (inter-subject correlation, ISC)? Only the "
        f"{results.unit}s that pass in every group are tested against the models.",
        blocks,
    )


def analysis_sections(results: Results) -> Iterator[Section]:
    for node, analysis in ANALYSES.items():
        maps = [each for each in results.maps if each.node == node]
        if not maps:
            continue
        # One colour scale for an analysis, so that its maps can be compared.
        shown = [each.values[results.in_clusters(each)] for each in maps]
        limits = colour_limits(np.concatenate(shown))
        blocks = [_map_block(results, each, limits) for each in maps]
        yield Section(analysis.title, analysis.question, blocks)


def _map_block(results: Results, one_map: CorrectedMap, limits: Limits) -> Block:
    outcome = describe_map(results, one_map)
    text = f"{outcome[0].upper()}{outcome[1:]}."
    if one_map.node == "group_encoding":
        tag = f"model {one_map.data['group_model'].item()}"
    else:
        tag = f"{one_map.data['role'].item()} · {one_map.data['groups'].item()}"
    if not one_map.analysed:
        return Block(one_map.label, tag, text)

    shown, statistic = results.in_clusters(one_map), one_map.analysis.statistic
    pictures = _map_pictures(results, one_map.values, shown, statistic, limits)
    pictures.append(_null_picture(results, one_map))
    if "null_mean" in one_map.data:
        null_mean = one_map.data["null_mean"].values
        text += f" The null mean over {results.unit}s is {number(np.nanmean(null_mean))}."
        figure = charts.plot_against_null_mean(one_map.values, null_mean, one_map.p < results.alpha)
        pictures.append(picture(figure, f"Each selected {results.unit} against its surrogates."))
    table = _cluster_table(results, one_map) if shown.any() else None
    return Block(one_map.label, tag, text, pictures, table, one_map.is_control and table is None)


def _map_pictures(
    results: Results, values: np.ndarray, shown: np.ndarray, statistic: str, limits: Limits
) -> list[Picture]:
    figures = plot_map(values, shown, results.space, statistic, limits)
    return [picture(figure, caption) for figure, caption in figures]


def _null_picture(results: Results, one_map: CorrectedMap) -> Picture:
    shuffled = one_map.node in ("classification", "contrast")
    nulls = {"shuffled labels" if shuffled else "phase surrogates": one_map.data["null_max"].values}
    if "null_max_labels" in one_map.data:
        nulls["shuffled labels"] = one_map.data["null_max_labels"].values
    figure = charts.plot_null(
        nulls,
        one_map.values[one_map.best_voxel],
        results.alpha,
        f"highest {one_map.analysis.statistic}",
    )
    return picture(
        figure,
        f"The highest value of any {results.unit} under the null. Values above the threshold "
        f"have corrected p < {results.alpha:g}.",
    )


def _cluster_table(results: Results, one_map: CorrectedMap) -> Table:
    rows = one_map.clusters.head(_MOST_ROWS)
    named = (rows["region"] != "").any()
    columns = {"Region": list(rows["region"])} if named else {}
    if not results.has_regions:
        sizes = zip(rows["extent"], results.extent_units[rows["peak_voxel"]], strict=True)
        columns |= {
            "Hemisphere": list(rows["hemisphere"]),
            f"{results.unit.capitalize()}s": [f"{voxels:,}" for voxels in rows["voxels"]],
            "Size": [f"{number(extent, 0)} {unit}" for extent, unit in sizes],
            "Peak x, y, z (mm)": [position(*place) for place in rows[["x", "y", "z"]].to_numpy()],
        }
    analysis = one_map.analysis
    columns[f"Peak {analysis.statistic}"] = [analysis.format(peak) for peak in rows["peak"]]
    if "null_mean" in one_map.data:
        at_peaks = one_map.data["null_mean"].values[rows["peak_voxel"]]
        columns["Null mean"] = [number(value) for value in at_peaks]
    columns["Corrected p"] = [p_value(p) for p in rows["peak_p_fwer"]]
    hidden = len(one_map.clusters) - len(rows)
    caption = f"{count(hidden, 'more row')} in tables/clusters.tsv." if hidden else ""
    return Table(list(columns), list(zip(*columns.values(), strict=True)), caption=caption)
