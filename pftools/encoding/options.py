"""What the options of datasets and feature spaces are made of."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

from pftools.inputs.files import resolve_path


class Options(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True
    )


def _resolved(path: Any, info: ValidationInfo) -> Any:
    """Relative to the study file being read, or else to the working folder."""
    source = (info.context or {}).get("source")
    folder = source.parent if source else Path.cwd()
    return resolve_path(path, folder) if isinstance(path, str | Path) else path


def _folder_or_hub_name(model: str, info: ValidationInfo) -> str:
    folder = _resolved(model, info)
    return str(folder) if model.startswith((".", "/", "~")) or folder.is_dir() else model


def one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def distinct(values: list[Any]) -> list[Any]:
    if repeated := [value for value in values if values.count(value) > 1]:
        raise ValueError(f"lists {repeated[0]!r} twice. Keep one")
    return values


LocalPath = Annotated[Path, BeforeValidator(_resolved)]
Name = Annotated[str, Field(min_length=1, max_length=500)]
ModelName = Annotated[Name, AfterValidator(_folder_or_hub_name)]
Names = Annotated[
    list[Name],
    BeforeValidator(one_or_many),
    Field(min_length=1, max_length=10_000),
    AfterValidator(distinct),
]
