"""Check a decoding study against its inputs."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from pftools.decoding.corpus import in_style_of, read_corpus
from pftools.decoding.decoder import check_voxels
from pftools.decoding.layouts import layout_of
from pftools.decoding.settings import EvaluationOptions
from pftools.decoding.training import rate_regions
from pftools.decoding.trials import Trial, check_tr
from pftools.decoding.vocabulary import count_words
from pftools.encoding.datasets.checks import MIN_TRAINING_VOLUMES
from pftools.encoding.stories import Story
from pftools.errors import InputError
from pftools.extras import require
from pftools.inputs.locations import identity, lies_within
from pftools.inputs.problems import Problems, listing, suggest
from pftools.inputs.words.overlap import is_given_away, phrases_of
from pftools.language.hub import check_model, is_causal, is_encoder, model_config, model_depth
from pftools.spaces import VolumeSpace
from pftools_flows.decoding.people import Person, people_to_train, people_with_decoders
from pftools_flows.decoding.study import DecodingStudy
from pftools_flows.study.checking import check_destinations

_NODE_NAME = re.compile(r"[^\W_][^/\\\x00-\x1f]{0,127}")


@dataclass(frozen=True, eq=False)
class DecodingPlan:
    study: DecodingStudy
    people: dict[str, Person]
    tuning_texts: list[str]
    notes: list[str]

    @property
    def trials(self) -> list[Trial]:
        return [trial for person in self.people.values() for trial in person.trials]


def plan_decoding(study: DecodingStudy) -> DecodingPlan:
    """Reports all problems at once. Computes nothing, starts nothing and writes nothing."""
    problems, notes, people, corpus = Problems(), list[str](), dict[str, Person](), list[str]()
    _check_settings(study, problems)
    problems.raise_any(str(study.source))
    with problems.catching("decoder" if study.decoder else "dataset"):
        found = (people_with_decoders if study.decoder else people_to_train)(study, notes)
        people = {person.name: person for person in found}
    if (tuning := study.language_model.finetune) and tuning.corpus:
        with problems.catching("language_model.finetune.corpus"):
            corpus = read_corpus(tuning.corpus)
    problems.raise_any(str(study.source))

    _add_runs(study, people, problems)
    transcripts = [story.text for story in training_stories(study, people).values()]
    tuning_texts = (in_style_of(transcripts, corpus) or transcripts) if tuning else []
    for person in people.values():
        with problems.catching(person.name):
            _check_training(study, person, people)
        _check_trials(study, person, people, tuning_texts, problems)
        notes += _region_notes(person)
    problems.raise_any(str(study.source))
    # The datasets' notes on maps are for encoding studies; this one draws none.
    return DecodingPlan(study, people, tuning_texts, [note for note in notes if "maps" not in note])


def training_stories(study: DecodingStudy, people: dict[str, Person]) -> dict[str, Story]:
    """Those whose words are read. A person who is converted needs only responses."""
    readers = [people[study.converter.reference]] if study.converter else people.values()
    heard = (each.story for one in readers if one.training for each in one.training.train)
    return {story.name: story for story in heard}


def shared_stories(study: DecodingStudy, person: Person, people: dict[str, Person]) -> list[str]:
    """Those on which a converter is fitted: both people heard them, in the same volumes."""
    assert study.converter
    one, reference = person.training, people[study.converter.reference].training
    assert one
    assert reference
    grids = {each.story.name: each.grid for each in reference.train}
    shared = [each.story.name for each in one.train if grids.get(each.story.name) == each.grid]
    if absent := [story for story in study.converter.stories or () if story not in shared]:
        raise InputError(
            f"{listing(absent)} is not a training story with the same volumes in {reference.name}. "
            "Check `converter.stories`."
        )
    shared = [story for story in shared if story in (study.converter.stories or shared)]
    if sum(grids[story].volumes for story in shared) < MIN_TRAINING_VOLUMES:
        raise InputError(
            f"a converter needs {MIN_TRAINING_VOLUMES} volumes of stories that {reference.name} "
            "heard too, with the same timing. Add stories."
        )
    return shared


def require_libraries() -> None:
    for module in ("nltk", "jiwer", "bert_score"):
        require(module, "decoding")


def _check_settings(study: DecodingStudy, problems: Problems) -> None:
    with problems.catching():
        require_libraries()
    check_destinations(study, problems)
    with problems.catching("language_model"):
        study.language_model.space(download=False).check([])
        if is_encoder(model_config(study.language_model.model, download=False)):
            raise InputError("reads later words. Use a causal model such as openai-community/gpt2.")
    with problems.catching("evaluation.bertscore_model"):
        _check_bertscore(study.evaluation)
    for name in ("embedding_model", "bertscore_model"):
        with problems.catching(f"evaluation.{name}"):
            if model := getattr(study.evaluation, name):
                check_model(model)
    if not (study.dataset or study.decoder):
        problems.add("is missing. Give training stories, or a saved `decoder`.", "dataset")
    elif not (study.runs or study.experiments or (study.dataset and study.dataset.test_stories)):
        problems.add("there is nothing to decode. Add `dataset.test_stories`, or `runs`.")
    if study.decoder:
        set_here = {f"language_model.{name}" for name in study.language_model.model_fields_set}
        set_here |= study.model_fields_set & {"ridge", "training", "converter"}
        for name in sorted(set_here - {"language_model.model"}):
            problems.add("cannot change a saved decoder. Remove it, or `decoder`.", name)
        if lies_within(study.decoder, study.output):
            problems.add("holds the saved decoder, and would be replaced. Name another.", "output")


def _check_bertscore(options: EvaluationOptions) -> None:
    config = model_config(model, download=False) if (model := options.bertscore_model) else {}
    if is_causal(config):
        raise InputError("is a causal model, which bert-score cannot read. Name an encoder.")
    if (depth := model_depth(config)) and (options.bertscore_layer or 0) > depth:
        raise InputError(f"has {depth} layers. Lower `bertscore_layer`.")


def _add_runs(study: DecodingStudy, people: dict[str, Person], problems: Problems) -> None:
    for at, run in enumerate(study.runs):
        with problems.catching(f"runs.{at}"):
            if run.subject not in people:
                raise InputError(f"{run.subject} has no decoder. {suggest(run.subject, people)}")
            person = people[run.subject]
            person.trials.append(run.placed_like(study.dataset).open(person.tr, person.intake))
    for name in (study.dataset and study.dataset.subjects) or people:
        with problems.catching("experiments"):
            if study.experiments:
                people[name].trials.extend(study.experiments.open(name, people[name].tr))


def _check_training(study: DecodingStudy, person: Person, people: dict[str, Person]) -> None:
    if not person.training:
        return
    if study.converter and person.name != study.converter.reference:
        shared_stories(study, person, people)
        return
    if study.ridge.fold_by == "story" and len(person.training.train) < 2:
        raise InputError("there is one training story. Set `ridge.fold_by` to chunk.")
    texts = (each.story.words["word"] for each in person.training.train)
    count_words(texts, study.training.min_count)


def _check_trials(
    study: DecodingStudy,
    person: Person,
    people: dict[str, Person],
    tuning_texts: list[str],
    problems: Problems,
) -> None:
    teachers = [person, *([people[study.converter.reference]] if study.converter else [])]
    heard = [each for one in teachers if one.training for each in one.training.train]
    files = {identity(file): each.story.name for each in heard for file in each.files}
    known = phrases_of({*tuning_texts, *(each.story.text for each in heard)})
    if person.saved:
        known = person.saved[1].familiarity.phrases
    names = Counter(trial.name.casefold() for trial in person.trials)
    for trial in person.trials:
        with problems.catching():
            name, space = trial.title, trial.space
            if names[trial.name.casefold()] > 1 or not _NODE_NAME.fullmatch(trial.name):
                raise InputError(f"{name}: give each run a `name` of its own, without slashes.")
            check_voxels(
                name, space.size, layout_of(space), person.name, person.size, person.layout
            )
            if isinstance(space, VolumeSpace) and not person.layout:
                raise InputError(
                    f"{name} is an image, but the decoder of {person.name} was trained on columns "
                    "whose places are unknown. Give a matrix with the same columns."
                )
            check_tr(name, trial.recording.grid.tr, person.tr)
            story = files.get(identity(trial.recording.files[0]))
            if story or is_given_away(phrases_of([trial.recording.story.text]), known):
                source = f"training, as {story}" if story else "training or in the prior's corpus"
                raise InputError(
                    f"{name} was in {source}, so its text would prove nothing. Decode another "
                    "run, or train without it."
                )


def _region_notes(person: Person) -> Iterator[str]:
    """The `dataset` may be an encoding study's too, so its other regions are no mistake."""
    if not person.training:
        return
    used = rate_regions(person.training)
    if idle := [name for name in person.training.regions if name.casefold() not in used]:
        yield (
            f"Decoding ignores the regions {listing(idle)} of {person.name}. Those named "
            "`auditory` and `speech` tell when words come."
        )
