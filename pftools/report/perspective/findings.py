"""What a study found and what should make a reader doubt it, in plain sentences.

The terminal prints these too, so nothing here may import a plotting library.
"""

from collections.abc import Iterator

import xarray as xr

from pftools.language.settings import variant_of
from pftools.report.findings import Findings
from pftools.report.perspective.reading import CorrectedMap, Results
from pftools.report.reading import labels
from pftools.report.wording import count, listing, number, p_value, percent, position

# From here on a control shares a quarter of its variance with the study's distance.
HIGH_CORRELATION = 0.5


def summarise(results: xr.DataTree) -> Findings:
    study = Results(results)
    statements = [_selection, _finetuning, _study_maps, _ratings, _quiet_controls, _robustness]
    cautions = [
        _nothing_found,
        _subjects_left_out,
        _models_that_did_not_learn,
        _significant_controls,
        _controls_like_the_study,
        _uncontrolled_differences,
        _findings_that_vanish,
        _permutations,
    ]
    return Findings(
        [sentence for write in statements for sentence in write(study)],
        [sentence for write in cautions for sentence in write(study)]
        + list(results.attrs["notes"]),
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
            f"{outcome}; highest {analysis.statistic} {analysis.format(one_map.values[best])}, "
            f"corrected p = {p_value(one_map.p[best])}"
        )
    top = clusters.loc[clusters["peak"].idxmax()]
    if results.has_regions:
        size, place = count(len(clusters), "significant region"), f"in {top['region']}"
    else:
        voxels = count(clusters["voxels"].sum(), results.unit)
        size = f"{count(len(clusters), 'cluster')} ({voxels})"
        place = f"at {position(top['x'], top['y'], top['z'])} mm"
    return (
        f"{size}; peak {analysis.statistic} {analysis.format(top['peak'])} {place}, "
        f"corrected p = {p_value(top['peak_p_fwer'])}"
    )


def _selection(results: Results) -> Iterator[str]:
    listeners = listing(f"{size} {group}" for group, size in results.group_sizes.items())
    yield (
        f"Selected {results.selected.sum():,} of {count(results.space.size, results.unit)} as "
        f"stimulus-locked in every group (ISC, q < {results.statistics['selection_q']:g}; "
        f"listeners: {listeners})."
    )


def _finetuning(results: Results) -> Iterator[str]:
    if "finetuning" in results:
        node = results["finetuning"]
        scores = (
            f"{task} {percent(node['accuracy'].sel(model=task, task=task).item())}"
            for task in labels(node["task"])
        )
        yield f"Test accuracy of each fine-tuned model on its own task: {listing(scores)}."


def _study_maps(results: Results) -> Iterator[str]:
    for each in results.maps:
        if each.analysed and not each.is_control:
            yield f"{each.analysis.title}, {each.label}: {describe_map(results, each)}."


def _ratings(results: Results) -> Iterator[str]:
    if "ratings" not in results:
        return
    for row in results.frame("ratings", "pair").query("role == 'study'").itertuples():
        verdict = "" if row.p < results.alpha else ", not significant"
        yield (
            f"Ratings, {row.pair}: r = {number(row.r)} with the models' distance; net of duration "
            f"and position r = {number(row.partial_r)}, p = {p_value(row.p)}{verdict}."
        )


def _robustness(results: Results) -> Iterator[str]:
    if "robustness" in results:
        for row in results.frame("robustness", "check").itertuples():
            least = results["robustness"]["map_r"].sel(check=row.check).min().item()
            yield (
                f"With {row.check}, the models' distance correlates with the study's at "
                f"r = {number(row.distance_r)}, and the least similar map at r = {number(least)}."
            )


def _findings_that_vanish(results: Results) -> Iterator[str]:
    if "robustness" not in results:
        return
    for label in labels(results["robustness"]["map"]):
        own = results["robustness"].sel(map=label)
        lost = labels(own["check"][own["overlap"] == 0])
        if own["significant_in_study"] and lost:
            yield f"No significant {results.unit} of {label} is found again with {listing(lost)}."


