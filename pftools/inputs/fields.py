"""Paths and models as the fields of a study's sections. Both may be URLs."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, ValidationInfo
from pydantic_core import PydanticCustomError

from pftools.inputs.files import resolve_model, resolve_path
from pftools.inputs.locations import is_url


def folder_of(info: ValidationInfo) -> Path:
    """That of the study file being read. A study built in Python is in the working folder."""
    source = (info.context or {}).get("source")
    return source.parent if source else Path.cwd()


def is_path(value: Any) -> bool:
    return isinstance(value, str | Path) or is_url(value)


def beside_study(value: Any, info: ValidationInfo) -> Path:
    if not is_path(value):
        raise PydanticCustomError("path_type", "Input should be a path")
    return resolve_path(value, folder_of(info))


def model_beside_study(model: str, info: ValidationInfo) -> str:
    return resolve_model(model, folder_of(info))


UserPath = Annotated[Path, PlainValidator(beside_study), PlainSerializer(str, when_used="json")]
