"""One space's answers in the cache: the teacher's, the student, and a stage per story."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from pftools.encoding.feature_stages import read_events, write_events
from pftools.encoding.features.base import Events
from pftools.encoding.features.questions import Questions, without_gaps
from pftools.encoding.stories import Story
from pftools.errors import InputError
from pftools.language.hub import model_config, model_identity
from pftools.language.questions.answers import answer_all
from pftools.language.questions.ledger import Ledger
from pftools.language.questions.sampling import Sample, draw_sample
from pftools.language.questions.source import Source
from pftools.progress import Progress, silent
from pftools.store.stages import Cache, Job, Jobs, Stored, digest

_WORTH_DISTILLING = 2  # times as many spans as the sample holds


@dataclass(frozen=True, eq=False)
class Answering:
    space: Questions
    stories: Mapping[str, Story]
    training: Sequence[str]  # the only stories that a student learns from
    cache: Cache

    @cached_property
    def questions(self) -> list[str]:
        return self.space.asked()

    @cached_property
    def spans(self) -> dict[str, list[str]]:
        return {name: self.space.spans(story)[0] for name, story in sorted(self.stories.items())}

    @property
    def distils(self) -> bool:
        """Neither the machine nor the questions decide it, so neither changes what is asked."""
        if self.space.distil is not None or not self.space.model:
            return bool(self.space.distil)
        distinct = {span for own in self.spans.values() for span in own}
        return len(distinct) > _WORTH_DISTILLING * self.space.distillation.spans

    @property
    def has_teacher(self) -> bool:
        """Otherwise each story's answers are looked up, or come from a distilled model."""
        return bool(self.space.model) or self.distils

    def prompts(self) -> tuple[int, int]:
        """How many the answers take, and how many of those the cache lacks. No network."""
        texts = {text for own in self._teachers_texts().values() for text in own}
        total, source = len(texts) * len(self.questions), self.space.source
        if source.is_local_model and not model_config(source.model, download=False):
            return total, total
        unasked = ledger_of(self.cache, source).open_questions(texts, self.questions)
        return total, sum(map(len, unasked.values()))

    def teacher_job(self, device: str | None) -> Job:
        taught = {name: self.spans[name] for name in sorted(self.training)}
        texts = [taught, self.space.distillation.spans] if self.distils else self.spans
        inputs = [self.space.source.identity(self.cache.file_digest), self.questions, texts]
        names = "the answerer", "the questions", "the spans"
        stage = self.cache.stage("teacher", 1, inputs, names=names)
        return stage, partial(self._ask_teacher, device)

    def student_job(self, teacher: Stored, device: str | None) -> Job:
        settings = self.space.distillation
        inputs = [teacher, model_identity(settings.student), settings.model_dump()]
        stage = self.cache.stage("student", 1, inputs, names=("the answers", "the student", ""))
        return stage, partial(_train_student, self.space, teacher, stage.scratch, device)

    def story_jobs(
        self, teacher: Stored | None, student: Stored | None, device: str | None
    ) -> Jobs:
        space, jobs = self.space.asking(self.questions), {}
        for at, name in enumerate(self.spans):
            story = self.stories[name]
            if student:
                answer = partial(_of_student, student, space, story, device)
            elif teacher:
                answer = partial(_of_teacher, teacher, at, space.spans(story)[1])
            else:
                answer = partial(space.answers_to, story, device)
            inputs = [space.inputs(story, self.cache.file_digest), student]
            jobs[name] = (
                self.cache.stage("question-features", 1, inputs),
                partial(_write_story, answer),
            )
        return jobs

    def _teachers_texts(self) -> dict[str, list[str]]:
        if not self.distils:
            return self.spans
        table = self.space.table
        spans = {
            name: [span for span in self.spans[name] if not table or span in table]
            for name in self.training
        }
        if not any(spans.values()):
            raise InputError(f"{self.space.answers} has no span of any training story. Set `span`.")
        known = {name: own for name, own in spans.items() if own}
        return draw_sample(known, self.space.distillation.spans)._asdict()

    def _ask_teacher(self, device: str | None, folder: Path, progress: Progress = silent) -> None:
        groups, source = self._teachers_texts(), self.space.source
        if source.table:
            values = partial(answer_all, source.answerer())
        else:
            ledger = ledger_of(self.cache, source)
            texts = [text for own in groups.values() for text in own]
            ledger.complete(partial(source.answerer, device), texts, self.questions, progress)
            values = partial(ledger.values)
        for at, texts in enumerate(groups.values()):
            np.save(folder / f"{at}.npy", values(texts, self.questions))
        (folder / "asked.json").write_text(json.dumps([self.questions, groups]), encoding="utf-8")


def ledger_of(cache: Cache, source: Source) -> Ledger:
    return Ledger(cache.root / "answers" / digest(source.identity(cache.file_digest)))


def read_sample(teacher: Stored) -> tuple[Sample, list[str], np.ndarray]:
    """What a student was taught: the spans, the questions, and the (span, question) answers."""
    questions, groups = json.loads((teacher.folder / "asked.json").read_bytes())
    parts = [np.load(teacher.folder / f"{at}.npy") for at in range(len(groups))]
    answers = np.vstack([part.reshape(-1, len(questions)) for part in parts])
    return Sample(**groups), questions, answers


def read_answers(story: Stored) -> Events:
    """With NaN where there was no answer."""
    events = read_events(story)
    missing = np.load(story.folder / "missing.npy")
    return Events(np.where(missing, np.nan, events.values), events.times)


def through_student(space: Questions, folder: Path) -> Questions:
    """The same questions and spans, answered by the distilled model in `folder`."""
    kept = space.model_dump(include={"span", "components"})
    return Questions(distilled=folder, questions=space.asked(), **kept)


def _train_student(
    space: Questions,
    teacher: Stored,
    scratch: Path,
    device: str | None,
    folder: Path,
    progress: Progress = silent,
) -> dict[str, Any]:
    from pftools.language.questions.agreement import agreement
    from pftools.language.questions.distillation import distil  # torch is slow to import
    from pftools.language.questions.student import Student

    sample, questions, answers = read_sample(teacher)
    options: dict[str, Any] = {"checkpoint": scratch / "last-epoch.pt", "progress": progress}
    card = distil(sample, questions, answers, space.distillation, folder, device=device, **options)
    echoed = Student(folder, device).probabilities(sample.held_out)
    agreement(answers[len(sample.train) :], echoed).to_csv(folder / "agreement.csv", index=False)
    return {"epochs": card.epochs, "taught": len(sample.train), "held_out": len(sample.held_out)}


def _of_student(student: Stored, space: Questions, story: Story, device: str | None) -> Events:
    return through_student(space, student.folder).answers_to(story, device)


def _of_teacher(teacher: Stored, at: int, times: np.ndarray) -> Events:
    return Events(np.load(teacher.file(f"{at}.npy")), times)


def _write_story(answer: Callable[[], Events], folder: Path, progress: Progress = silent) -> None:
    answers = answer()
    write_events(Events(without_gaps(answers.values), answers.times), folder)
    np.save(folder / "missing.npy", np.isnan(answers.values))
    progress(1, 1)
