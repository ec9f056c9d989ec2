"""What an encoding study found, and what should make a reader doubt it. No plotting here."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from pftools.report.encoding.reading import EVERYWHERE, SubjectResults, read_subjects
from pftools.report.findings import Findings
from pftools.report.wording import count, number, p_value, percent

_PILED_UP = 0.1  # share of the predictable voxels at an end of the penalties


def summarise(results: xr.DataTree) -> Findings:
    subjects = read_subjects(results)
    return Findings(
        [f"{one.name}, {sentence}" for one in subjects for sentence in _statements(one)],
        [f"{one.name}: {sentence}" for one in subjects for sentence in _cautions(one)]
        + list(results.attrs["notes"]),
    )


def _statements(subject: SubjectResults) -> Iterator[str]:
    for row in subject.scores[subject.scores["region"] == EVERYWHERE].itertuples():
        layer = subject.node["chosen_layer"].sel(features=row.features).item()
        yield (
            f"{row.features}{f' (layer {layer})' if layer >= 0 else ''}: mean test r "
            f"{number(row.mean_r, 3)}, highest {number(row.max_r)}; {row.significant:,} of "
            f"{count(row.voxels, subject.unit)} are predicted at q < {subject.alpha:g}, "
            f"{row.significant_fwer:,} family-wise."
        )
    for row in subject.comparisons.itertuples():
        if row.region == EVERYWHERE:
            first, second = row.comparison.split(" vs ")
            yield (
                f"{row.comparison}: mean difference in r {number(row.mean_difference, 3)}, "
                f"p = {p_value(row.p)}; {first} is better in "
                f"{count(row.first_better, subject.unit)}, {second} in {row.second_better:,}."
            )


def _cautions(subject: SubjectResults) -> Iterator[str]:
    node = subject.node
    if missing := subject.space.size - len(subject.regions[EVERYWHERE]):
        yield f"too many missing or flat values kept {count(missing, subject.unit)} from analysis."
    if not subject.scores[["significant", "significant_fwer"]].any(axis=None):
        yield "no model predicts anything. Check that words and responses are on one clock."
    for name in subject.names("features"):
        own = node.sel(features=name)
        predicted = own["q"].values < subject.alpha
        if not predicted.any() and (own["p_fwer"] < subject.alpha).any():
            yield (
                f"{name} passes the family-wise test, but no p is small enough for a q below "
                f"{subject.alpha:g}. Raise `statistics.max_permutations`."
            )
        yield from _piled_up(name, own, own["alpha"].values[predicted])


def _piled_up(name: str, model: xr.Dataset, chosen: np.ndarray) -> Iterator[str]:
    alphas = model.attrs["alphas"]
    if len(alphas) == 1 or len(chosen) < 1 / _PILED_UP:
        return
    for end, way in ((alphas[0], "lower"), (alphas[-1], "higher")):
        share = np.isclose(chosen, end, rtol=1e-4, atol=0).mean()
        if share > _PILED_UP and _may_gain(model, way, end):
            yield (
                f"{percent(share)} of what {name} predicts chose the penalty {end:g}. Add {way} "
                "ones to `ridge.alphas`."
            )


def _may_gain(model: xr.Dataset, way: str, end: float) -> bool:
    """Far below or above the number of volumes, a further penalty changes no r."""
    relative = end / model.attrs["training_volumes"]
    return relative > 1e-2 if way == "lower" else relative < 1e3 * model["columns"].item()
