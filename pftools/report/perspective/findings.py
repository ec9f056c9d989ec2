"""What a perspective study found, in plain sentences. Nothing here imports a plotting library."""

from collections.abc import Iterator

import xarray as xr

from pftools.report.findings import Findings
from pftools.report.perspective.advantages import advantage_table
from pftools.report.perspective.cautions import cautions, control_outcomes
from pftools.report.perspective.reading import CorrectedMap, Results
from pftools.report.reading import labels
from pftools.report.wording import count, listing, number, p_value, percent


def summarise(tree: xr.DataTree) -> Findings:
    results = Results(tree)
    statements = [
        (_study_maps, "isc"),
        (_ratings, "ratings"),
        (_advantages, "advantage"),
        (_quiet_controls, "isc"),
        (_robustness, "robustness"),
        (_selection, "isc"),
        (_finetuning, "finetuning"),
    ]
    return Findings(
        [sentence for write, node in statements if node in results for sentence in write(results)],
        [*cautions(results), *tree.attrs["notes"]],
    )


def describe_map(results: Results, one_map: CorrectedMap) -> str:
    """The outcome of one map, as the rest of a sentence that has named it."""
    if not one_map.analysed:
        return "not analysed"
    analysis, clusters = one_map.analysis, one_map.clusters
    if clusters.empty:
        best = one_map.best_voxel
        passed = int((one_map.p < results.alpha).sum())
        outcome = (
            f"{count(passed, 'significant ' + results.unit)}, "
            f"but no cluster of {results.smallest_cluster}"
            if passed
            else f"no significant {results.unit}"
        )
        return (
            f"{outcome}; highest {analysis.statistic} {one_map.format(one_map.values[best])}, "
            f"corrected p = {p_value(one_map.p[best])}"
        )
    top = clusters.loc[clusters["peak"].idxmax()]
    if results.has_regions:
        size = count(len(clusters), "region")
    else:
        size = (
            f"{count(len(clusters), 'cluster')} ({count(clusters['voxels'].sum(), results.unit)})"
        )
    return (
        f"{analysis.claim} in {size}; peak {analysis.statistic} {one_map.format(top['peak'])} "
        f"at {results.place_of(top['peak_voxel'])}, corrected p = {p_value(top['peak_p_fwer'])}"
    )


def _selection(results: Results) -> Iterator[str]:
    listeners = listing(f"{size} {group}" for group, size in results.group_sizes.items())
    yield (
        f"Selected {results.selected.sum():,} of {count(results.space.size, results.unit)} as "
        f"stimulus-locked in every group (ISC, q < {results.statistics['selection_q']:g}; "
        f"listeners: {listeners})."
    )


def _finetuning(results: Results) -> Iterator[str]:
    node = results["finetuning"]
    scores = (
        f"{task} {percent(node['accuracy'].sel(model=task, task=task).item())}"
        for task in labels(node["task"])
    )
    yield f"Test accuracy of each fine-tuned model on its own task: {listing(scores)}."


def _study_maps(results: Results) -> Iterator[str]:
    for each in sorted(results.maps, key=lambda each: -each.analysis.rank):
        if each.analysed and not each.is_control:
            yield f"{each.title}: {describe_map(results, each)}."


def _ratings(results: Results) -> Iterator[str]:
    for row in results.frame("ratings", "pair").query("role == 'study'").itertuples():
        verdict = "" if row.p < results.alpha else ", not significant"
        yield (
            f"Ratings, {row.pair}: r = {number(row.r)} with the models' distance; net of duration "
            f"and position r = {number(row.partial_r)}, p = {p_value(row.p)}{verdict}."
        )


def _advantages(results: Results) -> Iterator[str]:
    for control, tests in advantage_table(results).groupby("control", sort=False):
        better = [
            f"on the ratings (p = {p_value(row.p)})"
            if row.analysis == "Ratings"
            else f"in {count(row.better, results.unit)} ({row.analysis})"
            for row in tests[tests["p"] < results.alpha].itertuples()
        ]
        if better:
            yield f"The study's models beat the control {control} {listing(better)}."


def _robustness(results: Results) -> Iterator[str]:
    for row in results.frame("robustness", "check").itertuples():
        least = results["robustness"]["map_r"].sel(check=row.check).min().item()
        yield (
            f"With {row.check}, the models' distance correlates with the study's at "
            f"r = {number(row.distance_r)}, and the least similar map at r = {number(least)}."
        )


def _quiet_controls(results: Results) -> Iterator[str]:
    outcomes = control_outcomes(results)
    # With three or more groups, one control's tests lie under several labels.
    if not results.selected.any() or (len(results.group_sizes) > 2 and any(outcomes.values())):
        return
    if quiet := [control for control, found in outcomes.items() if not found]:
        yield f"Controls with no finding in any analysis: {listing(quiet)}."
