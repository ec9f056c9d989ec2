"""Tasks that answer a space's questions, select among them, and trace what their number buys."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pftools.encoding.features.base import loaded
from pftools.encoding.questions.answering import Answering
from pftools.encoding.questions.published import Answered
from pftools.encoding.questions.selection import Selected
from pftools.encoding.questions.selection_stages import (
    StoredListener,
    components_job,
    read_selected,
    selection_job,
)
from pftools.encoding.responses import JoinedSeries
from pftools.encoding.scoring import score_predictions
from pftools.encoding.settings import RidgeSettings, Selection
from pftools.encoding.stories import Subject
from pftools.progress import Progress
from pftools.store.stages import Stored
from pftools_flows.encoding.fitting import Features, fit_ridge, make_design
from pftools_flows.encoding.plan import EncodingPlan
from pftools_flows.run import Run, stage_task


@dataclass(frozen=True)
class QuestionModels:
    """A space's answers and, by subject, what selection made of them."""

    answered: Answered
    selected: dict[str, Selected]
    curves: dict[str, dict[int, float]]

    def features(self, subject: str) -> Features:
        selected = self.selected.get(subject)
        return features_of(self.answered, selected.first() if selected else None)


def prepare_questions(
    run: Run,
    plan: EncodingPlan,
    name: str,
    answering: Answering,
    training: Mapping[str, list[Stored]],
    test: Mapping[str, list[Stored]],
) -> QuestionModels:
    answered, selected, curves = answer_questions(run, name, answering), {}, {}
    if settings := answering.space.select:
        selected = select_questions(run, plan, name, answered, settings, training)
        for subject in plan.subjects if settings.curve else ():
            responses, own = (training[subject.name], test[subject.name]), selected[subject.name]
            curves[subject.name] = trace_curve(
                run, subject, name, answered, own, responses, plan.study.ridge
            )
    return QuestionModels(answered, selected, curves)


@stage_task
def answer_questions(run: Run, name: str, answering: Answering) -> Answered:
    device, space = run.settings.device, answering.space
    teacher = student = None
    if answering.has_teacher:
        title, job = f"{name}: answers of {space.source.describe()}", answering.teacher_job(device)
        if space.source.is_local_model:
            teacher = run.on_device(title, job)
        else:  # here, so that an endpoint's key need not reach any worker
            teacher = run.stage(title, *job)
        if answering.distils:
            job = answering.student_job(teacher, device)
            student = run.on_device(f"{name}: distillation", job)
    build = run.on_devices if student or space.distilled else run.stages
    try:
        stories = build(f"Features: {name}", answering.story_jobs(teacher, student, device))
    finally:
        loaded.cache_clear()
    return Answered(answering, teacher, student, stories)


def features_of(answered: Answered, units: list[int] | None = None) -> Features:
    """Of all questions, or of some."""
    space, questions = answered.answering.space, answered.answering.questions
    kept = questions if units is None else [questions[unit] for unit in units]
    events = {story: {0: stored} for story, stored in answered.stories.items()}
    return Features(space.asking(kept), events, None if kept == questions else units)


@stage_task
def select_questions(
    run: Run,
    plan: EncodingPlan,
    name: str,
    answered: Answered,
    settings: Selection,
    training: Mapping[str, list[Stored]],
) -> dict[str, Selected]:
    """For each subject."""
    jobs = {
        one: components_job(run.cache, own, settings.components) for one, own in training.items()
    }
    components = run.stages(f"{name}: components of the responses", jobs)
    band = replace(features_of(answered).band(), components=None)
    listeners = {
        subject.name: StoredListener(
            make_design(run, subject, f"{subject.name}: all of {name}", [band], plan.study.ridge),
            components[subject.name],
            {each.story.name: each.grid.volumes for each in subject.train},
        )
        for subject in plan.subjects
    }
    groups = [list(listeners)] if settings.across_subjects else [[one] for one in listeners]
    seed = plan.study.statistics.seed
    jobs = {
        group[0]: selection_job(run.cache, [listeners[one] for one in group], settings, seed)
        for group in groups
    }
    found = run.stages(f"{name}: selection", jobs)
    return {one: read_selected(found[group[0]]) for group in groups for one in group}


@stage_task
def trace_curve(
    run: Run,
    subject: Subject,
    name: str,
    answered: Answered,
    selected: Selected,
    responses: tuple[list[Stored], Sequence[Stored]],
    ridge: RidgeSettings,
) -> dict[int, float]:
    """Mean test r by the number of questions. It comes after the choice, and has no say in it."""
    (training, test), everything = responses, len(selected.order)
    fits = {}
    for count in sorted(
        {*(2**n for n in range(everything.bit_length())), selected.count, everything}
    ):
        features = {name: features_of(answered, selected.first(count))}
        title = f"{subject.name}: best {count} of {name}"
        fits[str(count)] = fit_ridge(run, subject, title, features, training, ridge, True)
    volumes = {each.story.name: each.grid.volumes for each in subject.test}

    def build(folder: Path, progress: Progress) -> dict[str, Any]:
        predictions = {count: fit["predicted"] for count, fit in fits.items()}
        series = JoinedSeries.of(test), predictions, volumes
        r = score_predictions(
            *series, permutations=1, max_permutations=1, execution=run.fanned_out(progress)
        )["r"]
        return dict(zip(fits, np.nanmean(r.values, axis=1).tolist(), strict=True))

    inputs = [test, {count: fit.blocks for count, fit in fits.items()}]
    curve = run.stage(
        f"{subject.name}: curve of {name}", run.cache.stage("curve", 1, inputs), build
    )
    return {int(count): r for count, r in curve.info.items()}
