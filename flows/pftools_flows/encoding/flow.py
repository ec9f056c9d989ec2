"""The encoding study: a ridge model per person, feature space and voxel (LeBel et al., 2023)."""

from collections.abc import Mapping

from prefect import get_run_logger

from pftools.encoding.stories import Subject
from pftools.store.stages import Stored
from pftools_flows.encoding.fitting import (
    Features,
    Model,
    extract_features,
    fit_model,
    read_responses,
)
from pftools_flows.encoding.plan import plan_encoding
from pftools_flows.encoding.publishing import publish_encoding
from pftools_flows.encoding.scores import score_subject
from pftools_flows.encoding.study import EncodingStudy
from pftools_flows.run import Run, study_flow
from pftools_flows.study import load_study


@study_flow("encoding-study")
def encoding_study(study_file: str) -> str:
    """Run or resume the study in a file, and return its output folder."""
    plan = plan_encoding(load_study(study_file, "encoding"))
    study = plan.study
    for note in plan.notes:
        get_run_logger().warning("%s", note)
    with Run(study) as run:
        # A scan that cannot be read should stop the run before hours of features.
        responses = {subject.name: read_responses(run, subject) for subject in plan.subjects}
        extract = extract_features.with_options(task_run_name="features of {name}")
        features = {
            name: extract(run, name, space, plan.stories) for name, space in study.features.items()
        }

        models, scores = {}, {}
        for subject in plan.subjects:
            training, test = (
                [responses[subject.name][each.story.name] for each in part]
                for part in (subject.train, subject.test)
            )
            models[subject.name] = fit_models(run, study, subject, features, training)
            scores[subject.name] = score_subject(run, study, subject, models[subject.name], test)

        publish_encoding(run, plan, models, scores)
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
