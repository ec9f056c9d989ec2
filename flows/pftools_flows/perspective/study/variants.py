"""The `models` section of a perspective study, and the documents of its variants."""

from itertools import combinations
from pathlib import Path
from typing import Annotated, Self

import pandas as pd
from pydantic import AfterValidator, Field, model_validator

from pftools.inputs.corpora import CorpusReader
from pftools.inputs.locations import (
    is_url,
)
from pftools.inputs.options import ModelName, Names, Options
from pftools.inputs.problems import Problems
from pftools.language.hub import check_model, model_config, model_depth, model_folder
from pftools.language.settings import SearchSettings, TrainingSettings
from pftools.language.splits import make_tasks
from pftools_flows.study.fields import FolderName, StudyPaths

BASE_MODEL = "base"


def _unreserved(name: str) -> str:
    if name.casefold() == BASE_MODEL:
        raise ValueError(f"{BASE_MODEL!r} always means the model before fine-tuning. Rename it")
    return name


Components = Annotated[int, Field(ge=2, le=1024)]


class Variant(Options):
    corpus: StudyPaths = Field(default_factory=list)
    """A table or a folder of label folders, or a list of them"""
    positive: Names = Field(default_factory=list)
    """The label or labels to recognise"""
    negative: Names = Field(default_factory=list)
    """The label or labels to tell them from"""
    max_per_label: int | None = Field(None, ge=1)
    """The most documents used of each label; by default all"""
    model: ModelName | None = None
    """In place of those four: a model that you fine-tuned from `base`. It is used as it is, and not
    scored."""

    @model_validator(mode="after")
    def _trained_or_ready_made(self) -> Self:
        if self.model and (others := sorted(self.model_fields_set - {"model"})):
            raise ValueError(f"a ready `model` is not trained. Remove it, or {', '.join(others)}")
        absent = [name for name in ("corpus", "positive", "negative") if not getattr(self, name)]
        if absent and not self.model:
            raise ValueError(f"lacks {', '.join(absent)}. Add that, or give a ready `model`")
        return self


class Models(Options):
    base: ModelName = "google-bert/bert-base-uncased"
    """A Hugging Face name, or a folder"""
    variants: dict[Annotated[FolderName, AfterValidator(_unreserved)], Variant] = Field(
        default_factory=dict, max_length=100
    )
    """Up to 100 models, by name. Names have letters, digits, `_`, `.` and `-`; `base` is reserved.
    Without variants a study gives ISC and the base model's group encoding."""
    components: Components = 32
    """Principal components kept: at most the number of segments or volumes, less 2"""
    component_sweep: list[Components] = Field(default_factory=list, max_length=100)
    """Other numbers of components to [check](finetuning.md#robustness)"""
    seeds: int = Field(1, ge=1, le=20)
    """Training seeds per variant"""
    training: TrainingSettings = Field(default_factory=TrainingSettings)
    """The settings of every variant"""
    search: SearchSettings | None = None
    """`{}` [searches](finetuning.md#the-search) with the defaults"""

    @property
    def ready_made(self) -> dict[str, str]:
        """The variants that the user fine-tuned, by name."""
        return {name: variant.model for name, variant in self.variants.items() if variant.model}

    def fetch(self) -> list[str]:
        """Download those that are on the hub, and return their names."""
        models = [self.base, *self.ready_made.values()]
        on_hub = [model for model in models if not is_url(model) and not Path(model).is_dir()]
        for model in on_hub:
            model_folder(model)
        return on_hub

    @property
    def most_components(self) -> int:
        return max([self.components, *self.component_sweep])


def read_tasks(models: Models, reader: CorpusReader, problems: Problems) -> dict[str, pd.DataFrame]:
    """The split documents of each variant that is to be trained."""
    with problems.catching("models.base"):
        check_model(models.base)
    corpora, tasks = {}, {}
    for name, variant in models.variants.items():
        with problems.catching(f"models.variants.{name}"):
            if variant.model:
                check_model(variant.model)
            else:
                corpora[name] = reader.read(variant.corpus, variant.positive, variant.negative)
    with problems.catching("models.variants"):
        caps = {name: models.variants[name].max_per_label for name in corpora}
        tasks = make_tasks(corpora, caps, models.training.seed)
    check_sizes(models, problems, download=False)
    for first, second in combinations(tasks, 2):
        if tasks[first].equals(tasks[second]):
            message = f"has the same documents as {first}. For a second run, set models.seeds."
            problems.add(message, f"models.variants.{second}")
    for (first, one), (second, other) in combinations(
        [(BASE_MODEL, models.base), *models.ready_made.items()], 2
    ):
        if one == other:
            problems.add(f"is the same model as {first}. Remove it.", f"models.variants.{second}")
    return tasks


def check_sizes(models: Models, problems: Problems, *, download: bool) -> None:
    """Refuse what the models are too small for. Without `download`, only those at hand count."""
    with problems.catching("models"):
        base = model_config(models.base, download=download)
        width, longest = (
            base.get("hidden_size", base.get("dim")),
            base.get("max_position_embeddings"),
        )
        if width and models.most_components > width:
            problems.add(f"is more than the model's {width} units. Use fewer.", "models.components")
        trains = len(models.ready_made) < len(models.variants)
        section = "search" if models.search else "training"
        window = max(models.search.window) if models.search else models.training.window
        if longest and window > longest and trains:
            problems.add(
                f"{window} is more than the model's {longest} tokens. Use less.",
                f"models.{section}.window",
            )
        depth = model_depth(base)
        if depth and models.training.trained_layers > depth and trains:
            message = f"is more than the model's {depth} layers. Use fewer."
            problems.add(message, "models.training.trained_layers")
        for name, model in models.ready_made.items():
            config = model_config(model, download=download)
            if width and (own := config.get("hidden_size", config.get("dim", width))) != width:
                problems.add(
                    f"has {own} units, and the base model {width}, so they cannot be compared."
                    " Set models.base to the model that it was fine-tuned from.",
                    f"models.variants.{name}.model",
                )
