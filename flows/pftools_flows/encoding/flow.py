"""The encoding study: a ridge model per person, feature space and voxel (LeBel et al., 2023)."""

from collections.abc import Mapping, Sequence

from pftools.encoding.stories import Recording, Subject
from pftools.store.stages import Stored
from pftools_flows.encoding.fitting import (
    Features,
    Model,
    extract_features,
    fit_model,
    read_responses,
)
from pftools_flows.encoding.publishing import publish_encoding
from pftools_flows.encoding.questions import prepare_questions
from pftools_flows.encoding.scores import score_subject
from pftools_flows.encoding.study import EncodingStudy
from pftools_flows.run import Run, planned, study_flow


@study_flow("encoding-study")
def encoding_study(study_file: str) -> str:
    """Run or resume the study in a file, and return its output folder."""
    plan = planned(study_file, "encoding")
    study = plan.study
    with Run(study) as run:
        # A scan that cannot be read should stop the run before hours of features.
        responses = {subject.name: read_responses(run, subject) for subject in plan.subjects}
        training = {one.name: _of(one.train, responses[one.name]) for one in plan.subjects}
        test = {one.name: _of(one.test, responses[one.name]) for one in plan.subjects}
        questions = {
            name: prepare_questions(run, plan, name, answering, training, test)
            for name, answering in plan.answerings(run.cache).items()
        }
        extract = extract_features.with_options(task_run_name="features of {name}")
        features = {
            name: extract(run, name, space, plan.stories)
            for name, space in study.features.items()
            if name not in questions
        }

        models, scores = {}, {}
        for subject in plan.subjects:
            one = subject.name
            own = features | {name: asked.features(one) for name, asked in questions.items()}
            models[one] = fit_models(run, study, subject, own, training[one])
            scores[one] = score_subject(run, study, subject, models[one], test[one])

        publish_encoding(run, plan, models, scores, questions)
    return str(study.output)


def fit_models(
    run: Run,
    study: EncodingStudy,
    subject: Subject,
    features: Mapping[str, Features],
    training: list[Stored],
) -> dict[str, Model]:
    """Each space alone, and then the joint models, at the layers that the spaces chose alone."""
    fit = fit_model.with_options(task_run_name="fit {name} to {subject.name}")
    models, chosen = {}, dict(features)
    for name, spaces in study.models.items():
        bands = {space: chosen[space] for space in spaces}
        models[name] = fit(run, subject, name, bands, training, study.ridge)
        chosen |= models[name].features
    return models


def _of(recordings: Sequence[Recording], responses: Mapping[str, Stored]) -> list[Stored]:
    return [responses[each.story.name] for each in recordings]
