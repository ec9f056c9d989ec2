"""Designs that no analysis could answer, found before anything is trained."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pftools.inputs.participants import Participant, name_key
from pftools.inputs.problems import Problems, listing, suggest
from pftools.inputs.ratings import MIN_RATED_SEGMENTS
from pftools_flows.perspective.study.model import PerspectiveStudy
from pftools_flows.perspective.study.variants import BASE_MODEL
from pftools_flows.study.checking import check_destinations

MIN_SELECTION_VOLUMES = 20


def check_settings(study: PerspectiveStudy, problems: Problems) -> None:
    """What the study file alone reveals."""
    _check_models(study, problems)
    _check_controls(study, problems)
    statistics = study.statistics
    statistics.check(problems)
    most = max(statistics.permutations, statistics.max_selection_permutations)
    if 1 / (1 + most) >= statistics.selection_q:
        problems.add(
            f"with {most}, no voxel can reach selection_q ({statistics.selection_q:g}). "
            f"Use at least {math.floor(1 / statistics.selection_q)}.",
            "statistics.max_selection_permutations",
        )
    check_destinations(study, problems)


def _check_model_name(study: PerspectiveStudy, model: str, field: str, problems: Problems) -> None:
    known = [*study.models.variants, BASE_MODEL]
    if model not in known:
        problems.add(f"{model!r} is not under models.variants. {suggest(model, known)}", field)


def _check_models(study: PerspectiveStudy, problems: Problems) -> None:
    for field, names in (("models.variants", study.models.variants), ("groups", study.groups)):
        if alike := _repeated([name_key(name) for name in names]):
            problems.add(f"names differ only in case or spacing: {alike}. Rename one.", field)
    for group, model in study.groups.items():
        _check_model_name(study, model, f"groups.{group}", problems)
    if not study.models.variants:
        return
    if len(study.groups) < 2:
        problems.add(
            "comparing fine-tuned models takes at least two groups. Give each group its model, "
            "as in `groups: {affair: cheat, paranoia: para}`, or remove models.variants.",
            "groups",
        )
    if shared := _repeated(list(study.groups.values())):
        problems.add(
            f"several groups have the model {shared}, which cannot tell them apart. "
            "Give each its own.",
            "groups",
        )


def _check_controls(study: PerspectiveStudy, problems: Problems) -> None:
    if study.controls and not study.models.variants:
        problems.add("there are no models.variants to compare. Add some, or remove it.", "controls")
        return
    for index, control in enumerate(study.controls):
        field, written = f"controls.{index}", f"[{listing(control)}]"
        for model in control:
            _check_model_name(study, model, field, problems)
        if len(study.groups) > 1 and len(control) != len(study.groups):
            problems.add(
                f"{written} must name one model for each of {listing(study.groups)}.", field
            )
        if _repeated(control):
            problems.add(f"{written} repeats a model. Give each group a different one.", field)
        if control in [list(study.groups.values()), *study.controls[:index]]:
            problems.add(f"{written} is already among the comparisons. Remove it.", field)


def _repeated(names: Sequence[str]) -> str:
    return listing(name for name, count in Counter(names).items() if count > 1)


def assign_models(
    study: PerspectiveStudy, participants: Sequence[Participant], problems: Problems
) -> dict[str, str]:
    """The model of every group of the participants."""
    sizes = Counter(participant.group for participant in participants)
    groups = dict(study.groups) or dict.fromkeys(sorted(sizes), BASE_MODEL)
    table = study.bold.source
    for group in groups:
        if not sizes[group]:
            problems.add(f"{table} has no such group. {suggest(group, sizes)}", f"groups.{group}")
    for group, size in sizes.items():
        members = listing((each.subject for each in participants if each.group == group), 5)
        if group not in groups:
            hint = suggest(group, groups, otherwise="Add it, or list them under `bold.exclude`.")
            problems.add(f"lacks the group {group!r} of {members} in {table}. {hint}", "groups")
        elif size == 1:
            problems.add(
                f"{table}: the group {group!r} has only {members}, and correlating subjects takes "
                "at least two. Check its spelling, or exclude that subject.",
                "bold",
            )
    return groups


def check_lengths(
    study: PerspectiveStudy, segments: pd.DataFrame, time: np.ndarray, problems: Problems
) -> None:
    """An adjusted R² needs two observations more than components, and ISC some volumes."""
    for count, what in ((len(segments), "segments"), (len(time), "volumes")):
        if study.models.most_components > count - 2:
            remedy = f"Use at most {count - 2}" if count >= 4 else "Check the story's times"
            problems.add(
                f"{study.models.most_components} is more than the story's {count} {what} allow. "
                f"{remedy}.",
                "models.components",
            )
    if study.story.ratings and study.models.variants and len(segments) < MIN_RATED_SEGMENTS:
        problems.add(f"takes at least {MIN_RATED_SEGMENTS} segments. Remove it.", "story.ratings")
    skip = study.statistics.selection_skip
    left = int(np.sum(time >= segments["onset"].min() + skip))
    if left < MIN_SELECTION_VOLUMES:
        problems.add(
            f"skipping {skip:g} s leaves {left} of the story's {len(time)} volumes, and selecting "
            f"voxels takes {MIN_SELECTION_VOLUMES}. Skip less, or check the story's times.",
            "statistics.selection_skip",
        )


def design_notes(study: PerspectiveStudy, participants: Sequence[Participant]) -> list[str]:
    """What is allowed, but unlikely to be meant."""
    if not study.models.variants:
        return ["The ratings are not used: they test two models."] if study.story.ratings else []
    notes = []
    compared = {*study.groups.values(), *(model for each in study.controls for model in each)}
    if idle := [variant for variant in study.models.variants if variant not in compared]:
        notes.append(f"No group or control uses the variant {listing(idle)}.")
    sizes = Counter(participant.group for participant in participants).values()
    labellings = math.factorial(sum(sizes)) // math.prod(map(math.factorial, sizes))
    if labellings <= 1 / study.statistics.alpha:
        notes.append(
            f"Groups this small can be relabelled in only {labellings} ways, too few for a test of "
            f"a group difference to show p < {study.statistics.alpha:g} except by sampling error."
        )
    return notes
