"""A language model's answers to yes/no questions about the last few words."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from pftools.encoding.features.base import Events, FeatureSpace, FileDigest, loaded, spoken
from pftools.encoding.settings import Selection
from pftools.encoding.stories import Recording, Story
from pftools.errors import InputError
from pftools.inputs.fields import UserPath, folder_of
from pftools.inputs.files import local_folder, resolve_model, resolve_path
from pftools.inputs.locations import as_path
from pftools.inputs.options import Name, Names
from pftools.inputs.problems import Problems, suggest
from pftools.inputs.words.segmenting import join_clitics
from pftools.language.hub import check_model, model_folder, model_identity
from pftools.language.questions import bank
from pftools.language.questions.answers import answer_all
from pftools.language.questions.sampling import spans_of
from pftools.language.questions.settings import DistillationSettings, EndpointSettings, Prompt
from pftools.language.questions.source import Source
from pftools.language.questions.student_card import read_card, student_identity
from pftools.language.questions.table import AnswerTable, read_answer_table

_BANKS = ("compact", "all")


def _bank_file_or_list(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, str) and value.strip().endswith("?"):
        return [value]
    if isinstance(value, str | Path):
        return value if value in _BANKS else str(resolve_path(value, folder_of(info)))
    if value and isinstance(value, list) and all(isinstance(each, str) for each in value):
        return list(dict.fromkeys(value))
    if value is None:
        return None
    raise ValueError("must be compact, all, a file, or a list of questions in quotation marks")


def _switched(value: Any) -> Any:
    """`true` takes the section's defaults."""
    if isinstance(value, bool) or value in ("true", "false"):
        return {} if value in (True, "true") else None
    return value


