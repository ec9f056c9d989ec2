"""Tasks that make each person's decoder."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pftools.decoding.decoder_stages import converter_job, decoder_job
from pftools.decoding.saving import save_decoder
from pftools.decoding.settings import LanguageModel
from pftools.decoding.training import Listening
from pftools.encoding.features.language import Language
from pftools.language.hub import model_identity
from pftools.progress import Progress, silent
from pftools.store.output import RESULTS_NAME
from pftools.store.stages import Stored
from pftools_flows.decoding.people import Person
from pftools_flows.decoding.plan import DecodingPlan, shared_stories, training_stories
from pftools_flows.encoding.fitting import (
    Features,
    Model,
    extract_features,
    fit_model,
    read_responses,
)
from pftools_flows.run import Run, stage_task
from pftools_schema.manifest import MANIFEST_NAME

SPACE = "language"


def make_decoders(run: Run, plan: DecodingPlan) -> dict[str, Stored]:
    study = plan.study
    if study.decoder:
        return {name: adopt_decoder(run, person) for name, person in plan.people.items()}
    # A scan that cannot be read should stop the run before hours of features.
    people = {
        name: Listening(person.training, read_responses(run, person.training))
        for name, person in plan.people.items()
        if person.training
    }
    space = feature_space(run, study.language_model, plan.tuning_texts)
    features = extract_features(run, SPACE, space, training_stories(study, plan.people))
    if not study.converter:
        return {name: _train(run, plan, person, features) for name, person in people.items()}
    reference = people.pop(study.converter.reference)
    own = _train(run, plan, reference, features)
    converted = {
        name: fit_converter(run, plan, own, reference, one) for name, one in people.items()
    }
    return {reference.subject.name: own, **converted}


def feature_space(run: Run, options: LanguageModel, tuning_texts: list[str]) -> Language:
    """One model gives both the proposals and the features, so a tuned one gives both too."""
    if not options.finetune:
        return options.space()
    tuned = fine_tune_prior(run, options, tuning_texts)
    return options.space().model_copy(update={"model": str(tuned.location)})


@stage_task
def fine_tune_prior(run: Run, options: LanguageModel, texts: list[str]) -> Stored:
    tuning = options.finetune
    assert tuning
    settings = [options.context, tuning.model_dump(exclude={"corpus"})]
    inputs, device = [model_identity(options.model), texts, settings], run.settings.device
    stage = run.cache.stage("prior", 1, inputs, names=("model", "text", "settings"))

    def build(folder: Path, progress: Progress = silent) -> dict[str, Any]:
        from pftools.decoding.prior.tuning import tune_prior  # torch is slow to import

        how: Any = {
            "checkpoint": stage.scratch / "epoch.pt",
            "device": device,
            "progress": progress,
        }
        return {
            "perplexity": tune_prior(options.model, texts, options.context, tuning, folder, **how)
        }

    return run.on_device("Fine-tune the prior", (stage, build))


def _train(run: Run, plan: DecodingPlan, person: Listening, features: Features) -> Stored:
    subject = person.subject
    responses = [person.responses[each.story.name] for each in subject.train]
    fit = fit_model.with_options(task_run_name="fit the encoding model of {subject.name}")
    model = fit(run, subject, SPACE, {SPACE: features}, responses, plan.study.ridge)
    return fit_noise_and_word_rate(run, plan, person, model)


@stage_task
def fit_noise_and_word_rate(
    run: Run, plan: DecodingPlan, person: Listening, model: Model
) -> Stored:
    study, features = plan.study, model.features[SPACE]
    space, least = features.space, float(study.ridge.penalties.min())
    assert isinstance(space, Language)
    events = {story: own[space.layers[0]] for story, own in features.events.items()}
    job = decoder_job(
        run.cache, person, space, events, model.fit, least, study.training, plan.tuning_texts
    )
    return run.on_device(f"{person.subject.name}: noise and word rate", job)


@stage_task
def fit_converter(
    run: Run, plan: DecodingPlan, decoder: Stored, reference: Listening, person: Listening
) -> Stored:
    options = plan.study.converter
    assert options
    stories = shared_stories(plan.study, plan.people[person.subject.name], plan.people)
    shared = replace(person, responses={story: person.responses[story] for story in stories})
    job = converter_job(run.cache, decoder, reference, shared, options.voxels)
    return run.on_device(f"{person.subject.name}: converter to {options.reference}", job)


@stage_task
def adopt_decoder(run: Run, person: Person) -> Stored:
    """Copy a saved decoder into the cache, where the workers can reach it."""
    assert person.saved
    home, decoder = person.saved
    language = decoder.meaning.language
    inputs = [run.cache.file_digest(home / RESULTS_NAME / MANIFEST_NAME), language.model]
    stage = run.cache.stage("saved_decoder", 1, inputs)
    title = f"{person.name}: read the decoder"
    return run.stage(title, stage, lambda folder, _: save_decoder(folder, decoder, stage.root.name))
