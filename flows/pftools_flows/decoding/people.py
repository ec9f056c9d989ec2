"""Whom a study decodes: people with training stories, or with a saved decoder."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from pftools.decoding.decoder import Decoder
from pftools.decoding.layouts import layout_of
from pftools.decoding.saving import load_decoder
from pftools.decoding.trials import Trial, open_matrix
from pftools.encoding.datasets.lebel import Lebel
from pftools.encoding.stories import Intake, Subject
from pftools.errors import InputError
from pftools.inputs.locations import is_folder, is_there, matching
from pftools.inputs.problems import listing, suggest
from pftools.inputs.scans.scan import Preparation
from pftools_flows.decoding.study import DecodingStudy


@dataclass(frozen=True, eq=False)
class Person:
    name: str
    tr: float
    size: int
    layout: str | None
    intake: Intake
    training: Subject | None = None  # which has no test stories
    saved: tuple[Path, Decoder] | None = None
    trials: list[Trial] = field(default_factory=list)


def saved_decoders(study: DecodingStudy) -> dict[str, tuple[Path, Decoder]]:
    """By subject, from one decoder's folder or from the output of a study."""
    assert study.decoder
    folders = [one / "decoder" for one in matching(study.decoder / "models")]
    model = study.language_model.model if "language_model" in study.model_fields_set else None
    loaded = {
        folder: load_decoder(folder, model)
        for folder in [*filter(is_folder, folders)] or [study.decoder]
    }
    return {decoder.subject: (folder, decoder) for folder, decoder in loaded.items()}


def people_with_decoders(study: DecodingStudy, notes: list[str]) -> list[Person]:
    """Their training data is not looked for."""
    saved, dataset, people = saved_decoders(study), study.dataset, []
    for name in (dataset and dataset.subjects) or saved:
        if name not in saved:
            raise InputError(f"{study.decoder} has no decoder of {name}. {suggest(name, saved)}")
        decoder = saved[name][1]
        facts = decoder.tr, decoder.size, decoder.layout, decoder.intake
        person = Person(name, *facts, saved=saved[name])
        if dataset and dataset.test_stories:
            own = dataset.list_stories().get(name, [])
            if absent := [story for story in dataset.test_stories if story not in own]:
                raise InputError(f"{name} has no responses to {absent[0]}. Check `test_stories`.")
            if told := _transcribed(study):
                subject = dataset.open_subject(name, [], told, notes, decoder.intake.volume)
                _require_preparation(subject, decoder.intake.preparation)
                _add_test_stories(person, subject)
            _add_untranscribed(person, study)
        people.append(person)
    return people


def people_to_train(study: DecodingStudy, notes: list[str]) -> list[Person]:
    """A converter's reference is among them, but has trials only if it is one of `subjects`."""
    assert study.dataset
    dataset, told = study.dataset, _transcribed(study)
    left_out = [*(dataset.exclude or ()), *(s for s in dataset.test_stories if s not in told)]
    subjects, more = dataset.model_copy(update={"test_stories": told, "exclude": left_out}).open()
    notes += more
    people = [_trainee(subject) for subject in subjects]
    for person, subject in zip(people, subjects, strict=True):
        _add_test_stories(person, subject)
        _add_untranscribed(person, study)
    if study.converter and study.converter.reference not in [one.name for one in people]:
        only = {"subjects": [study.converter.reference], "exclude": [*left_out, *told]}
        people += map(_trainee, dataset.model_copy(update=only | {"test_stories": []}).open()[0])
    return people


def _trainee(subject: Subject) -> Person:
    space, tr = subject.space, subject.train[0].grid.tr
    training = replace(subject, test=[])
    return Person(subject.name, tr, space.size, layout_of(space), subject.intake, training)


def _require_preparation(subject: Subject, trained: Preparation) -> None:
    for name, value in asdict(trained).items():
        if value != getattr(subject.intake.preparation, name):
            written = f"[{listing(value, 100)}]" if isinstance(value, tuple) else f"{value:g}"
            raise InputError(
                f"the decoder of {subject.name} was trained with `{name}: {written}`. Give "
                "`dataset` the same."
            )


def _add_test_stories(person: Person, subject: Subject) -> None:
    person.trials.extend(Trial(person.name, "heard", each, subject.space) for each in subject.test)


def _transcribed(study: DecodingStudy) -> list[str]:
    assert study.dataset
    stories = study.dataset.test_stories
    if not isinstance(study.dataset, Lebel):
        return stories
    heard = {story for own in study.dataset.list_stories().values() for story in own}
    return [one for one in stories if one not in heard or is_there(study.dataset.transcript(one))]


def _add_untranscribed(person: Person, study: DecodingStudy) -> None:
    if isinstance(dataset := study.dataset, Lebel):
        for story in sorted({*dataset.test_stories} - {*_transcribed(study)}):
            path, folder = dataset.responses(person.name, story), dataset.transcript(story).parent
            person.trials.append(open_matrix(person.name, story, path, folder, person.tr))
