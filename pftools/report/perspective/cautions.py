"""What should make the reader of a perspective study doubt it."""

from collections.abc import Iterator

from pftools.language.settings import variant_of
from pftools.report.perspective.advantages import advantage_table
from pftools.report.perspective.reading import Results
from pftools.report.reading import labels
from pftools.report.wording import count, listing, number, percent

# From here on a control shares a quarter of its variance with the study's distance.
HIGH_CORRELATION = 0.5
_WEAK = 1 / 4  # of the group's median ISC
_OUT_OF_STEP = 2  # volumes; people's haemodynamics differ by less


def cautions(results: Results) -> list[str]:
    checks = [
        (_nothing_found, "isc"),
        (_subjects_left_out, "subjects"),
        (_doubtful_listeners, "quality"),
        (_models_that_did_not_learn, "finetuning"),
        (_significant_controls, "isc"),
        (_controls_as_good, "advantage"),
        (_controls_like_the_study, "distance"),
        (_uncontrolled_differences, "isc"),
        (_findings_that_vanish, "robustness"),
        (_permutations, "isc"),
    ]
    return [sentence for check, node in checks if node in results for sentence in check(results)]


def control_outcomes(results: Results) -> dict[str, list[str]]:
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
    for model in labels(results["finetuning"]["model"]):
        own = results["finetuning"].sel(model=model, task=variant_of(model))
        if not own["learned"]:
            yield (
                f"The model {model} did not learn its task: {percent(own['accuracy'].item())} on "
                f"{count(own['test_documents'].item(), 'test document')} is not reliably above "
                f"chance ({percent(own['chance'].item())}), so it may not hold its perspective."
            )


def _significant_controls(results: Results) -> Iterator[str]:
    for control, found in control_outcomes(results).items():
        if found:
            yield (
                f"The control {control} is significant ({', '.join(found)}), so such a result "
                "need not come from the perspectives."
            )


def _controls_like_the_study(results: Results) -> Iterator[str]:
    for row in results.frame("distance", "pair").query("role == 'control'").itertuples():
        if row.r_with_study >= HIGH_CORRELATION:
            yield (
                f"The control {row.pair} is no null: its distance correlates with the study's "
                f"at r = {number(row.r_with_study)}."
            )


def _uncontrolled_differences(results: Results) -> Iterator[str]:
    by_labels = [each for each in results.maps if each.node in ("classification", "contrast")]
    found = any(not each.clusters.empty for each in by_labels)
    if found and not any(each.is_control for each in by_labels):
        yield (
            "Classification and the R² contrast can be significant wherever the groups differ, "
            "for any reason. Add `controls` to show that these models are the reason."
        )


def _findings_that_vanish(results: Results) -> Iterator[str]:
    for label in labels(results["robustness"]["map"]):
        own = results["robustness"].sel(map=label)
        lost = labels(own["check"][own["overlap"] == 0])
        if own["significant_in_study"] and lost:
            yield f"No significant {results.unit} of {label} is found again with {listing(lost)}."


def _permutations(results: Results) -> Iterator[str]:
    asked = results.statistics["permutations"]
    if results.selection_permutations > asked:
        yield (
            f"The ISC test drew up to {results.selection_permutations:,} permutations, because "
            f"the smallest p that {asked:,} can give limited the selection."
        )
    isc = results["isc"]
    at_floor = isc["p"] * (1 + isc["permutations"]) < 1.5
    if (at_floor & (isc["q"] >= results.statistics["selection_q"])).any():
        yield (
            f"Some {results.unit}s have the smallest possible p and were still not selected: "
            "raise statistics.max_selection_permutations."
        )


def _doubtful_listeners(results: Results) -> Iterator[str]:
    if not results.selected.any():  # then every ISC is noise
        return
    listeners = results.listeners.dropna(subset="isc")
    usual = listeners.groupby("membership")["isc"].transform("median")
    best = results["quality"]["isc_by_shift"].max("shift").to_series()[listeners.index]
    shifted = (listeners["best_shift"].abs() >= _OUT_OF_STEP) & (best > usual / 2)
    if shifted.any():
        shifts = listeners["best_shift"][shifted].items()
        yield (
            "Out of step with their group, in volumes: "
            f"{listing(f'{name} ({shift:+g})' for name, shift in shifts)}. Check their onsets."
        )
    if (weak := (listeners["isc"] < _WEAK * usual) & ~shifted).any():
        values = listeners["isc"][weak].items()
        yield (
            "Analysed, though their ISC is under a quarter of their group's median: "
            f"{listing(f'{name} ({number(r)})' for name, r in values)}."
        )


def _controls_as_good(results: Results) -> Iterator[str]:
    tests = advantage_table(results)
    unmatched = tests[tests["found_by_study"].gt(0) & tests["better_in_study"].eq(0)]
    for analysis, controls in unmatched.groupby("analysis", sort=False)["control"]:
        yield (
            f"{analysis}: in none of the {results.unit}s found do the study's models do "
            f"significantly better than {listing(controls)}."
        )
    rated = tests[(tests["analysis"] == "Ratings") & (tests["p"] >= results.alpha)]
    for control in rated["control"]:
        own = results["advantage"]["study_pair"].sel(pair=control).item()
        if results["ratings"]["p"].sel(pair=own) < results.alpha:
            yield f"Ratings: the study's models do not do significantly better than {control}."
