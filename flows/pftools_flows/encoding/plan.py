"""Check an encoding study against its inputs, and say what a run would do."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from pftools.encoding.features.questions import Questions
from pftools.encoding.kernels.ridge import band_candidates
from pftools.encoding.kernels.significance import swapped_blocks
from pftools.encoding.questions.answering import Answering
from pftools.encoding.stories import Story, Subject
from pftools.inputs.problems import Problems, listing, suggest
from pftools.store.stages import Cache
from pftools_flows.encoding.study import EncodingStudy
from pftools_flows.study.checking import check_destinations, description


@dataclass(frozen=True, eq=False)
class EncodingPlan:
    study: EncodingStudy
    subjects: list[Subject]
    notes: list[str]

    @property
    def stories(self) -> dict[str, Story]:
        return {each.story.name: each.story for one in self.subjects for each in one.recordings}

    def answerings(self, cache: Cache) -> dict[str, Answering]:
        """Of each space of questions. A test story is nobody's training story."""
        training = sorted({each.story.name for one in self.subjects for each in one.train})
        return {
            name: Answering(space, self.stories, training, cache)
            for name, space in self.study.features.items()
            if isinstance(space, Questions)
        }


def plan_encoding(study: EncodingStudy) -> EncodingPlan:
    """Reports all problems at once. Computes nothing, starts nothing and writes nothing."""
    problems = Problems()
    subjects: list[Subject] = []
    _check_names(study, problems)
    study.statistics.check(problems)
    check_destinations(study, problems)
    with problems.catching("dataset"):
        subjects, notes = study.dataset.open()
    if recordings := [each for subject in subjects for each in subject.recordings]:
        for name, space in study.features.items():
            with problems.catching(f"features.{name}"):
                space.check(recordings)
    for subject in subjects:
        if study.ridge.fold_by == "story" and len(subject.train) < 2:
            problems.add(f"{subject.name} has one training story. Use `chunk`.", "ridge.fold_by")
    if len({len(study.ridge.delays_at(one.train[0].grid.tr)) for one in subjects}) > 1:
        for name, space in study.features.items():
            if isinstance(space, Questions) and space.select and space.select.across_subjects:
                problems.add(
                    "the subjects' TRs give them different numbers of delays. Set `ridge.delays`, "
                    "or `across_subjects: false`.",
                    f"features.{name}.select",
                )
    problems.raise_any(str(study.source))
    return EncodingPlan(study, subjects, [*notes, *_weak_comparisons(study, subjects[0])])


def describe_encoding(plan: EncodingPlan) -> str:
    study = plan.study
    sections = {
        "Subjects": [line for subject in plan.subjects for line in _subject(study, subject)],
        "Features": [f"{name}: {space.describe()}" for name, space in study.features.items()],
        "Questions": [
            f"{name}: {line}"
            for name, answering in plan.answerings(Cache(study.cache)).items()
            for line in _questions(answering)
        ],
        "Would run": list(_analyses(plan)),
        "Notes": plan.notes,
    }
    return description(study, sections)


def _check_names(study: EncodingStudy, problems: Problems) -> None:
    names = Counter(name.casefold() for name in (*study.features, *study.joint))
    if repeated := [name for name, count in names.items() if count > 1]:
        problems.add(f"two models are called {listing(repeated)}. Rename one.", "features")
    lists = {f"joint.{name}": (spaces, [*study.features]) for name, spaces in study.joint.items()}
    lists |= {
        f"comparisons.{at}": (pair, [*study.models])
        for at, pair in enumerate(study.comparisons or ())
    }
    for field, (listed, known) in lists.items():
        for name in listed:
            if name not in known:
                problems.add(f"{name!r} is not defined. {suggest(name, known)}", field)
            elif listed.count(name) > 1:
                problems.add(f"lists {name!r} twice. Keep one.", field)
    if len({frozenset(pair) for pair in study.pairs}) < len(study.pairs):
        problems.add("lists a pair twice. Keep one.", "comparisons")


def _weak_comparisons(study: EncodingStudy, subject: Subject) -> Iterator[str]:
    blocks = sum(swapped_blocks(each.grid.volumes, each.grid.tr) for each in subject.test)
    if study.pairs and 2.0 ** (1 - blocks) >= study.statistics.alpha:
        yield (
            f"The test stories make only {blocks} blocks, so no comparison can be significant. "
            "Test on more stories."
        )


def _subject(study: EncodingStudy, subject: Subject) -> Iterator[str]:
    tr, volumes = subject.train[0].grid.tr, sum(each.grid.volumes for each in subject.train)
    yield f"{subject.name}: {subject.space.size:,} voxels ({subject.space.kind}), TR {tr:g} s"
    yield (
        f"  training on {len(subject.train)} stories, {volumes:,} volumes, "
        f"{volumes * tr / 60:,.0f} min; delays of {listing(study.ridge.delays_at(tr))} volumes"
    )
    yield from (f"  {step}" for step in subject.steps)
    for each in subject.test:
        grid, repeats = each.grid, ", with repeats" if each.read_repeats else ""
        yield (
            f"  testing on {each.story.name}: {len(each.story.words):,} words, {grid.volumes} "
            f"volumes from {grid.first:g} to {grid.times[-1]:g} s{repeats}"
        )
    if subject.regions:
        sizes = (f"{name} ({flags.sum():,})" for name, flags in subject.regions.items())
        yield f"  regions: {listing(sizes)}"


def _questions(answering: Answering) -> Iterator[str]:
    space = answering.space
    if space.model:
        total, unasked = answering.prompts()
        yield (
            f"{unasked:,} prompts would go to {space.source.describe()}; {total - unasked:,} of "
            f"the {total:,} answers are stored already"
        )
    if answering.distils:
        spans = sum(map(len, answering.spans.values()))
        yield (
            f"{space.distillation.student} would learn from up to {space.distillation.spans:,} "
            f"spans of the training stories, and answer all {spans:,}"
        )
    if select := space.select:
        people = "for all subjects together" if select.across_subjects else "for each subject"
        limit = f" of at most {select.at_most}" if select.at_most else ""
        yield f"selection{limit} by {select.method.replace('_', ' ')}, {people}"


def _analyses(plan: EncodingPlan) -> Iterator[str]:
    study, penalties = plan.study, plan.study.ridge.penalties
    words = sum(len(story.words) for story in plan.stories.values())
    yield f"Features of {len(plan.stories)} stories, {words:,} words"
    yield (
        f"Ridge per space: {len(penalties)} penalties from {penalties.min():g} to "
        f"{penalties.max():g}, in up to {study.ridge.folds} folds"
    )
    for name, spaces in study.joint.items():
        candidates = len(band_candidates(len(spaces), study.ridge.candidates))
        yield f"Banded ridge for {name}: {' + '.join(spaces)}, with {candidates} weightings"
    if study.pairs:
        yield f"Comparisons: {listing(' vs '.join(pair) for pair in study.pairs)}"
    statistics = study.statistics
    yield (
        f"{statistics.permutations:,} permutations with seed {statistics.seed}, and up to "
        f"{statistics.max_permutations:,} where p is small"
    )
