"""The methods text, written from the settings and results of what really ran."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from pftools.perspective.analyses import ANALYSES
from pftools.report.methods import METHODS, flatten_settings
from pftools.report.page import Block, Section
from pftools.report.perspective.reading import Results
from pftools.report.reading import labels
from pftools.report.wording import count, listing, percent

_TESTS = {
    **{node: analysis.method for node, analysis in ANALYSES.items()},
    "ratings": (
        "The models' distance was correlated with the raters' mean z-score, and tested against "
        "phase surrogates of the ratings, after log duration and segment index were regressed "
        "out of both."
    ),
    "advantage": (
        "The study's models were tested against each control's by the difference of the two pairs' "
        "correlations, under the same nulls. For the contrast, the listeners' R² difference for "
        "the study less that for the control was tested by its two-sample t against shuffled "
        "labels, and in the groups' means against phase surrogates that both means share; the "
        "larger p is given."
    ),
}


def methods_section(results: Results) -> Iterator[Section]:
    paragraphs = {
        "Data and selection": _selection,
        "Language models": _models,
        "Analyses": _analyses,
        "Inference": _inference,
    }
    texts = {heading: " ".join(write(results)) for heading, write in paragraphs.items()}
    blocks = [Block(heading, text=text) for heading, text in texts.items() if text]
    yield Section(METHODS, blocks=blocks)


def _selection(results: Results) -> Iterator[str]:
    settings, unit = results.statistics, results.unit
    groups = listing(f"{size} {group}" for group, size in results.group_sizes.items())
    if results.tree.attrs["synthetic"]:
        yield "The data are synthetic."
    yield (
        "The analysis follows Tikochinski et al. "
        f"It covers {count(sum(results.group_sizes.values()), 'listener')} ({groups}) and "
        f"{count(results.space.size, unit)}, each detrended and z-scored over the story."
    )
    yield from results.tree.attrs.get("preparation", [])
    if isinstance(lag := results.study.get("bold", {}).get("lag"), int | float):
        yield f"A haemodynamic lag of {lag:g} s was removed."
    skip = settings["selection_skip"]
    yield (
        "Leave-one-out inter-subject correlation (ISC; Hasson et al., 2004) was computed in each "
        "group" + (f", without the story's first {skip:g} s." if skip else ".")
    )
    drawn = results.selection_permutations
    yield (
        "The mean pairwise correlation, after dividing each series by its running amplitude, "
        "was tested against "
        f"{'up to ' if drawn > settings['permutations'] else ''}{drawn:,} phase surrogates of "
        f"every listener, and {unit}s with a false discovery rate of q < "
        f"{settings['selection_q']:g} (Benjamini and Hochberg, 1995) in "
        f"every group were selected ({results.selected.sum():,})."
    )


def _models(results: Results) -> Iterator[str]:
    if "group_encoding" not in results:  # the run stopped before it used them
        return
    models = results.study["models"]
    if "finetuning" in results:
        yield (
            f"The model {models['base']} was fine-tuned as a binary document classifier, once "
            f"for each of {listing(labels(results['finetuning']['task']))}. The epoch with the "
            "best development accuracy was kept, and the classifier's head dropped."
        )
        yield from _training(results)
    elif not models.get("variants"):
        yield f"The model {models['base']} was used without fine-tuning."
    if own := [name for name, each in models.get("variants", {}).items() if each.get("model")]:
        yield f"{listing(own)} had been fine-tuned beforehand."
    yield (
        f"Each of the story's {count(results['story'].sizes['segment'], 'segment')} was embedded "
        "in the context of its neighbours, as the mean of the last layer over its own tokens. "
        f"PCA reduced the embeddings to {count(models['components'], 'component')}, in one basis "
        "for the models being compared."
    )
    kept = np.concatenate(
        [
            results[node]["variance_kept"].values
            for node in ("group_encoding", "classification")
            if node in results
        ]
    )
    if np.isfinite(kept).any():
        span = dict.fromkeys([percent(np.nanmin(kept)), percent(np.nanmax(kept))])
        yield f"The components kept {' to '.join(span)} of the variance."


def _training(results: Results) -> Iterator[str]:
    def phrase(settings: Mapping[str, Any]) -> str:
        return ", ".join(
            f"{name.replace('_', ' ')} {value}" for name, value in flatten_settings(settings)
        )

    models = results.study["models"]
    training = models.get("training", {})
    if "search" in results:
        trials = results.frame("search", "trial")
        searched = [name for name in training if name in trials]
        training = {name: value for name, value in training.items() if name not in searched}
        for row in trials[trials["chosen"]].to_dict("records"):
            tried = count((trials["variant"] == row["variant"]).sum(), "trial")
            chosen = phrase({name: row[name] for name in searched})
            yield f"For {row['variant']}, development accuracy in {tried} chose {chosen}."
    if training:
        yield f"The training settings were: {phrase(training)}."
    if models.get("seeds", 1) > 1:
        yield f"Each variant was trained with {models['seeds']} seeds; the maps are the first's."


def _analyses(results: Results) -> Iterator[str]:
    ran = {each.node for each in results.maps if each.analysed}
    if ran:
        yield (
            "A segment's response is the mean of the volumes, weighted by their overlap with it; "
            "surrogates of the response were drawn on volumes."
        )
    ran |= {"ratings"} if "ratings" in results else set()
    ran |= {"advantage" for each in results.advantages if each.analysed}
    yield from (text for node, text in _TESTS.items() if node in ran)


def _inference(results: Results) -> Iterator[str]:
    settings, ran = results.statistics, any(each.analysed for each in results.maps)
    if ran or "ratings" in results:
        yield (
            f"Tests were one-sided at p < {results.alpha:g}, with "
            f"{count(settings['permutations'], 'permutation')} (seed {settings['seed']}) and "
            "p = (1 + the number of null values at least as large) / (1 + permutations) "
            "(Phipson and Smyth, 2010)."
        )
    if ran:
        yield (
            "Within each map the family-wise error was controlled by each permutation's maximum "
            f"over the selected {results.unit}s (Nichols and Hayasaka, 2003); there is no "
            "correction across maps."
        )
    if ran and not results.has_regions:
        yield (
            f"Significant {results.unit}s that share a face or a mesh edge form a cluster, "
            f"and clusters under {results.smallest_cluster} were dropped."
        )