def _control_outcomes(results: Results) -> dict[str, list[str]]:
    """For every control that was tested, the analyses in which it is significant."""
    tests = [
        (each.label, each.analysis.title, not each.clusters.empty)
        for each in results.maps
        if each.is_control and each.analysed
    ]
    if "ratings" in results:
        controls = results.frame("ratings", "pair").query("role == 'control'")
        tests += [(row.pair, "Ratings", row.p < results.alpha) for row in controls.itertuples()]
    return {
        control: [title for label, title, found in tests if found and label == control]
        for control, _, _ in tests
    }


def _quiet_controls(results: Results) -> Iterator[str]:
    if quiet := [control for control, found in _control_outcomes(results).items() if not found]:
        yield f"Controls with no finding in any analysis: {listing(quiet)}."


def _significant_controls(results: Results) -> Iterator[str]:
    for control, found in _control_outcomes(results).items():
        if found:
            yield (
                f"The control {control} is significant ({', '.join(found)}), so such a result "
                "need not come from the perspectives."
            )


def _uncontrolled_differences(results: Results) -> Iterator[str]:
    by_labels = [each for each in results.maps if each.node in ("classification", "contrast")]
    found = any(not each.clusters.empty for each in by_labels)
    if found and not any(each.is_control for each in by_labels):
        yield (
            "Classification and the R² contrast can be significant wherever the groups differ, "
            "for any reason. Add `controls` to show that these models are the reason."
        )


def _controls_like_the_study(results: Results) -> Iterator[str]:
    if "distance" not in results:
        return
    for row in results.frame("distance", "pair").query("role == 'control'").itertuples():
        if row.r_with_study >= HIGH_CORRELATION:
            yield (
                f"The control {row.pair} is no null: its distance correlates with the study's "
                f"at r = {number(row.r_with_study)}."
            )


def _nothing_found(results: Results) -> Iterator[str]:
    own = [each for each in results.maps if not each.is_control]
    if not results.selected.any():
        yield (
            f"No {results.unit} was selected, so no map was tested against the models. "
            "Check the story's onset, and that the listeners' scans are aligned."
        )
    elif own and all(each.clusters.empty for each in own):
        what = "region" if results.has_regions else "cluster"
        yield f"No {what} survived correction in any of the study's maps."


def _subjects_left_out(results: Results) -> Iterator[str]:
    subjects = results.frame("subjects", "subject")
    left_out = subjects[~subjects["included"]]
    if not left_out.empty:
        usable = f"usable {results.unit}"
        names = listing(
            f"{row.subject} ({row.membership}, {count(row.usable_voxels, usable)})"
            for row in left_out.itertuples()
        )
        yield f"Left out of every analysis: {names}."


def _models_that_did_not_learn(results: Results) -> Iterator[str]:
    if "finetuning" not in results:
        return
    for model in labels(results["finetuning"]["model"]):
        own = results["finetuning"].sel(model=model, task=variant_of(model))
        if not own["learned"]:
            yield (
                f"The model {model} did not learn its task: {percent(own['accuracy'].item())} on "
                f"{count(own['test_documents'].item(), 'test document')} is not reliably above "
                f"chance ({percent(own['chance'].item())}), so it may not hold its perspective."
            )


def _permutations(results: Results) -> Iterator[str]:
    asked = results.statistics["permutations"]
    if results.selection_permutations > asked:
        yield (
            f"The ISC test drew up to {results.selection_permutations:,} permutations, because "
            f"the smallest p that {asked:,} can give limited the selection."
        )
    if 1 / (asked + 1) >= results.alpha:
        yield (
            f"With {count(asked, 'permutation')} no p can fall below {results.alpha:g}: "
            "raise statistics.permutations."
        )
