"""The `models` section of a perspective study, and the documents of its variants."""

from typing import Annotated

import pandas as pd
from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from pftools.inputs.corpora import CorpusReader
from pftools.inputs.files import resolve_path
from pftools.inputs.problems import Problems
from pftools.language.hub import check_model
from pftools.language.settings import TrainingSettings
from pftools.language.splits import make_tasks
from pftools_flows.study.fields import (
    FolderName,
    Section,
    StudyPaths,
    Text,
    Texts,
    source_of,
)

BASE_MODEL = "base"


def _unreserved(name: str) -> str:
    if name.casefold() == BASE_MODEL:
        raise ValueError(f"{BASE_MODEL!r} always means the model before fine-tuning. Rename it")
    return name


class Variant(Section):
    corpus: StudyPaths
    positive: Texts
    negative: Texts
    max_per_label: int | None = Field(None, ge=1)


class Models(Section):
    base: Text = "google-bert/bert-base-uncased"
    variants: dict[Annotated[FolderName, AfterValidator(_unreserved)], Variant] = Field(
        default_factory=dict, max_length=100
    )
    components: int = Field(32, ge=2, le=1024)
    training: TrainingSettings = Field(default_factory=TrainingSettings)

    @field_validator("base")
    @classmethod
    def _resolve_folder(cls, base: str, info: ValidationInfo) -> str:
        folder = resolve_path(base, source_of(info).parent)
        return str(folder) if base.startswith((".", "/", "~")) or folder.is_dir() else base


def read_tasks(models: Models, reader: CorpusReader, problems: Problems) -> dict[str, pd.DataFrame]:
    with problems.catching("models.base"):
        check_model(models.base)
    corpora, tasks = {}, {}
    for name, variant in models.variants.items():
        with problems.catching(f"models.variants.{name}"):
            corpora[name] = reader.read(variant.corpus, variant.positive, variant.negative)
    with problems.catching("models.variants"):
        caps = {name: models.variants[name].max_per_label for name in corpora}
        tasks = make_tasks(corpora, caps, models.training.seed)
    return tasks