class Questions(FeatureSpace):
    type: Literal["questions"] = "questions"
    endpoint: EndpointSettings | None = None
    """An OpenAI-compatible server: its address, or the options below"""
    model: Name | None = None
    """A Hugging Face name or folder or, with `endpoint`, the name that the server knows. Give this,
    `answers` or `distilled`."""
    answers: UserPath | None = None
    """A [table of answers](questions.md#a-table)"""
    distilled: UserPath | None = None
    """An earlier study's `OUTPUT/answers/SPACE/student`. Give its `span` too."""
    questions: Annotated[list[str] | str | None, BeforeValidator(_bank_file_or_list)] = None
    """`compact` (35), `all` (200), a list, or a [file](questions.md#questions). By default
    `compact`, or all that a table or a distilled model has."""
    themes: Names | None = None
    """Only these themes of the built-in bank. Without `questions`, all their questions."""
    span: int = Field(10, ge=1, le=200)
    """Words in each span"""
    prompt: Prompt | None = None
    """Text that holds `{text}` and `{question}`; the default goes [by
    model](questions.md#answerers)"""
    distil: bool | None = None
    """`true` or `false`; by default, if a model would be asked about more than twice
    `distillation.spans`"""
    distillation: DistillationSettings = DistillationSettings()
    """How the student learns"""
    select: Annotated[Selection | None, BeforeValidator(_switched)] = None
    """`stability`, `elastic_net`, or the options below. Without it all questions stay."""

    @field_validator("model")
    @classmethod
    def _find_model(cls, model: str | None, info: ValidationInfo) -> str | None:
        is_local = model and not info.data.get("endpoint")
        return resolve_model(str(model), folder_of(info)) if is_local else model

    @field_validator("distillation")
    @classmethod
    def _find_student(cls, given: DistillationSettings, info: ValidationInfo) -> Any:
        student = resolve_model(given.student, folder_of(info))
        return given.model_copy(update={"student": student})

    @model_validator(mode="after")
    def _one_answerer(self) -> Self:
        if [self.model, self.answers, self.distilled].count(None) != 2:
            raise ValueError("needs exactly one of `model`, `answers` and `distilled`")
        if not self.model and (self.endpoint or self.prompt):
            raise ValueError("`endpoint` and `prompt` go with a `model`. Remove them")
        if self.distilled and self.distil:
            raise ValueError("a distilled model is not distilled again. Remove `distil`")
        if self.themes and not (self.questions in _BANKS or (self.model and not self.questions)):
            raise ValueError("`themes` choose from the built-in bank. Remove them or `questions`")
        return self

    @property
    def source(self) -> Source:
        return Source(self.model or "", self.endpoint, self.answers, self.prompt)

    @property
    def table(self) -> AnswerTable | None:
        return read_answer_table(self.answers) if self.answers else None

    @property
    def is_by_volume(self) -> bool:
        return bool((table := self.table) and table.volumes)

    def asked(self) -> list[str]:
        """The questions, in the order of the units."""
        if isinstance(self.questions, list):
            # A table's headers need not look like questions.
            return bank.checked(self.questions, "`questions`") if self.model else self.questions
        if self.questions and self.questions not in _BANKS:
            return bank.read_questions(as_path(self.questions))
        if not self.questions and (offered := self._offered()):
            return offered
        is_compact = self.questions == "compact" or not (self.questions or self.themes)
        return bank.built_in(is_compact, self.themes)

    def asking(self, questions: Sequence[str]) -> Self:
        return self.model_copy(update={"questions": list(questions), "themes": None})

    def spans(self, story: Story) -> tuple[list[str], np.ndarray]:
        """Each word's span, and its time."""
        joined = Story(story.name, join_clitics(story.words))
        return spans_of(list(joined.words["word"]), self.span), joined.word_times

    def check(self, recordings: Sequence[Recording]) -> None:
        if not self.distilled:
            self.source.check()
        check_model(self.distillation.student)
        problems, offered = Problems(), self._offered()
        for question in self.asked():
            if offered is not None and question not in offered:
                hint = suggest(question, offered, otherwise="Remove it.")
                problems.add(f"{self.answers or self.distilled} lacks {question!r}. {hint}")
        if (table := self.table) and table.volumes:
            if self.distil:
                problems.add("answers by volume have no spans to learn from. Remove `distil`.")
            for recording in recordings:
                name, volumes = recording.story.name, recording.grid.volumes
                if (rows := len(table.volumes.get(name, ()))) != volumes:
                    problems.add(
                        f"{table.path} has {rows} rows for {name}, which has {volumes} volumes. "
                        "Give it one row for each, or exclude the story."
                    )
        elif table and not self.distil:
            for story in dict.fromkeys(recording.story for recording in recordings):
                with problems.catching():
                    self._require_spans(table, story)
        problems.raise_any()

    def fetch(self) -> list[str]:
        models = [self.source.model] if self.model and not self.endpoint else []
        if self.distil or (self.model and self.distil is None):
            models.append(self.distillation.student)
        for model in models:
            model_folder(model)
        return models

    def identity(self) -> Any:
        if self.distilled:
            return student_identity(local_folder(self.distilled))
        return model_identity(self.source.model) if self.source.is_local_model else None

    def describe(self) -> str:
        who = "a distilled model" if self.distilled else self.source.describe()
        about = "by volume" if self.is_by_volume else f"about each word's last {self.span} words"
        return f"the answers of {who} to {len(self.asked())} yes/no questions {about}"

    def inputs(self, story: Story, file_digest: FileDigest) -> Any:
        who = self.identity() if self.distilled else self.source.identity(file_digest)
        return [who, self.asked(), self.span, story.name, spoken(story)]

    def extract(self, story: Story, layers: Sequence[int], device: str | None) -> list[Events]:
        """Asks afresh. A study goes through `questions.answering`, which stores every answer."""
        answers = self.answers_to(story, device)
        return [Events(without_gaps(answers.values), answers.times)]

    def answers_to(self, story: Story, device: str | None) -> Events:
        """With NaN where there is no answer."""
        (spans, times), questions = self.spans(story), self.asked()
        if self.distilled:
            from pftools.language.questions.student import Student  # torch is slow to import

            student = loaded(Student, str(local_folder(self.distilled)), self.identity(), device)
            own = [student.questions.index(question) for question in questions]
            return Events(student.probabilities(spans)[:, own], times)
        if (table := self.table) and story.name in table.volumes:
            own = [table.questions.index(question) for question in questions]
            return Events(table.values[table.volumes[story.name]][:, own], None)
        if table:
            self._require_spans(table, story)
        return Events(answer_all(self.source.answerer(device), spans, questions), times)

    def _offered(self) -> list[str] | None:
        """The questions that can be answered, unless any can."""
        if self.distilled:
            return read_card(local_folder(self.distilled)).questions
        return table.questions if (table := self.table) else None

    def _require_spans(self, table: AnswerTable, story: Story) -> None:
        spans = self.spans(story)[0]
        if len(absent := [span for span in spans if span not in table]) > len(spans) / 2:
            raise InputError(
                f"{table.path} lacks most spans of {story.name}, such as {absent[-1]!r}. Add them; "
                "in a study, set `span` or `distil: true`; to predict, pass `arrays`."
            )


def without_gaps(answers: np.ndarray) -> np.ndarray:
    """A missing answer takes the question's mean in that story, which is neither yes nor no."""
    missing = np.isnan(answers)
    means = np.nansum(answers, axis=0) / np.maximum((~missing).sum(axis=0), 1)
    return np.where(missing, means, answers).astype(np.float32)
