"""Say what a decoding study would do."""

from collections.abc import Iterator

from pftools_flows.decoding.people import Person
from pftools_flows.decoding.plan import DecodingPlan, shared_stories
from pftools_flows.study.checking import description


def describe_decoding(plan: DecodingPlan) -> str:
    study = plan.study
    sections = {
        "Subjects": [line for person in plan.people.values() for line in _person(plan, person)],
        "Would run": list(_steps(plan)),
        "Notes": plan.notes,
    }
    return description(study, sections)


def _person(plan: DecodingPlan, person: Person) -> Iterator[str]:
    yield f"{person.name}: {person.size:,} voxels, TR {person.tr:g} s"
    converter = plan.study.converter
    if person.saved:
        yield f"  with the decoder in {person.saved[0]}"
    elif converter and person.name != converter.reference:
        stories = shared_stories(plan.study, person, plan.people)
        yield f"  converted to {converter.reference} on {len(stories)} shared stories"
    elif person.training:
        minutes = sum(each.grid.volumes for each in person.training.train) * person.tr / 60
        yield f"  training on {len(person.training.train)} stories, {minutes:,.0f} min"
    yield from (f"  {step}" for step in (person.training.steps if person.training else ()))
    for trial in person.trials:
        grid = trial.recording.grid
        told = f"{len(trial.reference.words):,} words" if trial.reference else "no text"
        yield (
            f"  decoding {trial.name} ({trial.task}): {grid.volumes} volumes from {grid.first:g} "
            f"to {grid.times[-1]:g} s, with {told} to score against"
        )


def _steps(plan: DecodingPlan) -> Iterator[str]:
    study = plan.study
    if plan.tuning_texts:
        words = sum(text.count(" ") + 1 for text in plan.tuning_texts)
        yield f"Fine-tuning of {study.language_model.model} on {words:,} words"
    if not study.decoder:
        language = study.language_model
        layer = "two thirds of the way up" if language.layer is None else f"layer {language.layer}"
        yield f"Ridge on {language.model} ({layer}), after up to {language.context} words"
        yield f"Noise of the best {study.training.voxels:,} voxels at most, and the word rate"
    seconds = sum(one.recording.grid.volumes * one.recording.grid.tr for one in plan.trials)
    yield f"A search with a beam of {study.search.beam} through {seconds / 60:,.1f} min"
    if any(trial.reference for trial in plan.trials):
        nulls, beam = study.evaluation.nulls, study.evaluation.null_search(study.search).beam
        yield f"{nulls} null sequences per run, with a beam of {beam}"
        yield f"Scores in windows of {study.evaluation.window:g} s, and p from circular shifts"
