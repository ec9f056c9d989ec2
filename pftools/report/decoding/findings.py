"""What a decoding study found, and what should make a reader doubt it. No plotting here."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import xarray as xr

from pftools.report.decoding.reading import DecodedRun, lineups, read_runs
from pftools.report.findings import Findings
from pftools.report.wording import count, number, p_value

_ENOUGH_MINUTES = 120
_CAVEAT = (
    "Decoded text is a guess at the gist. Its words and details come largely from the language "
    "model, can be offensive, and are no record of what anybody heard, said or thought."
)


def summarise(results: xr.DataTree) -> Findings:
    runs, attrs = read_runs(results), results.attrs
    alpha = attrs["study"]["evaluation"]["alpha"]
    statements = [f"{run.title}: {_verdict(run, alpha)}" for run in runs]
    for (subject, task), own in lineups(runs).items():
        right = sum(run.node["identified"].item() for run in own)
        statements.append(
            f"{subject}: {right} of {len(own)} {task} runs were identified among "
            f"{own[0].node.sizes['candidate']} stories."
        )
    return Findings(statements, [_CAVEAT, *_cautions(runs, attrs), *attrs["notes"]])


def _verdict(run: DecodedRun, alpha: float) -> str:
    words = count(run.node["time"].size, "word")
    if not run.is_scored:
        return f"{words}, with no reference to score them against."
    p = run.node["p"].item()
    return (
        f"{words}, {'above' if p < alpha else 'not shown to be above'} chance (p = {p_value(p)}); "
        f"identification rank {number(run.node['rank'].item())}, where chance is 0.5."
    )


def _cautions(runs: Sequence[DecodedRun], attrs: Mapping[Any, Any]) -> Iterator[str]:
    scored = [run for run in runs if run.is_scored]
    if len(scored) < len(runs):
        yield "Without a reference nothing shows that a text is better than chance, however fluent."
    window = attrs["study"]["evaluation"]["window"]
    if short := sum(run.node.sizes["window"] < 2 * window for run in scored):
        yield (
            f"In {count(short, 'short run')} too few windows differ for p and rank to show much. "
            "Such runs are judged by which story they are identified as."
        )
    if len(scored) > 1:
        yield f"Each p is for one run, and is not corrected for the {len(scored)} that were tested."
    for subject, decoder in attrs["decoders"].items():
        if decoder["minutes"] < _ENOUGH_MINUTES and not (
            attrs["synthetic"] or decoder["reference"]
        ):
            yield f"{subject} has {decoder['minutes']:.0f} min of training; it takes hours."
