"""The report's sections on brain maps."""

from collections.abc import Iterator

import numpy as np

from pftools.perspective.analyses import ANALYSES
from pftools.report.brains import Layer, brain_pictures
from pftools.report.page import Block, Picture, Section, Table, picture
from pftools.report.perspective import charts
from pftools.report.perspective.findings import describe_map
from pftools.report.perspective.layers import isc_layers, map_layer
from pftools.report.perspective.listener_sections import assignment_blocks
from pftools.report.perspective.reading import CorrectedMap, Results
from pftools.report.perspective.story_sections import regional_blocks
from pftools.report.plots.charts import plot_ranked_p
from pftools.report.viewer import make_viewer
from pftools.report.wording import count, number, p_value, position

_MOST_ROWS = 20


def viewer_section(results: Results) -> Iterator[Section]:
    """It opens on the map that stands beside the findings."""
    maps = sorted(results.maps, key=_rank, reverse=True)
    own = [map_layer(results, each) for each in maps if not each.is_control]
    others = [map_layer(results, each) for each in (*maps, *results.advantages) if each.is_control]
    found = any(layer.shown.any() for layer in own)
    first = [*own, *isc_layers(results)] if found else [*isc_layers(results), *own]
    if viewer := make_viewer(results.space, [*first, *others]):
        hint = "Choose a map. Click, tap or use the arrow keys to read its values."
        yield Section("Viewer", hint, [Block(viewer=viewer)])


def selection_section(results: Results) -> Iterator[Section]:
    blocks, q = [], results.statistics["selection_q"]
    for group, layer in zip(results.group_sizes, isc_layers(results), strict=True):
        text = f"Stimulus-locked in this group: {count(int(layer.shown.sum()), results.unit)}."
        pictures = []
        if np.isfinite(layer.values).any():
            text += f" The highest ISC is {number(np.nanmax(layer.values))}."
            figure = plot_ranked_p(results["isc"]["p"].sel(group=group).values, q, results.unit)
            caption = f"Each {results.unit}'s p. All up to the last one below the dashes pass."
            pictures += brain_pictures(results.space, layer)
            pictures.append(picture(figure, caption, f"{layer.name} null"))
        blocks.append(Block(group, count(results.group_sizes[group], "listener"), text, pictures))
    yield Section(
        "Selection",
        "Where do listeners respond alike (inter-subject correlation, ISC)? Only the "
        f"{results.unit}s that pass in every group are tested against the models.",
        blocks,
    )


def analysis_sections(results: Results) -> Iterator[Section]:
    details = {"classification": assignment_blocks, "distance": regional_blocks}
    for node, analysis in ANALYSES.items():
        if maps := [each for each in results.maps if each.node == node]:
            own = [_map_block(results, each) for each in maps if not each.is_control]
            own += details[node](results) if node in details else []
            controls = [_map_block(results, each) for each in maps if each.is_control]
            yield Section(analysis.title, analysis.question, [*own, *controls])


def _rank(one_map: CorrectedMap) -> int:
    return 0 if one_map.is_control or one_map.clusters.empty else one_map.analysis.rank


def _map_block(results: Results, one_map: CorrectedMap) -> Block:
    outcome = describe_map(results, one_map)
    text = f"{outcome[0].upper()}{outcome[1:]}."
    if one_map.node == "group_encoding":
        tag = f"model {one_map.data['group_model'].item()}"
    else:
        tag = f"{one_map.data['role'].item()} · {one_map.data['groups'].item()}"
    if not one_map.analysed:
        return Block(one_map.label, tag, text)
    layer = map_layer(results, one_map)
    pictures = brain_pictures(results.space, layer, _rank(one_map))
    pictures += _null_pictures(results, one_map, layer)
    if "null_mean" in one_map.data:
        mean = float(np.nanmean(one_map.data["null_mean"]))
        text += f" The null mean over {results.unit}s is {number(mean)}."
    table = _cluster_table(results, one_map) if layer.shown.any() else None
    return Block(one_map.label, tag, text, pictures, table, one_map.is_control and table is None)


def _null_pictures(results: Results, one_map: CorrectedMap, layer: Layer) -> Iterator[Picture]:
    caption = (
        f"The highest value of any {results.unit} under the null. Values above the threshold "
        f"have corrected p < {results.alpha:g}."
    )
    yield picture(charts.plot_map_null(results, one_map), caption, f"{layer.name} null")
    if "null_mean" in one_map.data:
        figure = charts.plot_against_null_mean(results, one_map)
        caption = f"Each selected {results.unit} against its surrogates."
        yield picture(figure, caption, f"{layer.name} null mean")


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
    columns[f"Peak {one_map.statistic}"] = [one_map.format(peak) for peak in rows["peak"]]
    if "null_mean" in one_map.data:
        at_peaks = one_map.data["null_mean"].values[rows["peak_voxel"]]
        columns["Null mean"] = [number(value) for value in at_peaks]
    columns["Corrected p"] = [p_value(p) for p in rows["peak_p_fwer"]]
    leading = len(columns.keys() & {"Region", "Hemisphere"})
    hidden = len(one_map.clusters) - len(rows)
    caption = f"{count(hidden, 'more row')} in tables/clusters.tsv. " if hidden else ""
    if not (results.geometry.regions != "").any():
        caption += "Give an atlas in bold.atlas, and each cluster's region is named."
    return Table(list(columns), list(zip(*columns.values(), strict=True)), leading, caption)
